#include "base/support.h"
#include "judging/comparison.h"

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
    static double values[20000];

    /* Among thousands, the pivot is chosen in another way. */
    for (size_t count = 1; count <= LENGTH(values); count += count < 300 ? 1 : 997) {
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
    CHECK_EQUAL(round_trip(COMPILE, LARGEST_VALUE), LARGEST_VALUE);

    /* No two share a place, and only a rare one takes memory. */
    struct frame frame;
    frame_init(&frame, 0);
    for (int field = 0; field < FIELD_COUNT; field++)
        frame_set(&frame, field, USUAL_FIELDS & FIELD_BIT(field) ? (double)field : NAN);
    CHECK(!frame.rare && sizeof(frame) <= 120);
    for (int field = 0; field < FIELD_COUNT; field++) {
        CHECK_EQUAL(isnan(frame_get(&frame, field)) != 0, !(USUAL_FIELDS & FIELD_BIT(field)));
        frame_set(&frame, field, field);
    }
    for (int field = 0; field < FIELD_COUNT; field++)
        CHECK_EQUAL(frame_get(&frame, field), field);
    frame_finish(&frame);
}

static double gaussian(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

struct process {
    size_t frames, runs[2];
    double correlation;  /* between neighbouring frames */
    double between_runs; /* the spread of a launch's own level, as a share of it */
    double spike_chance;
};

/* Frames of about 10 ms and latencies of about 30, each wandering by 1 ms, at `speed` 1. */
static void add_run(struct group *group, const struct process *process, double speed)
{
    struct frame *frames = allocate(process->frames, sizeof(*frames));
    double fresh = sqrt(1 - pow(process->correlation, 2)), now = 1e9;
    double wander[] = {gaussian(), gaussian()};
    double frame_scale = NS_PER_MS / speed * exp(process->between_runs * gaussian());
    double latency_scale = NS_PER_MS / speed * exp(process->between_runs * gaussian());
    struct summary summary;

    for (size_t i = 0; i < process->frames; i++) {
        for (size_t k = 0; k < LENGTH(wander); k++)
            wander[k] = process->correlation * wander[k] + fresh * gaussian();
        now += (10 + wander[0] + (drand48() < process->spike_chance ? 30 : 0)) * frame_scale;
        frame_init(&frames[i], now);
        frame_set(&frames[i], PRESENT_END, now);
        frames[i].latency = (30 + wander[1]) * latency_scale;
        frames[i].status = PS_DISPLAYED;
        frames[i].stage = PS_STAGE_PIXEL_OUT;
        frames[i].follows = i > 0;
    }
    summary_init(&summary, (struct span){frames, process->frames, NULL}, 0, LOW_PERCENTILE);
    group_add(group, &summary);
    summary_finish(&summary);
    free(frames);
}

/* Shares of the trials. */
struct shares {
    double different, worse; /* in any figure, by `compare` */
    double rate_passed;      /* by `check`, at its usual tolerance */
    double passed, failed;   /* in every figure, and in any */
};

static struct shares simulate(const struct process *process, double drop, int trials)
{
    struct shares shares = {0};

    for (int trial = 0; trial < trials; trial++) {
        struct difference differences[FIGURE_COUNT];
        struct group a = {0}, b = {0};

        for (size_t i = 0; i < process->runs[0]; i++)
            add_run(&a, process, 1);
        for (size_t i = 0; i < process->runs[1]; i++)
            add_run(&b, process, 1 - drop);
        compare_groups(&a, &b, (struct rules){USUAL_TOLERANCE_PERCENT, 1}, differences);
        shares.different += overall_finding(differences) >= FINDING_BETTER;
        shares.worse += overall_finding(differences) == FINDING_WORSE;
        shares.rate_passed += differences[FIGURE_FPS].result == RESULT_PASSED;
        enum result result = RESULT_PASSED;
        for (int id = 0; id < FIGURE_COUNT; id++)
            result = differences[id].result > result ? differences[id].result : result;
        shares.passed += result == RESULT_PASSED;
        shares.failed += result == RESULT_FAILED;
        group_finish(&a);
        group_finish(&b);
    }
    return (struct shares){shares.different / trials, shares.worse / trials,
                           shares.rate_passed / trials, shares.passed / trials,
                           shares.failed / trials};
}

/* Two standard errors of a share that was counted in so many trials. */
static double slack(double share, int trials)
{
    return 2 * sqrt(share * (1 - share) / trials);
}

static void comparisons_are_rarely_wrong(int trials)
{
    static const double drops[] = {0.05, 0.1, 0.2, 0.4};
    static const struct {
        struct process process;
        double power; /* for the largest drop */
    } cases[] = {
        {{1000, {1, 1}, 0, 0, 0}, 0.99},         {{1000, {1, 1}, 0.9, 0, 0}, 0.99},
        {{2000, {1, 1}, 0.99, 0, 0}, 0.99},      {{1000, {1, 1}, 0.5, 0, 0.01}, 0.99},
        {{300, {1, 1}, 0.5, 0, 0.02}, 0.99},     {{300, {3, 3}, 0.5, 0, 0.01}, 0.99},
        {{300, {3, 1}, 0.9, 0.02, 0}, 0.9},      {{300, {2, 2}, 0.9, 0.02, 0}, 0.95},
        {{300, {3, 3}, 0.9, 0.02, 0}, 0.99},     {{300, {3, 3}, 0.9, 0.12, 0}, 0.9},
        {{300, {5, 5}, 0.9, 0.12, 0.003}, 0.99},
    };
    int fewer = trials / 10;

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct process *p = &cases[i].process;
        struct shares equal = simulate(p, 0, trials), slower = {0};

        printf("%zu against %zu of %zu frames, correlation %g, launches %g, spikes %g: %.1f%% "
               "false alarms",
               p->runs[0], p->runs[1], p->frames, p->correlation, p->between_runs, p->spike_chance,
               100 * equal.different);
        for (size_t k = 0; k < LENGTH(drops); k++) {
            slower = simulate(p, drops[k], fewer);
            printf("; -%.0f%%: %.0f%% found, %.1f%% ok", 100 * drops[k], 100 * slower.worse,
                   100 * slower.rate_passed);
            CHECK(k == 0 || slower.rate_passed <= 0.05 + slack(0.05, fewer));
        }
        putchar('\n');
        fflush(stdout);
        CHECK(equal.different <= 0.05 + slack(0.05, trials));
        CHECK(slower.worse >= cases[i].power - slack(cases[i].power, fewer));
    }
}

