/*
 * Keeps clocks calibrated: samples each for as long as times from it are expected, and says when a
 * time can be converted. No locks: the owner lets in one thread at a time.
 */
#ifndef PS_CLOCK_CLOCK_H
#define PS_CLOCK_CLOCK_H

#include "clock/fit.h"

#include <presentscope/vocabulary.h>

#include <stdatomic.h>
#include <time.h>

/* All count nanoseconds, except the GPU's ticks. */
enum ps_domain_kind {
    PS_DOMAIN_HOST,      /* `id` is a clockid_t */
    PS_DOMAIN_STAGE,     /* a clock for each stage of a swapchain */
    PS_DOMAIN_SWAPCHAIN, /* one clock for all of its stages */
    PS_DOMAIN_DEVICE,
    PS_DOMAIN_GPU_TICKS, /* the device's clock, as timestamp queries give it */
    PS_DOMAIN_UNKNOWN,
};

struct ps_domain {
    enum ps_domain_kind kind;
    uint64_t id;
};

#define PS_MONOTONIC ((struct ps_domain){PS_DOMAIN_HOST, CLOCK_MONOTONIC})

static inline bool ps_same_domain(struct ps_domain a, struct ps_domain b)
{
    return a.kind == b.kind && a.id == b.id;
}

struct ps_calibrator;
struct ps_clock_name;

/* How to read the clocks that are a driver's. */
struct ps_clock_reader {
    bool (*read)(const struct ps_clock_name *name, struct ps_clock_sample *sample);
    const struct ps_calibrator *calibrator;
    uint64_t swapchain;
};

/* Names one clock. The stage matters only in PS_DOMAIN_STAGE. */
struct ps_clock_name {
    struct ps_clock_reader reader;
    struct ps_domain domain;
    enum ps_stage stage;
};

struct ps_clock {
    struct ps_clock_name name;
    struct ps_clock_fit fit;
    int64_t wanted_ns, tried_ns; /* when a time from it last arrived; when it was last sampled */
    bool failing;
};

/* The newest sample, kept for the log. */
struct ps_calibration {
    const char *clock;
    struct ps_clock_sample sample;
};

/* Any thread. */
bool ps_clock_read(const struct ps_clock_name *name, struct ps_clock_sample *sample);

/* Takes a sample if one is due, or if `at_once` and one is of any use. */
void ps_clock_maintain(struct ps_clock *clock, bool at_once, struct ps_calibration *newest);

#define PS_SET_CLOCKS (4 * PS_VULKAN_STAGES)
#define PS_SET_IDS 64

/* A swapchain's clocks. When it is full, the one unused for longest makes room. */
struct ps_clock_set {
    struct ps_clock_reader reader;
    /* The ids that the driver has listed: only those may be calibrated. */
    _Atomic uint64_t listed_ids[PS_SET_IDS], listed_count;
    struct ps_calibration newest;
    unsigned count;
    struct ps_clock clocks[PS_SET_CLOCKS];
};

/* The thread that has the swapchain, without the owner's lock. */
void ps_clocks_list(struct ps_clock_set *set, uint64_t id);

/* Says that times of these stages, up to now, may need converting. */
void ps_clocks_want(struct ps_clock_set *set, struct ps_domain domain, unsigned stages);
void ps_clocks_maintain(struct ps_clock_set *set, bool at_once);

struct ps_conversion {
    int64_t time_ns, error_ns; /* the time is 0 if it cannot be converted */
    bool will_improve;         /* a sample that is on its way gives a better result */
};

struct ps_conversion ps_clocks_convert(struct ps_clock_set *set, struct ps_domain domain,
                                       enum ps_stage stage, int64_t time);

#endif
