#include "random_log.h"

#include "base/time.h"
#include "check.h"
#include "core/user_notes.h"
#include "log/analysis_frame.h"
#include "log/lines.h"
#include "log/sample_line.h"

#define START (1000000 * PS_MS)
#define PERIOD (16 * PS_MS)

struct writing {
    FILE *file;
    struct random *random;
    struct ps_settings settings;
    struct ps_stream stream;
    struct ps_totals totals;
    uint64_t number;
    int64_t now;
};

static void put(struct writing *w, struct ps_json *line)
{
    static char text[16 << 10];
    size_t length = ps_json_print(line, text, sizeof(text));
    CHECK(length && fwrite(text, 1, length, w->file) == length);
}

static int64_t below(struct writing *w, int64_t bound)
{
    return (int64_t)random_below(w->random, bound);
}

/* Now and then it does not fit in 32 bits. */
static int64_t duration(struct writing *w)
{
    return below(w, one_in(w->random, 200) ? 10000 * PS_MS : PERIOD);
}

static int64_t perhaps(struct writing *w, int64_t value)
{
    return one_in(w->random, 3) ? 0 : value;
}

static int64_t earlier(struct writing *w)
{
    return perhaps(w, w->now - duration(w));
}

static void put_header(struct writing *w)
{
    ps_settings_init(&w->settings);
    w->settings.value[PS_SETTING_INPUT] = (double)below(w, 2);
    struct ps_header header = {
        .names = {.title = "Tïtle"},
        .system = {.app = "app", .os = "Linux", .cpu = "CPU", .ram_kib = below(w, 1 << 24)},
        .settings = w->settings,
    };
    if (one_in(w->random, 3))
        strcpy(header.names.engine, "DXVK");
    put(w, ps_header_line(&header));
}

static void put_swapchain(struct writing *w)
{
    uint32_t replaces = one_in(w->random, 4) ? 0 : w->stream.facts.number;
    w->stream = (struct ps_stream){0};
    struct ps_swapchain_facts *facts = &w->stream.facts;
    *facts = (struct ps_swapchain_facts){
        .number = ++w->totals.swapchains,
        .source = "present_timing",
        .window_system = "wayland",
        .reason = "a reason",
        .gpu = "GPU",
        .driver = "driver",
        .width = 640,
        .height = 480,
        .create_begin_ns = w->now - PS_MS,
        .create_end_ns = w->now,
    };
    if (one_in(w->random, 3))
        strcpy(facts->gpu, "llvmpipe");
    facts->stages = below(w, 1 << PS_STAGE_COUNT);
    facts->image_count = below(w, 5);
    facts->present_mode = below(w, PS_MODE_COUNT);
    facts->app_present_mode = below(w, PS_MODE_COUNT);
    w->number = 0;
    put(w, ps_swapchain_line(facts, replaces));
}

static void put_refresh(struct writing *w)
{
    w->stream.refresh.duration_ns = perhaps(w, PERIOD);
    w->stream.refresh.mode = below(w, PS_REFRESH_MODE_COUNT);
    put(w, ps_refresh_line(w->stream.facts.number, &w->stream.refresh));
}

static void put_pacing(struct writing *w)
{
    w->stream.pacing.reason = "it was asked for";
    w->stream.pacing.period_ns = perhaps(w, duration(w));
    w->stream.pacing.method = below(w, PS_PACE_OFF + 1);
    put(w, ps_pacing_line(w->stream.facts.number, &w->stream.pacing));
}

static void put_no_effect(struct writing *w)
{
    const char *reason = one_in(w->random, 3) ? NULL : "it cannot";
    put(w, ps_no_effect_line(w->stream.facts.number, below(w, PS_SETTING_COUNT), reason));
}

static void put_calibration(struct writing *w)
{
    struct ps_calibration calibration = {
        .clock = "device", .sample = {.ticks = UINT64_MAX - 1, .monotonic_ns = w->now}};
    put(w, ps_calibration_line(w->stream.facts.number, &calibration));
}

static void put_mark(struct writing *w)
{
    struct ps_mark_note mark = {.note = {.kind = PS_NOTE_MARK, .time_ns = w->now}, .text = "</b>"};
    put(w, ps_note_line(&mark.note));
}

static void put_setting(struct writing *w)
{
    w->settings.value[PS_SETTING_FPS] = (double)perhaps(w, 30);
    struct ps_setting_note change = {.note = {.kind = PS_NOTE_SETTING, .time_ns = w->now},
                                     .id = PS_SETTING_FPS,
                                     .after = &w->settings};
    put(w, ps_note_line(&change.note));
}

static void put_lost(struct writing *w)
{
    uint64_t count = 1 + below(w, 3);
    w->number += count;
    w->totals.lost += count;
    put(w, ps_lost_line(w->stream.facts.number, count, "the queue was full"));
}

static void fill_values(struct writing *w, double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = one_in(w->random, 3) ? NAN : (double)below(w, 100 * PS_MS);
}

