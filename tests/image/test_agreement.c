/*
 * The HUD keeps a few seconds of frames, and the command has them all. On seeded runs with storms,
 * cadences and changes of rate, the two must say the same at every moment.
 */
#include "base/time.h"
#include "check.h"
#include "hud/history.h"
#include "log/analysis_frame.h"
#include "random.h"

#define RUNS 24
#define FRAMES 3000
#define FRAMES_BETWEEN_CHECKS 97

static struct random dice;

static int64_t below(int64_t limit)
{
    return (int64_t)random_below(&dice, (uint64_t)limit);
}

/* For so many frames, one in `period` takes `slow_ns` longer. */
struct scene {
    int64_t frames, usual_ns, slow_ns, period;
};

static struct scene next_scene(struct scene last)
{
    static const int64_t rates[] = {30, 60, 144, 500};
    static const int64_t delays_ms[] = {20, 45, 70, 200, 1000};
    struct scene scene = {1 + below(500), last.usual_ns, 0, 1};

    if (!last.usual_ns || below(6) == 0)
        scene.usual_ns = PS_SECOND / rates[below(4)];
    if (last.usual_ns && !last.slow_ns) {
        scene.frames = 1 + below(below(3) ? 10 : 400);
        scene.slow_ns = delays_ms[below(5)] * PS_MS;
        scene.period = 1 + below(2) * below(9);
    }
    return scene;
}

static void check_same(const struct ps_history *history, struct span all, size_t *hitches_seen)
{
    struct summary whole, second;
    size_t older = all.count - 1;

    summary_init(&whole, all, 0, LOW_PERCENTILE);
    const struct hitch *wanted = whole.hitches.items + whole.hitches.count;
    for (size_t i = history->all.hitches.count; i-- > 0; ++*hitches_seen) {
        const struct hitch *got = &history->all.hitches.items[i];

        if (end_of(got) < history->whole_from)
            break;
        CHECK(wanted-- > whole.hitches.items);
        CHECK_EQUAL(got->begin, wanted->begin);
        CHECK_EQUAL(got->frames, wanted->frames);
        CHECK_EQUAL(got->lost, wanted->lost);
        CHECK_EQUAL(got->cause, wanted->cause);
    }
    CHECK(wanted == whole.hitches.items || end_of(wanted - 1) < history->whole_from);
    CHECK_EQUAL(history->last_hitch.duration,
                whole.hitches.count ? whole.hitches.items[whole.hitches.count - 1].duration : 0);

    while (older > 0 &&
           all.frames[older].present_begin >= all.frames[all.count - 1].present_begin - NS_PER_S)
        older--;
    summary_init(&second, (struct span){all.frames + older, all.count - older, NULL}, 0,
                 LOW_PERCENTILE);
    CHECK_EQUAL(history->last_second.presented.mean, second.presented.mean);
    CHECK_EQUAL(ps_or_zero(history->last_second.latency.mean), ps_or_zero(second.latency.mean));
    summary_finish(&second);
    summary_finish(&whole);
}

static size_t play_run(bool is_timed)
{
    static struct frame frames[FRAMES];
    struct ps_stream stream = {.facts.stages = is_timed ? PS_STAGE_BIT(PS_STAGE_PIXEL_OUT) : 0};
    struct ps_history history = {0};
    struct scene scene = {0};
    int64_t now_ns = PS_SECOND, paint_ns = 0;
    size_t hitches_seen = 0;

    for (size_t i = 0; i < FRAMES; i++) {
        scene = scene.frames ? scene : next_scene(scene);
        int64_t delay_ns = --scene.frames % scene.period ? 0 : scene.slow_ns;
        now_ns += scene.usual_ns + below(scene.usual_ns / 20) + delay_ns;

        struct ps_resolved_frame resolved = {
            .frame = {.number = i, .present = {now_ns, now_ns + PS_US}},
            .outcome.status = is_timed ? PS_DISPLAYED : PS_UNKNOWN,
        };
        resolved.outcome.stage_ns[PS_STAGE_PIXEL_OUT] = is_timed ? now_ns + 5 * PS_MS : 0;
        if (delay_ns && scene.period % 2)
            resolved.stalls.own[PS_STALL_COMPILE] = (struct ps_stall){delay_ns, 1};
        ps_history_add(&history, &stream, &resolved);
        ps_analysis_frame(&frames[i], &stream, &resolved);
        frames[i].follows = i > 0;

        bool is_checked = i % FRAMES_BETWEEN_CHECKS == FRAMES_BETWEEN_CHECKS - 1;
        if (is_checked)
            history.all_due = 0;
        if (is_checked || now_ns >= paint_ns) {
            ps_history_analyse(&history);
            paint_ns = now_ns + 200 * PS_MS;
        }
        if (is_checked)
            check_same(&history, (struct span){frames, i + 1, NULL}, &hitches_seen);
    }
    ps_history_clear(&history);
    for (size_t i = 0; i < FRAMES; i++)
        frame_finish(&frames[i]);
    return hitches_seen;
}

/* Two of every three presents are generated, and the third is shown 20 ms after the first. */
static void check_generated_frames(void)
{
    struct ps_history history = {0};
    struct ps_stream stream = {.facts.stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT)};

    for (int64_t i = 0; i < 900; i++) {
        int64_t begin_ns = PS_SECOND + i * 5 * PS_MS;
        struct ps_resolved_frame resolved = {
            .frame = {.number = (uint64_t)i,
                      .present = {begin_ns, begin_ns},
                      .is_generated = i % 3 < 2},
            .outcome = {.status = PS_DISPLAYED,
                        .stage_ns[PS_STAGE_PIXEL_OUT] = begin_ns + 10 * PS_MS}};
        ps_history_add(&history, &stream, &resolved);
    }
    ps_history_analyse(&history);
    CHECK_NEAR(history.last_second.displayed.mean, 200, 0.001);
    CHECK_NEAR(history.last_second.rendered, 200 / 3.0, 0.001);
    CHECK_EQUAL(history.last_second.latency.max, 20 * PS_MS);
    ps_history_clear(&history);
}

static void check_steady_stutter_is_forgotten(void)
{
    struct ps_history history = {0};
    struct ps_resolved_frame resolved = {.outcome.status = PS_UNKNOWN};

    for (; resolved.frame.number < FRAMES; resolved.frame.number++) {
        resolved.frame.present.begin_ns += (resolved.frame.number % 20 ? 10 : 200) * PS_MS;
        resolved.frame.present.end_ns = resolved.frame.present.begin_ns;
        ps_history_add(&history, &(struct ps_stream){0}, &resolved);
        if (resolved.frame.number % 10 == 0)
            ps_history_analyse(&history);
    }
    CHECK(history.all.hitches.count > 0 && history.all.duration < 1.5 * PS_HISTORY_NS);
    ps_history_clear(&history);
}

int main(int argc, char **argv)
{
    long runs = argc > 1 ? strtol(argv[1], NULL, 10) : RUNS;
    size_t hitches_seen = 0;

    check_generated_frames();
    for (long seed = 0; seed < runs; seed++) {
        fprintf(stderr, "seed %ld\n", seed);
        dice.state = (uint64_t)seed;
        hitches_seen += play_run(seed % 3);
    }
    check_steady_stutter_is_forgotten();
    CHECK(hitches_seen > 20 * (size_t)runs);
    return 0;
}
