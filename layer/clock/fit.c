#include "clock/fit.h"

#include "base/time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The kernel slews CLOCK_MONOTONIC by up to 500 ppm; as much again is left for the other clock. */
#define WORST_DRIFT 1e-3
#define SETTLED_SPAN_NS (100 * PS_MS)
#define WORST_USEFUL_ERROR_NS PS_MS
#define FARTHEST_NS 1e18

void ps_fit_init(struct ps_clock_fit *fit, double ns_per_tick, unsigned valid_bits)
{
    *fit = (struct ps_clock_fit){.nominal_ns_per_tick = ns_per_tick, .valid_bits = valid_bits};
}

/* The shortest way from one reading to another on a counter that wraps. */
static int64_t tick_distance(const struct ps_clock_fit *fit, uint64_t from, uint64_t to)
{
    unsigned unused_bits = 64 - fit->valid_bits;
    return (int64_t)((to - from) << unused_bits) >> unused_bits;
}

/* How much later a sample's host time is than `line` says, however often the counter wrapped. */
static double residual(const struct ps_clock_fit *fit, const struct ps_clock_line *line,
                       const struct ps_clock_sample *sample)
{
    double elapsed_ns = (double)(sample->monotonic_ns - line->monotonic_ns);
    int64_t expected = llround(elapsed_ns / line->ns_per_tick);
    int64_t surplus = tick_distance(fit, line->ticks + (uint64_t)expected, sample->ticks);
    return elapsed_ns - ((double)expected + (double)surplus) * line->ns_per_tick;
}

static struct ps_clock_anchor best_anchor(const struct ps_clock_fit *fit, unsigned first,
                                          unsigned count, int64_t scatter_ns)
{
    struct ps_clock_anchor best = {.error_ns = INT64_MAX};
    for (unsigned i = first; i < first + count; i++) {
        const struct ps_clock_sample *sample = &fit->samples[i];
        int64_t off_ns = llround(fabs(residual(fit, &fit->line, sample)));
        int64_t error_ns = sample->deviation_ns + ps_max(off_ns, scatter_ns);
        if (error_ns < best.error_ns)
            best = (struct ps_clock_anchor){sample->monotonic_ns, error_ns};
    }
    return best;
}

/* Weighted least squares of the offset against time, both taken from the newest sample. */
static void fit_line(struct ps_clock_fit *fit, int64_t least_deviation_ns)
{
    const struct ps_clock_sample *newest = &fit->samples[fit->count - 1];
    struct ps_clock_line nominal = {newest->ticks, newest->monotonic_ns, fit->nominal_ns_per_tick};
    double total = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;

    for (unsigned i = 0; i < fit->count; i++) {
        const struct ps_clock_sample *sample = &fit->samples[i];
        /* On real GPUs a pair is off by about as much as its deviation exceeds the least one. */
        double noise = (double)(sample->deviation_ns - least_deviation_ns) +
                       (double)least_deviation_ns / 16 + 10;
        double weight = 1 / (noise * noise);
        double x = (double)(sample->monotonic_ns - newest->monotonic_ns);
        double y = residual(fit, &nominal, sample);
        total += weight;
        sum_x += weight * x;
        sum_y += weight * y;
        sum_xx += weight * x * x;
        sum_xy += weight * x * y;
    }

    /* The last term keeps samples that lie close together from implying a wild rate. */
    double spread = sum_xx - sum_x * sum_x / total + 1 / (WORST_DRIFT * WORST_DRIFT);
    double drift = fmin(fmax((sum_xy - sum_x * sum_y / total) / spread, -0.5), 0.5);
    double offset = (sum_y - drift * sum_x) / total;
    fit->line = nominal;
    fit->line.monotonic_ns += llround(fmin(fmax(offset, -FARTHEST_NS), FARTHEST_NS));
    fit->line.ns_per_tick /= 1 - drift;
}

static void refit(struct ps_clock_fit *fit)
{
    int64_t least_ns = INT64_MAX, scatter_ns = 1;
    for (unsigned i = 0; i < fit->count; i++)
        least_ns = ps_min(least_ns, fit->samples[i].deviation_ns);
    fit_line(fit, least_ns);

    /* Good samples that stray from the line show how far from straight the clock runs. */
    for (unsigned i = 0; i < fit->count; i++) {
        double off_ns = fabs(residual(fit, &fit->line, &fit->samples[i]));
        if (fit->samples[i].deviation_ns <= 2 * least_ns)
            scatter_ns = ps_max(scatter_ns, llround(off_ns));
    }
    unsigned third = (fit->count + 2) / 3;
    fit->early = best_anchor(fit, 0, third, scatter_ns);
    fit->late = best_anchor(fit, fit->count - third, third, scatter_ns);
}

static double error_at(const struct ps_clock_fit *fit, int64_t instant_ns)
{
    double after_early = fabs((double)(instant_ns - fit->early.monotonic_ns));
    double after_late = fabs((double)(instant_ns - fit->late.monotonic_ns));
    double span = (double)(fit->late.monotonic_ns - fit->early.monotonic_ns);
    if (span <= 0)
        return (double)fit->late.error_ns + after_late * WORST_DRIFT;
    return (after_late * (double)fit->early.error_ns + after_early * (double)fit->late.error_ns) /
           span;
}

void ps_fit_add(struct ps_clock_fit *fit, struct ps_clock_sample sample)
{
    double off_ns = fit->count ? fabs(residual(fit, &fit->line, &sample)) : 0;
    bool contradicts =
        fit->count && off_ns > (double)sample.deviation_ns + error_at(fit, sample.monotonic_ns);

    if (contradicts && !fit->has_suspect) {
        fit->suspect = sample;
        fit->has_suspect = true;
        return;
    }
    if (contradicts) {
        /* Twice in a row: the clock jumped or changed its rate, so the older samples are void. */
        fit->jump_ns = llround(fmin(off_ns, FARTHEST_NS));
        fit->jump_before_ns = fit->suspect.monotonic_ns;
        fit->samples[0] = fit->suspect;
        fit->count = 1;
    }
    fit->has_suspect = false;

    if (fit->count == PS_FIT_SAMPLES)
        memmove(fit->samples, fit->samples + 1, --fit->count * sizeof(sample));
    fit->samples[fit->count++] = sample;
    refit(fit);
}

bool ps_fit_covers(const struct ps_clock_fit *fit, int64_t instant_ns)
{
    if (fit->count < 3)
        return false;
    int64_t newest_ns = fit->samples[fit->count - 1].monotonic_ns;
    return newest_ns >= instant_ns && (fit->count == PS_FIT_SAMPLES ||
                                       newest_ns - fit->samples[0].monotonic_ns >= SETTLED_SPAN_NS);
}

bool ps_fit_convert(const struct ps_clock_fit *fit, uint64_t ticks, int64_t *monotonic_ns,
                    int64_t *error_ns)
{
    double elapsed_ns = (double)tick_distance(fit, fit->line.ticks, ticks) * fit->line.ns_per_tick;
    if (fit->count == 0 || fabs(elapsed_ns) > FARTHEST_NS)
        return false;

    int64_t instant_ns = fit->line.monotonic_ns + llround(elapsed_ns);
    double error = error_at(fit, instant_ns);
    if (fit->has_suspect && instant_ns > fit->line.monotonic_ns)
        error += fabs(residual(fit, &fit->line, &fit->suspect));
    if (instant_ns < fit->jump_before_ns)
        error += (double)fit->jump_ns;
    if (error > (double)WORST_USEFUL_ERROR_NS)
        return false;

    *monotonic_ns = instant_ns;
    *error_ns = (int64_t)error + 1;
    return true;
}