/* With `frame_ns`, it is a close-up of the last frame. */
static void put_sample_of(struct writing *w, int64_t frame_ns)
{
    struct ps_sample sample;
    ps_sample_init(&sample, (double)w->now);
    fill_values(w, sample.values, PS_VALUE_COUNT);
    for (int i = PS_FIRST_SENSOR; i < PS_VALUE_COUNT; i++)
        sample.values[i] /= PS_MS;
    sample.values[PS_SPAN] = (double)(frame_ns ? frame_ns : 1 + below(w, 1000 * PS_MS));
    sample.values[PS_FRAME] = frame_ns ? (double)frame_ns : NAN;
    sample.values[PS_PRESENTED] = frame_ns ? sample.time : NAN;
    for (int64_t left = below(w, PS_SAMPLE_THREADS + 1); left; left--) {
        struct ps_thread *thread = ps_sample_add_thread(&sample);
        strcpy(thread->name, left % 2 ? "wörker" : "");
        thread->presents = left == 1;
        fill_values(w, thread->values, PS_THREAD_VALUE_COUNT);
        thread->values[PS_THREAD_ID] = (double)left;
    }
    put(w, ps_sample_line(&sample));
}

static void put_sample(struct writing *w)
{
    put_sample_of(w, 0);
}

static void fill_app_side(struct writing *w, struct ps_frame *frame)
{
    frame->number = w->number++;
    frame->present = (struct ps_span){w->now, w->now + below(w, PS_MS)};
    frame->acquire.begin_ns = earlier(w);
    frame->acquire.end_ns = frame->acquire.begin_ns ? w->now : 0;
    frame->app_id = one_in(w->random, 2) ? 0 : UINT64_MAX - frame->number;
    frame->held_ns = perhaps(w, duration(w));
    frame->late_held_ns = perhaps(w, duration(w));
    frame->wait_held_ns = perhaps(w, duration(w));
    frame->result = one_in(w->random, 20) ? "VK_SUBOPTIMAL_KHR" : NULL;
    frame->gpu.untimed = below(w, 2);
    for (int marker = 0; marker < PS_MARKER_COUNT; marker++)
        frame->marker_ns[marker] = earlier(w);
    frame->mode = one_in(w->random, 4) ? below(w, PS_MODE_COUNT) : w->stream.facts.present_mode;
}

static void fill_outcome(struct writing *w, struct ps_outcome *outcome)
{
    outcome->status = one_in(w->random, 5) ? below(w, PS_STATUS_COUNT) : PS_DISPLAYED;
    outcome->reason = outcome->status == PS_UNKNOWN ? "no report came" : NULL;
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        if (w->stream.facts.stages & PS_STAGE_BIT(stage) && !one_in(w->random, 10))
            outcome->stage_ns[stage] = w->now + duration(w);
    }
    outcome->error_ns = (int32_t)below(w, 1000);
    outcome->has_presentation_flags = below(w, 2);
    outcome->presentation_flags = below(w, 16);
    outcome->estimate = below(w, PS_ESTIMATE_COUNT);
    outcome->scanout = below(w, PS_SCANOUT_COUNT);
    outcome->tearing = below(w, PS_TEARING_COUNT);
}

static void fill_annotations(struct writing *w, struct ps_resolved_frame *resolved)
{
    resolved->gpu.span.begin_ns = w->now - duration(w);
    resolved->gpu.span.end_ns = perhaps(w, w->now + duration(w));
    resolved->gpu.busy_ns = perhaps(w, duration(w));
    resolved->gpu.error_ns = below(w, 1000);
    resolved->gpu.reason = resolved->gpu.span.end_ns ? NULL : "no batch was timed";
    for (int kind = 0; kind < 2 * PS_STALL_KINDS; kind++) {
        struct ps_stall *stall =
            (kind % 2 ? resolved->stalls.own : resolved->stalls.other) + kind / 2;
        stall->ns = perhaps(w, duration(w));
        stall->count = below(w, 3);
    }
    resolved->input.time_ns = earlier(w);
    resolved->input.last_ns = w->now;
    resolved->input.kind = below(w, PS_INPUT_KIND_COUNT);
    resolved->input.press_ns = earlier(w);
    resolved->input.click_ns = earlier(w);
    resolved->input.error_ns = below(w, 2);
    resolved->input.response_to_ns = earlier(w);
    resolved->due_ns = perhaps(w, w->now + duration(w));
}

static void put_frame(struct writing *w, struct frame *analysed)
{
    int64_t frame_ns = PERIOD + (one_in(w->random, 25) ? 20 * duration(w) : 0);
    struct ps_resolved_frame resolved = {0};
    w->now += frame_ns;
    fill_app_side(w, &resolved.frame);
    fill_outcome(w, &resolved.outcome);
    fill_annotations(w, &resolved);
    enum ps_stage shown = ps_display_stage(w->stream.facts.stages);
    resolved.shown_ns = shown == PS_STAGE_NONE ? 0 : resolved.outcome.stage_ns[shown];

    w->totals.frames[resolved.outcome.status]++;
    put(w, ps_frame_line(&w->stream.facts, &resolved));
    if (analysed)
        ps_analysis_frame(analysed, &w->stream, &resolved);
    if (frame_ns > 2 * PERIOD)
        put_sample_of(w, frame_ns);
}

void write_random_log(FILE *file, struct random *random, size_t count, struct frame *frames)
{
    static void (*const others[])(struct writing *) = {
        put_swapchain, put_refresh, put_pacing, put_no_effect, put_calibration,
        put_mark,      put_setting, put_lost,   put_sample,    put_sample,
    };
    struct writing w = {.file = file, .random = random, .now = START};

    put_header(&w);
    put_swapchain(&w);
    for (size_t i = 0; i < count; i++) {
        while (one_in(random, 4))
            others[below(&w, sizeof(others) / sizeof(*others))](&w);
        put_frame(&w, frames ? &frames[i] : NULL);
    }
    if (!one_in(random, 4))
        put(&w, ps_end_line(&w.totals,
                            &(struct ps_end){w.now + duration(&w), ENDED_EXIT, "the app exited"}));
}
