#include "hud/history.h"

#include "analysis/compiles.h"
#include "analysis/hotspot.h"
#include "log/analysis_frame.h"

#include <stdlib.h>

#define FEWEST_FRAMES 128 /* that a bottleneck is judged by */
#define MOST_FRAMES 8192
#define CLEARANCE (2 * HITCH_NEIGHBOURS) /* frames between a hitch and those that are forgotten */

_Static_assert(MOST_FRAMES / 2 > 2 * LASTING_FRAMES, "the frames kept must cover the look ahead");

static struct ps_last_hitch copy_of(struct span span, const struct hitch *hitch)
{
    struct ps_last_hitch copy = {end_of(hitch), hitch->duration, culprit_of(span, hitch), ""};

    if (hitch->finding.thread)
        memcpy(copy.thread, hitch->finding.thread->name, sizeof(copy.thread));
    return copy;
}

/* How many frames were presented more than that long before the newest. */
static size_t older_than(const struct ps_history *history, double age)
{
    size_t count = history->count;
    double instant = history->frames[count - 1].present_begin - age;

    while (count > 0 && history->frames[count - 1].present_begin >= instant)
        count--;
    return count;
}

/* Each hitch that ends after that instant is kept whole, with its neighbours. */
static size_t forgettable(const struct ps_history *history, double instant)
{
    const struct hitches *hitches = &history->all.hitches;
    double kept_from = instant;

    if (history->count == MOST_FRAMES)
        return MOST_FRAMES / 2;
    if (history->count < FEWEST_FRAMES || hitches->is_early)
        return 0;
    for (size_t i = hitches->count; i-- > 0 && end_of(&hitches->items[i]) >= instant;)
        kept_from = fmin(instant, hitches->items[i].begin);

    size_t count =
        older_than(history, history->frames[history->count - 1].present_begin - kept_from);
    count = count > CLEARANCE ? count - CLEARANCE : 0;
    return count < history->count - FEWEST_FRAMES ? count : history->count - FEWEST_FRAMES;
}

static void forget(struct ps_history *history, size_t count)
{
    forget_frames(&history->before, ps_history_span(history), count);
    for (size_t i = 0; i < count; i++)
        frame_finish(&history->frames[i]);
    history->count -= count;
    memmove(history->frames, history->frames + count, history->count * sizeof(*history->frames));
    forget_samples(&history->machine, history->frames[0].present_begin);
}

static void analyse_all(struct ps_history *history)
{
    const struct hitches *hitches = &history->all.hitches;

    summary_finish(&history->all);
    summary_init_within(&history->all, ps_history_span(history), &history->before, 0,
                        LOW_PERCENTILE);
    double now = history->frames[history->count - 1].present_begin,
           whole_from = now - PS_HISTORY_NS;

    /* A recent hitch may yet prove to be a change of rate, and the one before is then the last. */
    history->last_hitch = history->old_hitch;
    for (size_t i = 0; i < hitches->count; i++) {
        if (end_of(&hitches->items[i]) < history->whole_from)
            continue;
        history->last_hitch = copy_of(hitches->span, &hitches->items[i]);
        if (history->last_hitch.end < whole_from)
            history->old_hitch = history->last_hitch;
    }
    history->whole_from = hitches->is_early ? 0 : whole_from;
    history->old_hitch = hitches->is_early ? (struct ps_last_hitch){0} : history->old_hitch;
    history->all_due = now + NS_PER_S;

    size_t count = forgettable(history, whole_from);
    if (count)
        forget(history, count);
}

void ps_history_analyse(struct ps_history *history)
{
    if (!history->count)
        return;
    if (history->frames[history->count - 1].present_begin >= history->all_due)
        analyse_all(history);

    /* One frame earlier, so that even the longest frame is an interval. */
    size_t older = older_than(history, NS_PER_S);
    older -= older > 0;
    struct machine idle = {.idle = history->machine.idle};
    summary_finish(&history->last_second);
    summary_init(&history->last_second,
                 (struct span){history->frames + older, history->count - older, &idle}, 0,
                 LOW_PERCENTILE);
}

