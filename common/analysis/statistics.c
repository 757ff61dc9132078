#include "analysis/statistics.h"

#include "analysis/frame.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define FEWEST_TO_SAMPLE 2048
#define SAMPLE_SIZE 128
#define SAMPLE_MARGIN 6

const char *const low_method_names[] = {"percentile", "mangohud", "capframex",
                                        "average",    "integral", NULL};

/* Returns how many it moved to the front. It has no branch, as each would be a toss of a coin. */
static inline size_t move_lesser_first(double *values, size_t count, double pivot, bool or_equal)
{
    size_t moved = 0;

    for (size_t i = 0; i < count; i++) {
        double value = values[i];

        values[i] = values[moved];
        values[moved] = value;
        moved += or_equal ? !(value > pivot) : value < pivot;
    }
    return moved;
}

static double any_of(const double *values, size_t count, uint64_t *random)
{
    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return values[(*random >> 33) % count];
}

static void select_rank(double *values, size_t count, size_t rank);

/* Among many values, one that lies a little nearer the middle than the rank leaves few of them. */
static double choose_pivot(const double *values, size_t count, size_t rank, uint64_t *random)
{
    double sample[SAMPLE_SIZE];

    if (count < FEWEST_TO_SAMPLE)
        return any_of(values, count, random);
    for (size_t i = 0; i < SAMPLE_SIZE; i++)
        sample[i] = any_of(values, count, random);

    size_t place = (size_t)((double)rank / (double)count * SAMPLE_SIZE);
    place = rank < count / 2 ? place + SAMPLE_MARGIN : place - SAMPLE_MARGIN;
    select_rank(sample, SAMPLE_SIZE, place);
    return sample[place];
}

/* Quickselect: puts the value of that rank in its place, in linear time, where sorting is not. */
static void select_rank(double *values, size_t count, size_t rank)
{
    uint64_t random = 1;

    while (count > 1) {
        double pivot = choose_pivot(values, count, rank, &random);
        size_t front = move_lesser_first(values, count, pivot, false);

        if (rank < front) {
            count = front;
            continue;
        }
        /* The pivot was the least, and many may equal it. */
        if (front == 0)
            front = move_lesser_first(values, count, pivot, true);
        if (rank < front)
            return;
        values += front;
        count -= front;
        rank -= front;
    }
}

/* The value at a fractional rank, given that the first `*settled` values are the smallest. */
static double value_at(double *values, size_t count, double position, size_t *settled)
{
    size_t rank = (size_t)position;

    select_rank(values + *settled, count - *settled, rank - *settled);
    *settled = rank;
    if (position == rank)
        return values[rank];

    double next = INFINITY;
    for (size_t i = rank + 1; i < count; i++)
        next = values[i] < next ? values[i] : next;
    return values[rank] + (position - rank) * (next - values[rank]);
}

double percentile(double *values, size_t count, double share)
{
    size_t settled = 0;

    return count ? value_at(values, count, share * (count - 1), &settled) : NAN;
}

struct distribution distribution_of(double *values, size_t count)
{
    if (count == 0)
        return (struct distribution){0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

    struct distribution result = {.count = count, .min = values[0], .max = values[0]};
    double sum = 0, last = count - 1;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        result.min = values[i] < result.min ? values[i] : result.min;
        result.max = values[i] > result.max ? values[i] : result.max;
    }
    result.mean = sum / count;

    size_t settled = 0;
    result.p1 = value_at(values, count, 0.01 * last, &settled);
    result.p50 = value_at(values, count, 0.5 * last, &settled);
    result.p95 = value_at(values, count, 0.95 * last, &settled);
    result.p99 = value_at(values, count, 0.99 * last, &settled);
    result.p99_9 = value_at(values, count, 0.999 * last, &settled);
    return result;
}

static int slowest_first(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static double sum_of(const double *values, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Hyndman and Fan's eighth definition of a quantile, over the rates. */
static double median_unbiased_rate(const double *slowest, size_t count, double share)
{
    double position = fmin(fmax((count + 1.0 / 3) * share - 2.0 / 3, 0), count - 1);
    size_t rank = (size_t)position;
    double rate = NS_PER_S / slowest[rank];

    return position == rank ? rate
                            : rate + (position - rank) * (NS_PER_S / slowest[rank + 1] - rate);
}

double low_fps(double *times, size_t count, double share, enum low_method method)
{
    if (count == 0)
        return NAN;
    if (method == LOW_PERCENTILE)
        return NS_PER_S / percentile(times, count, 1 - share);

    qsort(times, count, sizeof(*times), slowest_first);
    size_t slowest = (size_t)fmax(1, share * count + 1e-9);
    if (method == LOW_MANGOHUD)
        return NS_PER_S / times[slowest - 1];
    if (method == LOW_CAPFRAMEX)
        return median_unbiased_rate(times, count, share);
    if (method == LOW_AVERAGE)
        return NS_PER_S * slowest / sum_of(times, slowest);

    double left = share * sum_of(times, count);
    size_t i = 0;
    for (; i + 1 < count && left > times[i]; i++)
        left -= times[i];
    return NS_PER_S / times[i];
}

/* With t = sqrt(freedom) tan(a), the density is cos(a)^(freedom - 1) up to a right angle. */
double student_t(double confidence, double freedom)
{
    const double step = M_PI_2 / 1000;
    double whole = sqrt(M_PI) / 2 * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    double left = confidence * whole, angle = 0;

    while (angle + step < M_PI_2) {
        double slice = step * pow(cos(angle + step / 2), freedom - 1);

        if (slice >= left)
            return sqrt(freedom) * tan(angle + step * left / slice);
        left -= slice;
        angle += step;
    }
    return INFINITY;
}
