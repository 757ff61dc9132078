/* A benchmark: its variants in turn, until there are enough good runs of each. */
#ifndef PRESENTSCOPE_BENCH_SERIES_H
#define PRESENTSCOPE_BENCH_SERIES_H

#include "bench/attempt.h"

struct variant {
    const char *command;
    char *label;
    struct paths logs; /* of its accepted runs */

    /* Of its runs so far, warm-ups included. */
    double most_frames, most_seconds, least_load;
};

/* It owns its variants. */
struct series {
    struct plan plan;
    const char *folder; /* absolute, and it exists */
    double warm_ups;
    double runs; /* of each variant; NAN goes on until the comparison is settled */
    double most_runs, tolerance;
    double most_load; /* in points above a variant's least */
    enum low_method method;

    struct variant *variants;
    size_t count;
    size_t attempts;
};

enum series_end {
    SERIES_DONE,
    SERIES_INTERRUPTED,
    SERIES_GAVE_UP,
};

/* Says on stderr what becomes of each run. Whatever the end, the accepted ones stay. */
enum series_end run_series(struct series *series);
void series_finish(struct series *series);

#endif
