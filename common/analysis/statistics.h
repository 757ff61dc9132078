/* Statistics over plain arrays. Functions that take `double *` reorder it. No values gives NAN. */
#ifndef PRESENTSCOPE_ANALYSIS_STATISTICS_H
#define PRESENTSCOPE_ANALYSIS_STATISTICS_H

#include <stddef.h>

struct distribution {
    size_t count;
    double mean, min, p1, p50, p95, p99, p99_9, max;
};

/* The ways in which tools turn frame times into a "1% low". */
enum low_method {
    LOW_PERCENTILE,
    LOW_MANGOHUD,
    LOW_CAPFRAMEX,
    LOW_AVERAGE,
    LOW_INTEGRAL,
    LOW_METHOD_COUNT,
};
extern const char *const low_method_names[LOW_METHOD_COUNT + 1]; /* ends with NULL */

/* Exact, interpolating linearly between ranks; `share` is from 0 to 1. */
double percentile(double *values, size_t count, double share);

struct distribution distribution_of(double *values, size_t count);

/* The frame rate of the slowest `share` of frame times, which are in nanoseconds. */
double low_fps(double *times, size_t count, double share, enum low_method method);

/* The t for which Student's distribution has `confidence` between -t and t. `freedom` >= 1. */
double student_t(double confidence, double freedom);

#endif