static bool make_room(struct ps_history *history)
{
    if (history->count == MOST_FRAMES)
        analyse_all(history);
    if (history->count < history->room)
        return true;

    size_t room = history->room ? 2 * history->room : FEWEST_FRAMES;
    struct frame *frames = analysis_resize(history->frames, room, sizeof(*frames));
    if (frames) {
        history->frames = frames;
        history->room = room;
    }
    return frames != NULL;
}

/* Whether the frame can change what `all` says, beyond the slow drift of its means. */
static bool is_news(const struct summary *all, struct span span, size_t index)
{
    double interval = (all->follows_display ? display_interval : frame_time)(span, index);
    double usual = all->follows_display ? all->display_interval.p1 : all->frame_time.p1;

    return !all->hitches.searched || interval >= usual + PS_LEAST_HITCH_EXCESS ||
           !isnan(input_time(span, index));
}

void ps_history_add(struct ps_history *history, const struct ps_stream *stream,
                    const struct ps_resolved_frame *resolved)
{
    if (resolved->frame.number != history->next_frame)
        ps_history_clear(history);
    if (!make_room(history))
        return;
    history->next_frame = resolved->frame.number + 1;

    size_t index = history->count;
    struct frame *frame = &history->frames[index];
    ps_analysis_frame(frame, stream, resolved);
    if (!join_generated(&history->generated, frame, resolved->frame.is_generated))
        return;
    history->count++;
    frame->follows = index > 0;
    prolong_idle(&history->machine.idle, frame->present_begin, true);

    struct span span = ps_history_span(history);
    if (response_latency(span, index) > 0) {
        history->response = response_latency(span, index);
        history->response_end = frame->present_begin + frame->latency;
    }
    if (is_news(&history->all, span, index))
        history->all_due = 0;
}

void ps_history_add_sample(struct ps_history *history, const struct ps_sample *sample)
{
    enum ps_sample_kind kind = ps_sample_kind(sample);
    struct ps_samples *samples = &history->machine.samples[kind];
    struct ps_sample *items = analysis_resize(samples->items, samples->count + 1, sizeof(*items));

    if (!items)
        return;
    samples->items = items;
    items[samples->count++] = *sample;
    if (kind == PS_CLOSE_UP)
        history->all_due = 0;
}

void ps_history_add_profile(struct ps_history *history, struct ps_profile *profile)
{
    struct ps_profiles *all = &history->machine.profiles;
    struct ps_profile *items = analysis_resize(all->items, all->count + 1, sizeof(*items));

    if (!items) {
        ps_profile_finish(profile);
        return;
    }
    all->items = items;
    items[all->count++] = *profile;
    history->all_due = 0;
}

void ps_history_add_note(struct ps_history *history, const struct ps_note *note)
{
    /* Only frames make it forget, and this window may get no more while others do. */
    if (!history->count ||
        history->machine.compiles.count + history->machine.idle.count > MOST_FRAMES)
        return;
    if (note->kind == PS_NOTE_COMPILE)
        add_compile(&history->machine.compiles, &((const struct ps_compile_note *)note)->compile);
    else if (note->kind == PS_NOTE_IDLE)
        add_idle(&history->machine.idle, ((const struct ps_idle_note *)note)->idle);
    else
        return;
    history->all_due = 0;
}

void ps_history_clear(struct ps_history *history)
{
    generated_run_finish(&history->generated);
    for (size_t i = 0; i < history->count; i++)
        frame_finish(&history->frames[i]);
    free(history->frames);
    for (int kind = 0; kind < PS_SAMPLE_KINDS; kind++)
        free(history->machine.samples[kind].items);
    forget_profiles(&history->machine.profiles, INFINITY);
    free(history->machine.profiles.items);
    free(history->machine.compiles.items);
    free(history->machine.idle.items);
    summary_finish(&history->all);
    summary_finish(&history->last_second);
    *history =
        (struct ps_history){.machine = {.is_translated = history->machine.is_translated,
                                        .has_software_gpu = history->machine.has_software_gpu}};
}
