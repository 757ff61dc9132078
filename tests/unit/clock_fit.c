#include "base/time.h"
#include "clock/fit.h"

#include "check.h"

#include <inttypes.h>

#define START_NS (1000 * PS_SECOND)
#define SPACING_NS (40 * PS_MS)

struct clock {
    double ns_per_tick;
    uint64_t start;
    unsigned bits;
};

static uint64_t ticks_at(const struct clock *clock, int64_t ns)
{
    uint64_t ticks = clock->start + (uint64_t)llround((double)(ns - START_NS) / clock->ns_per_tick);
    return ticks & (UINT64_MAX >> (64 - clock->bits));
}

static void sample(struct ps_clock_fit *fit, const struct clock *clock, int64_t ns,
                   int64_t deviation_ns)
{
    int64_t off_ns = (int64_t)((drand48() - 0.5) * (double)deviation_ns);
    ps_fit_add(fit, (struct ps_clock_sample){ticks_at(clock, ns), ns + off_ns, deviation_ns});
}

static void check_conversion(const struct ps_clock_fit *fit, const struct clock *clock, int64_t ns,
                             int64_t within_ns)
{
    int64_t converted_ns = 0, error_ns = 0;
    CHECK(ps_fit_convert(fit, ticks_at(clock, ns), &converted_ns, &error_ns));
    CHECK_NEAR(converted_ns, ns, ps_min(error_ns, within_ns));
}

static void follows(double nominal_ns_per_tick, double ppm, uint64_t start, unsigned bits)
{
    struct clock clock = {nominal_ns_per_tick * (1 + ppm / 1e6), start, bits};
    struct ps_clock_fit fit;
    ps_fit_init(&fit, nominal_ns_per_tick, bits);
    for (int i = 0; i < 3000; i++) {
        int64_t ns = START_NS + i * SPACING_NS;
        sample(&fit, &clock, ns, i % 7 == 5 ? 50 * PS_US : 800);
        CHECK_EQUAL(ps_fit_covers(&fit, ns - PS_MS), i >= 3);
        if (i >= 3)
            check_conversion(&fit, &clock, ns - SPACING_NS / 2, PS_US);
    }
}

static void survives_a_wild_sample_and_a_jump(void)
{
    struct clock clock = {1, 5, 64}, jumped = {1, 5 + PS_SECOND, 64};
    struct ps_clock_fit fit;
    ps_fit_init(&fit, 1, 64);
    int64_t ns = START_NS, converted_ns, error_ns;
    CHECK(!ps_fit_convert(&fit, 5, &converted_ns, &error_ns));

    for (int i = 0; i < 20; i++)
        sample(&fit, i == 10 ? &jumped : &clock, ns += SPACING_NS, 800);
    check_conversion(&fit, &clock, ns - 10 * SPACING_NS, PS_US);
    for (int i = 0; i < 5; i++)
        sample(&fit, &jumped, ns += SPACING_NS, 800);
    check_conversion(&fit, &jumped, ns - SPACING_NS, PS_US);
    CHECK(!ps_fit_convert(&fit, ticks_at(&clock, ns - 10 * SPACING_NS), &converted_ns, &error_ns));
}

/* Fits every second sample of a real GPU's clock, and predicts the others. */
static void predicts_a_real_clock(const char *path)
{
    FILE *trace = fopen(path, "r");
    CHECK(trace != NULL);
    struct ps_clock_fit fit;
    ps_fit_init(&fit, 1, 64);
    struct ps_clock_sample taken, left_out = {0};
    int count = 0, predicted = 0;
    double squares = 0;

    for (char line[256]; fgets(line, sizeof(line), trace);) {
        if (sscanf(line, "%" SCNu64 " %" SCNd64 " %" SCNd64, &taken.ticks, &taken.monotonic_ns,
                   &taken.deviation_ns) != 3)
            continue;
        if (count++ % 2) {
            left_out = taken;
            continue;
        }
        ps_fit_add(&fit, taken);
        int64_t converted_ns = 0, error_ns;
        if (!ps_fit_covers(&fit, left_out.monotonic_ns))
            continue;
        CHECK(ps_fit_convert(&fit, left_out.ticks, &converted_ns, &error_ns));
        CHECK_NEAR(converted_ns, left_out.monotonic_ns, left_out.deviation_ns);
        squares += pow((double)(converted_ns - left_out.monotonic_ns), 2);
        predicted++;
    }
    fclose(trace);
    CHECK(predicted > 740);
    printf("%d samples predicted, %.0f ns RMS\n", predicted, sqrt(squares / predicted));
}

int main(int count, char **arguments)
{
    CHECK_EQUAL(count, 2);
    srand48(1);
    follows(1, 200, UINT64_C(1798219553961854112), 64);
    follows(1, -200, UINT64_MAX - PS_SECOND, 64);
    follows(1, 50, (UINT64_C(1) << 36) - PS_SECOND, 36);
    follows(52.0833, -120, (UINT64_C(1) << 36) - 1000000, 36);
    survives_a_wild_sample_and_a_jump();
    predicts_a_real_clock(arguments[1]);
}
