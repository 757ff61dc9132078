/*
 * Names the cause of a hitch. Vulkan's own times only show where a frame spent too long, which
 * makes a suspect; the kernel's counters and the sensors then confirm it or name another. The
 * command and the HUD share these rules. Plain functions; times are nanoseconds, or NAN.
 */
#ifndef PRESENTSCOPE_CAUSES_H
#define PRESENTSCOPE_CAUSES_H

#include <presentscope/samples.h>

enum ps_cause {
    PS_CAUSE_CPU,
    PS_CAUSE_COMPILE,
    PS_CAUSE_GPU,
    PS_CAUSE_RECREATION,
    PS_CAUSE_DISPLAY,
    PS_CAUSE_LIMITER,
    PS_CAUSE_FROZEN,
    PS_CAUSE_PREEMPTED,
    PS_CAUSE_IO,
    PS_CAUSE_BLOCKED,
    PS_CAUSE_THROTTLED,
    PS_CAUSE_SENSORS,
    PS_CAUSE_UNKNOWN,
    PS_CAUSE_COUNT,
};

/* `key` is for programs and never changes; `label` is for people. */
struct ps_name {
    const char *key, *label;
};

extern const struct ps_name ps_cause_names[PS_CAUSE_COUNT];

/* A hitch is at least this much longer than its neighbours' median, and this many times as long. */
#define PS_LEAST_HITCH_EXCESS 4e6
#define PS_HITCH_FACTOR_ON_GRID 1.4 /* three refreshes among twos is a hitch */
#define PS_HITCH_FACTOR_OFF_GRID 1.8

/* The most time that a transfer is taken to account for: storage that moves 20 MB a second. */
#define PS_MOST_NS_PER_BYTE 50

struct ps_suspicion {
    enum ps_cause suspect; /* PS_CAUSE_CPU stands for any time outside Vulkan's calls */
    double begin, end;     /* of the hitch */
    double excess, usual;  /* of the suspected step; the hitch's own if there is none */
    bool is_gpu_timed;     /* the step was timed on the GPU, not by a wait for it */
    bool others_waited;    /* other threads' waits for a GPU that is not timed explain it too */
    bool kept_running;     /* the process is known not to have stood still, close-up or not */
    bool is_translated, has_software_gpu;
    /* Each may be NULL. `reading` is the first after `begin`, and `earlier` the one before it. */
    const struct ps_sample *close_up, *reading, *earlier;
};

/* What was seen, and so what a finding's `measured` is. */
enum ps_proof {
    PS_PROOF_STEP,    /* the suspected step is its own proof */
    PS_PROOF_LACKING, /* there is no close-up */
    PS_PROOF_UNCLEAR, /* there is, and no one thing in it explains the hitch */
    PS_PROOF_FROZEN,  /* the gap in the sampler's heartbeat */
    PS_PROOF_QUOTA,   /* the time for which the cgroup was throttled */
    PS_PROOF_RUNNING, /* this and the next four: the thread's time in that state */
    PS_PROOF_RUNNABLE,
    PS_PROOF_STORAGE,
    PS_PROOF_ASLEEP,
    PS_PROOF_COMPILE,
    PS_PROOF_CPU_CLOCK, /* in MHz */
    PS_PROOF_GPU_CLOCK,
    PS_PROOF_READ, /* our own read of the sensors */
};

#define PS_MOST_WAITERS 4

struct ps_finding {
    enum ps_cause cause;
    enum ps_proof proof;
    double measured;
    /* These point into the close-up, or are NULL. */
    const struct ps_thread *thread;    /* that held the frame up */
    const struct ps_thread *meanwhile; /* what was busy while the frame's threads slept */
    /* Whose wait the frame hung on: `thread`, or the last that waited for it or for nobody known.
     */
    const struct ps_thread *sleeper;
    const struct ps_thread *waiters[PS_MOST_WAITERS]; /* that waited for it, the presenter first */
};

/* Sets the suspicion's samples. `presented` is when the suspected frame's present began. */
void ps_gather_samples(struct ps_suspicion *suspicion,
                       const struct ps_samples samples[PS_SAMPLE_KINDS], double presented);

struct ps_finding ps_find_cause(const struct ps_suspicion *suspicion);

struct ps_waited_on {
    enum ps_wait_kind kind; /* never PS_WAIT_EVENT */
    const char *name; /* in the close-up; perhaps empty. Of a lock, its holder's or its file's */
};

struct ps_waited_on ps_waited_on(const struct ps_finding *finding);

#endif
