/* What the threads and the sensors did during a span of frames. NAN is unmeasured. */
#ifndef PRESENTSCOPE_ANALYSIS_USAGE_H
#define PRESENTSCOPE_ANALYSIS_USAGE_H

#include "analysis/bound.h"

#define LISTED_THREADS 3

struct thread_usage {
    const struct ps_thread *thread; /* as one of the tallies names it */
    double running, runnable, storage;
};

struct usage {
    /* From the tallies, which cover this much time and this many presents. */
    double time, presents, running, frozen, over_quota;
    struct ps_load load;                         /* medians */
    struct thread_usage busiest[LISTED_THREADS]; /* the app's own, busiest first */
    size_t thread_count;

    /* From the readings. Those of a limit are the share of the time under it. */
    double means[PS_VALUE_COUNT], highest[PS_VALUE_COUNT], latest[PS_VALUE_COUNT];
    double longest_read;
};

struct ps_samples samples_during(struct span span, enum ps_sample_kind kind);

/* Drops the samples, which are in order, that no hitch from that instant on can rest on. */
void forget_samples(struct machine *machine, double instant);

double busiest_percent(const struct ps_sample *tally); /* of a core, among the app's own threads */

struct usage measure_usage(struct span span);

/* Of the chip that holds the CPU and the GPU, or of the two together, or of the one that was
 * measured. */
double usage_watts(const struct usage *usage);

#endif
