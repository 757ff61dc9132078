#include "analysis/comparison.h"
#include "support.h"

#include <check.h>

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double sorted_percentile(const double *sorted, size_t count, double share)
{
    double position = share * (count - 1);
    size_t rank = (size_t)position, next = rank + 1 < count ? rank + 1 : rank;

    return sorted[rank] + (position - rank) * (sorted[next] - sorted[rank]);
}

static void selection_agrees_with_sorting(void)
{
    double values[300];

    for (size_t count = 1; count <= LENGTH(values); count++) {
        for (size_t i = 0; i < count; i++)
            values[i] = lrand48() % (count % 2 ? 5 : 100000);
        struct distribution found = distribution_of(values, count);

        qsort(values, count, sizeof(*values), ascending);
        CHECK_EQUAL(found.min, values[0]);
        CHECK_EQUAL(found.max, values[count - 1]);
        CHECK_NEAR(found.p1, sorted_percentile(values, count, 0.01), 1e-6);
        CHECK_NEAR(found.p50, sorted_percentile(values, count, 0.5), 1e-6);
        CHECK_NEAR(found.p95, sorted_percentile(values, count, 0.95), 1e-6);
        CHECK_NEAR(found.p99, sorted_percentile(values, count, 0.99), 1e-6);
        CHECK_NEAR(found.p99_9, sorted_percentile(values, count, 0.999), 1e-6);
    }
}

static void student_t_agrees_with_tables(void)
{
    CHECK_NEAR(student_t(0.95, 1), 12.706, 0.001);
    CHECK_NEAR(student_t(0.99, 2), 9.925, 0.001);
    CHECK_NEAR(student_t(0.95, 7), 2.365, 0.001);
    CHECK_NEAR(student_t(0.99, 30), 2.750, 0.001);
}

static double round_trip(enum field field, double value)
{
    struct frame frame;

    frame_init(&frame, 8e15);
    frame_set(&frame, field, value);
    value = frame_get(&frame, field);
    frame_finish(&frame);
    return value;
}

static void fields_are_exact(void)
{
    CHECK(isnan(round_trip(SYNC, NAN)));
    CHECK_EQUAL(round_trip(SYNC, 0), 0);
    for (int step = -2; step <= 2; step++) {
        CHECK_EQUAL(round_trip(SYNC, (double)INT32_MAX + step), (double)INT32_MAX + step);
        CHECK_EQUAL(round_trip(GPU_END, 8e15 + INT32_MIN + step), 8e15 + INT32_MIN + step);
    }
    CHECK_EQUAL(round_trip(SYNC, 33e9 + 1023), 33e9 + 1023);
    CHECK_EQUAL(round_trip(SYNC, LARGEST_VALUE), LARGEST_VALUE);
}

static double gaussian(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

struct process {
    size_t frames, runs;
    double correlation;  /* between neighbouring frames */
    double between_runs; /* the spread of a launch's own level, in ms */
    double spike_chance;
};

/* Frames of about 10 ms and latencies of about 30, each wandering by 1 ms. */
static void add_run(struct group *side, const struct process *process, double shift)
{
    struct frame *frames = allocate(process->frames, sizeof(*frames));
    double fresh = sqrt(1 - pow(process->correlation, 2)), now = 1e9;
    double wander[] = {gaussian(), gaussian()};
    struct summary summary;

    shift += process->between_runs * gaussian();
    for (size_t i = 0; i < process->frames; i++) {
        for (size_t k = 0; k < LENGTH(wander); k++)
            wander[k] = process->correlation * wander[k] + fresh * gaussian();
        now += (10 + shift + wander[0] + (drand48() < process->spike_chance ? 30 : 0)) * NS_PER_MS;
        frame_init(&frames[i], now);
        frame_set(&frames[i], PRESENT_END, now);
        frames[i].latency = (30 + shift + wander[1]) * NS_PER_MS;
        frames[i].status = PS_DISPLAYED;
        frames[i].stage = PS_STAGE_PIXEL_OUT;
        frames[i].follows = i > 0;
    }
    summary_init(&summary, (struct span){frames, process->frames}, 0, LOW_PERCENTILE);
    group_add(side, &summary);
    summary_finish(&summary);
    free(frames);
}

/* The share of comparisons in which any figure is called different. */
static double alarms(const struct process *process, double shift, int trials)
{
    int count = 0;

    for (int trial = 0; trial < trials; trial++) {
        struct difference differences[FIGURE_COUNT];
        struct group a = {0}, b = {0};
        bool alarm = false;

        for (size_t i = 0; i < process->runs; i++) {
            add_run(&a, process, 0);
            add_run(&b, process, shift);
        }
        compare_groups(&a, &b, (struct rules){5, 1, false}, differences);
        for (int id = 0; id < FIGURE_COUNT; id++)
            alarm |= differences[id].outcome >= OUTCOME_BETTER;
        count += alarm;
        free(a.runs);
        free(b.runs);
    }
    return (double)count / trials;
}

static void comparisons_raise_few_false_alarms(int trials)
{
    static const struct process processes[] = {
        {1000, 1, 0, 0, 0},      {1000, 1, 0.9, 0, 0},   {2000, 1, 0.99, 0, 0},
        {1000, 1, 0.5, 0, 0.01}, {300, 3, 0.9, 0.2, 0},  {300, 3, 0.5, 0, 0.01},
        {300, 1, 0.9, 0, 0.003}, {300, 1, 0.5, 0, 0.02},
    };

    for (const struct process *p = processes; p < processes + LENGTH(processes); p++) {
        double false_alarms = alarms(p, 0, trials), found = alarms(p, 2, trials / 5);

        printf("%zu run(s) of %zu frames, correlation %g, spikes %g: %.1f%% false alarms; "
               "2 ms found in %.0f%%\n",
               p->runs, p->frames, p->correlation, p->spike_chance, 100 * false_alarms,
               100 * found);
        fflush(stdout);
        CHECK(false_alarms <= 0.05);
        CHECK(found >= (p->correlation > 0.9 || p->runs > 1 ? 0.4 : 0.95));
    }
}

/* usage: test-statistics [TRIALS] */
int main(int argc, char **argv)
{
    srand48(1);
    selection_agrees_with_sorting();
    student_t_agrees_with_tables();
    fields_are_exact();
    comparisons_raise_few_false_alarms(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 150);
    return 0;
}
