/* Predicts a frame's work from that of the frames before. Plain functions; it starts zeroed. */
#ifndef PS_PACING_WORKLOAD_H
#define PS_PACING_WORKLOAD_H

#include "pacing/peaks.h"
#include "pacing/result.h"

#define PS_RECENT_FRAMES 8

struct ps_recent {
    int64_t values_ns[PS_RECENT_FRAMES];
};

struct ps_workload {
    uint64_t count;
    struct ps_recent cpu, gpu; /* for how long a frame keeps each from the next frame */
    struct ps_recent work;     /* from its start until it is ready, if it need not wait in line */
    struct ps_recent tail;     /* the part of that after its present */
    int64_t backlog_ns;        /* by how much frames that overran delay the next */
    struct ps_peaks peaks;     /* of the work, with the backlog */

    /* Of the newest frame. */
    int64_t returned_ns, ready_ns, shown_ns;
    int64_t gpu_idle_ns, spare_ns; /* the latter of the most that was expected */
    bool is_hitch;                 /* no start could reasonably have allowed for it */
    bool knows_gpu;
};

/* Takes the frames in order. `interval_ns` is the time that each may take, or 0. */
void ps_workload_learn(struct ps_workload *load, const struct ps_result *result, int64_t start_ns,
                       int64_t interval_ns);

/* The same at once, for a frame that has been presented so long after its start. */
void ps_workload_foresee(struct ps_workload *load, int64_t cpu_ns, int64_t interval_ns);

/* The most work that the next frame should be given time for. */
int64_t ps_workload_most(const struct ps_workload *load);

/* The GPU's usual time for a frame, unless that has just fallen. */
int64_t ps_workload_gpu(const struct ps_workload *load);

/* The mean without the highest, which may be a hitch. */
int64_t ps_usual(const struct ps_recent *recent);
int64_t ps_least(const struct ps_recent *recent);

#endif