static void gates_pass_what_did_not_change(int trials)
{
    static const struct process ordinary[] = {
        {2000, {1, 1}, 0.9, 0.01, 0.001}, {2000, {3, 1}, 0.9, 0.01, 0.001},
        {2000, {1, 3}, 0.9, 0.01, 0.001}, {600, {3, 3}, 0.9, 0.01, 0},
        {2000, {3, 3}, 0.9, 0.02, 0.001}, {1000, {5, 5}, 0.9, 0.03, 0.002},
    };
    int fewer = trials / 10;

    for (const struct process *p = ordinary; p < ordinary + LENGTH(ordinary); p++) {
        struct shares equal = simulate(p, 0, trials), slower = simulate(p, 0.1, fewer);

        printf("gate, %zu against %zu of %zu frames, launches %g, spikes %g: %.1f%% pass, %.1f%% "
               "fail; -10%%: %.0f%% pass, %.0f%% fail\n",
               p->runs[0], p->runs[1], p->frames, p->between_runs, p->spike_chance,
               100 * equal.passed, 100 * equal.failed, 100 * slower.passed, 100 * slower.failed);
        fflush(stdout);
        CHECK(equal.passed >= 0.95 - slack(0.95, trials));
        CHECK(slower.passed <= 0.05 + slack(0.05, fewer));
    }
}

/* As `bench` does without --runs. Returns what the comparison then finds. */
static enum finding run_until_settled(const struct process *process, double drop, double *runs)
{
    struct comparison comparison = {allocate(2, sizeof(struct group)), .count = 2,
                                    .tolerance = USUAL_TOLERANCE_PERCENT};

    while (comparison.groups->count < USUAL_MOST_RUNS && !is_settled(&comparison)) {
        add_run(&comparison.groups[0], process, 1);
        add_run(&comparison.groups[1], process, 1 - drop);
    }
    *runs += comparison.groups->count;
    comparison_judge(&comparison);
    enum finding finding = overall_finding(comparison.differences[1]);
    comparison_finish(&comparison);
    return finding;
}

static void stopping_early_keeps_the_confidence(int trials)
{
    static const double spreads[] = {0.005, 0.015, 0.03};
    int fewer = trials / 10;

    for (size_t i = 0; i < LENGTH(spreads); i++) {
        struct process process = {200, .correlation = 0.5, .between_runs = spreads[i]};
        double alarms = 0, found = 0, runs[2] = {0};

        for (int trial = 0; trial < trials; trial++)
            alarms += run_until_settled(&process, 0, &runs[0]) >= FINDING_BETTER;
        for (int trial = 0; trial < fewer; trial++)
            found += run_until_settled(&process, 0.1, &runs[1]) == FINDING_WORSE;
        printf("stopping, launches %g: %.1f%% false alarms after %.1f runs; -10%%: %.0f%% found "
               "after %.1f runs\n",
               spreads[i], 100 * alarms / trials, runs[0] / trials, 100 * found / fewer,
               runs[1] / fewer);
        fflush(stdout);
        CHECK(alarms / trials <= 0.05 + slack(0.05, trials));
        CHECK(found / fewer >= 0.95 - slack(0.95, fewer));
    }
}

/* usage: test-statistics [TRIALS] */
int main(int argc, char **argv)
{
    srand48(1);
    selection_agrees_with_sorting();
    student_t_agrees_with_tables();
    fields_are_exact();

    int trials = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 150;
    stopping_early_keeps_the_confidence(trials);
    gates_pass_what_did_not_change(argc > 1 ? trials : 80);
    comparisons_are_rarely_wrong(trials);
    return 0;
}
