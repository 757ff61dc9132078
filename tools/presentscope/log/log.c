#include "log/log.h"

#include "base/support.h"

#include <stdlib.h>

const char *const capture_kind_names[CAPTURE_KIND_COUNT] = {
    [CAPTURE_PRESENTSCOPE] = "presentscope", [CAPTURE_PRESENTMON] = "PresentMon",
    [CAPTURE_FRAMEVIEW] = "FrameView",       [CAPTURE_OCAT] = "OCAT",
    [CAPTURE_CAPFRAMEX] = "CapFrameX",       [CAPTURE_MANGOHUD] = "MangoHud",
    [CAPTURE_AFTERBURNER] = "Afterburner",   [CAPTURE_NVIDIA_APP] = "NVIDIA app",
    [CAPTURE_MESA_OVERLAY] = "Mesa overlay",
};

/* No error of a clock puts a display this far before its present, or before the last display. */
#define BEFORE_PRESENT (50 * NS_PER_MS)
#define BEFORE_LAST_DISPLAY NS_PER_S

#define STRAY_SHARE 0.1

/* A log that was cut off can lack the frames of up to this long before its end. */
#define UNWRITTEN_TIME NS_PER_S

static void doubt(struct log *log, struct frame *frame)
{
    struct swapchain *swapchain = &log->swapchains[frame->swapchain];

    if (!swapchain->unknown_reason)
        swapchain->unknown_reason = format_text("the display times go backward");
    frame->status = PS_UNKNOWN;
    frame->latency = NAN;
    log->backward++;
}

static bool is_shown_long_before(const struct frame *frame, const struct frame *other)
{
    return other && frame->present_begin + frame->latency <
                        other->present_begin + other->latency - BEFORE_LAST_DISPLAY;
}

/* When a frame is shown before some that it follows, its time may be the wrong one, or theirs. */
static void doubt_backward_times(struct log *log)
{
    struct frame **last_shown = allocate(log->swapchain_count, sizeof(*last_shown));
    struct frame **shown_before = allocate(log->frame_count, sizeof(*shown_before));

    for (size_t i = 0; i < log->frame_count; i++) {
        struct frame *frame = &log->frames[i], **last = &last_shown[frame->swapchain];

        if (isnan(frame->latency))
            continue;
        if (frame->latency < -BEFORE_PRESENT) {
            doubt(log, frame);
        } else if (is_shown_long_before(frame, *last)) {
            for (; is_shown_long_before(frame, *last); *last = shown_before[*last - log->frames])
                doubt(log, *last);
            doubt(log, frame);
        } else {
            shown_before[i] = *last;
            *last = frame;
        }
    }
    free(shown_before);
    free(last_shown);
}

/*
 * A few lower bounds, such as those of a window that fades in, would make one of the whole run's
 * latency. And older logs dated a frame that tore with the vblank before its present.
 */
static void drop_stray_latencies(struct log *log)
{
    struct tally {
        size_t timed, bounds;
    } *tallies = allocate(log->swapchain_count, sizeof(*tallies));
    struct frame *end = log->frames + log->frame_count;
    bool has_bounds = false;

    for (struct frame *frame = log->frames; frame < end; frame++) {
        tallies[frame->swapchain].timed += !isnan(frame->latency);
        tallies[frame->swapchain].bounds += has_lower_bound(frame);
        has_bounds |= has_lower_bound(frame);
        if (frame->latency < 0)
            frame->latency = NAN;
    }
    for (struct frame *frame = log->frames; has_bounds && frame < end; frame++) {
        struct tally tally = tallies[frame->swapchain];

        if (has_lower_bound(frame) && tally.bounds <= STRAY_SHARE * tally.timed)
            frame->latency = NAN;
    }
    free(tallies);
}

static bool lies_in(const struct log *log, const struct frame *frame, double from, double to)
{
    double second = log_second(log, frame->present_begin);

    return !(second < from || second > to);
}

/* Counts what each swapchain has in the range. */
static void count_range(struct log *log, double from, double to)
{
    for (size_t i = 0; i < log->swapchain_count; i++) {
        log->swapchains[i].span.count = 0;
        log->swapchains[i].lost = 0;
    }
    /* Presents lost after a swapchain's last frame count when that frame does. */
    bool *ends_outside = allocate(log->swapchain_count, sizeof(*ends_outside));
    for (size_t i = 0; i < log->frame_count; i++) {
        const struct frame *frame = &log->frames[i];
        struct swapchain *swapchain = &log->swapchains[frame->swapchain];

        ends_outside[frame->swapchain] = !lies_in(log, frame, from, to);
        if (ends_outside[frame->swapchain])
            continue;
        swapchain->span.count++;
        swapchain->lost += frame_get(frame, LOST_BEFORE);
    }
    for (size_t i = 0; i < log->swapchain_count; i++) {
        if (!ends_outside[i])
            log->swapchains[i].lost += log->swapchains[i].lost_pending;
    }
    free(ends_outside);
}

/* Gives each window its place among the frames, and each swapchain its place in its window. */
static void lay_out(struct log *log)
{
    for (size_t i = 0; i < log->window_count; i++) {
        struct window *window = &log->windows[i];
        window->span.count = window->end = 0;
        window->lost = 0;
        window->last = window->first;
    }
    for (size_t i = 0; i < log->swapchain_count; i++)
        log->windows[log->swapchains[i].window].span.count += log->swapchains[i].span.count;

    size_t start = 0;
    for (size_t i = 0; i < log->window_count; i++) {
        size_t count = log->windows[i].span.count;

        start += log->windows[i].surroundings.before;
        log->windows[i].span = (struct span){log->frames + start, 0, log->machine};
        start += count + log->windows[i].surroundings.after;
    }
    for (size_t i = 0; i < log->swapchain_count; i++) {
        struct swapchain *swapchain = &log->swapchains[i];
        struct window *window = &log->windows[swapchain->window];

        swapchain->span.frames = window->span.frames + window->span.count;
        swapchain->span.machine = log->machine;
        window->span.count += swapchain->span.count;
        window->lost += swapchain->lost;
        window->end = i + 1;
        if (swapchain->span.count)
            window->last = i;
    }
}

/* A stable sort in place: a second copy of the frames would double the memory needed. */
static void move_frames(struct log *log)
{
    size_t *placed = allocate(log->swapchain_count, sizeof(*placed));
    size_t *place = allocate(log->frame_count, sizeof(*place));

    for (size_t i = 0; i < log->frame_count; i++) {
        size_t owner = log->frames[i].swapchain;
        place[i] = log->swapchains[owner].span.frames - log->frames + placed[owner]++;
    }
    for (size_t i = 0; i < log->frame_count; i++) {
        while (place[i] != i) {
            size_t other = place[i];
            struct frame displaced = log->frames[other];

            log->frames[other] = log->frames[i];
            log->frames[i] = displaced;
            place[i] = place[other];
            place[other] = other;
        }
    }
    free(place);
    free(placed);
}

static bool follows(const struct log *log, const struct frame *before, const struct frame *frame)
{
    const struct swapchain *earlier = &log->swapchains[before->swapchain];
    double number = frame_get(frame, FRAME_NUMBER);

    if (frame_get(frame, LOST_BEFORE) > 0 || frame->present_begin < before->present_begin)
        return false;
    if (frame->swapchain == before->swapchain)
        return number == number_after(before);
    return earlier->window == log->swapchains[frame->swapchain].window && number == 0 &&
           earlier->lost_pending == 0;
}

static int earliest_first(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;

    if (a->time != b->time)
        return a->time > b->time ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static void link_frames(struct log *log)
{
    for (size_t i = 0; i < log->frame_count; i++)
        log->frames[i].follows = i > 0 && follows(log, &log->frames[i - 1], &log->frames[i]);
}

static void group_frames(struct log *log)
{
    for (size_t i = 0; i < log->window_count; i++)
        log->windows[i].surroundings.before = log->windows[i].surroundings.after = 0;
    count_range(log, -INFINITY, INFINITY);
    lay_out(log);
    if (log->swapchain_count > 1)
        move_frames(log);
    link_frames(log);
}

/*
 * How many frames, from `nearest` on in the direction of `step`, it takes to judge the range's own:
 * to tell a hitch from a lasting change, and to find its cause. There are `available` of them.
 */
static size_t margin_from(struct span span, size_t nearest, size_t step, size_t available)
{
    size_t count = 0;

    for (size_t i = nearest; count < available; i += step, count++) {
        double distance = fabs(span.frames[i].present_begin - span.frames[nearest].present_begin);

        if (is_lasting(distance, count))
            break;
    }
    return count;
}

/* Moves what is kept of the window's frames to the end of the log's, and finishes the rest. */
static void keep_near_range(struct log *log, struct window *window)
{
    struct surroundings *around = &window->surroundings;
    struct span all = window->span;
    struct frame *frames = log->frames + (all.frames - log->frames);
    size_t first = 0, end = all.count;

    while (first < end && !lies_in(log, &frames[first], log->from, log->to))
        first++;
    while (end > first && !lies_in(log, &frames[end - 1], log->from, log->to))
        end--;
    /* With no frame in the range, the place where one would be. */
    while (first == end && end > 0 && log_second(log, frames[end - 1].present_begin) > log->to)
        first = --end;

    /* A window that has fallen silent for good has no hitch here, and `top` must let it go. */
    bool is_over = first && first == all.count && frames[first - 1].present_begin != log->last;
    around->before = is_over ? 0 : margin_from(all, first - 1, (size_t)-1, first);
    around->after = margin_from(all, end, 1, all.count - end);
    if (end - first < all.count)
        forget_frames(around, all, first - around->before);
    for (size_t i = 0; i < all.count; i++) {
        bool is_kept = i < first  ? first - i <= around->before
                       : i >= end ? i - end < around->after
                                  : lies_in(log, &frames[i], log->from, log->to);

        if (!is_kept)
            frame_finish(&frames[i]);
        else if (&log->frames[log->frame_count++] != &frames[i])
            log->frames[log->frame_count - 1] = frames[i];
    }
}

/* What follows the last present tells why no other came. */
static void keep_machine_near_range(struct log *log)
{
    double from = log->origin + log->from * NS_PER_S, to = log->origin + log->to * NS_PER_S;

    for (size_t i = 0; i < log->window_count; i++) {
        const struct window *window = &log->windows[i];
        struct span span = with_frames_around(window->span, &window->surroundings);

        if (window->span.count || window->surroundings.before) {
            from = fmin(from, span.frames[0].present_begin);
            to = fmax(to, span.frames[span.count - 1].present_begin);
        }
    }
    machine_keep(log->machine, from, to < log->last ? to : INFINITY);
}

static void keep_range(struct log *log)
{
    count_range(log, log->from, log->to);
    log->frame_count = 0;
    for (size_t i = 0; i < log->window_count; i++)
        keep_near_range(log, &log->windows[i]);
    lay_out(log);
    link_frames(log);
    if (log->machine && log->frame_count)
        keep_machine_near_range(log);
}

/* The time after the log's last present, if that was this window's and the app should have gone on.
 */
static double silence_after(const struct log *log, const struct window *window)
{
    struct span span = with_frames_around(window->span, &window->surroundings);
    double silence = fmin(log->last_sign_of_life, log->origin + log->to * NS_PER_S) - log->last;

    if (!span.count || span.frames[span.count - 1].present_begin != log->last ||
        window->surroundings.after ||
        log->swapchains[span.frames[span.count - 1].swapchain].lost_pending > 0 ||
        log->ended == ENDED_EXIT || log->ended == ENDED_LIMIT || isnan(log->last_sign_of_life))
        return 0;
    return log->complete || log->last_sign_of_life - log->last > UNWRITTEN_TIME ? silence : 0;
}

void log_arrange(struct log *log, double from, double to)
{
    if (!log->frames)
        log->frames = allocate(1, sizeof(*log->frames));
    doubt_backward_times(log);
    drop_stray_latencies(log);
    log->from = from;
    log->to = to < 0 ? log_second(log, log->last) + to : to;
    if (log->mark_count)
        qsort(log->marks, log->mark_count, sizeof(*log->marks), earliest_first);
    if (log->machine)
        machine_sort(log->machine);
    group_frames(log);
    if (log->from > 0 || log->to < INFINITY)
        keep_range(log);
    for (size_t i = 0; i < log->window_count; i++) {
        struct window *window = &log->windows[i];

        window->surroundings.from = log->origin + log->from * NS_PER_S;
        window->surroundings.to = log->origin + log->to * NS_PER_S;
        window->surroundings.silence = silence_after(log, window);
    }
}

void log_forget(struct log *log, double from)
{
    size_t kept = 0;

    log_arrange(log, from, INFINITY);
    for (size_t i = 0; i < log->mark_count; i++) {
        struct mark *mark = &log->marks[i];

        if (log_keeps_mark(log, mark)) {
            log->marks[kept++] = *mark;
        } else if (mark->setting == NO_SETTING) {
            free(mark->text);
        } else {
            free(log->first_settings[mark->setting]);
            log->first_settings[mark->setting] = mark->text;
        }
    }
    log->mark_count = kept;
    if (log->machine)
        forget_samples(log->machine, log->origin + from * NS_PER_S);
}

size_t frames_in_range(const struct log *log)
{
    size_t count = 0;

    for (size_t i = 0; i < log->window_count; i++)
        count += log->windows[i].span.count;
    return count;
}

static size_t weight(const struct window *window)
{
    return window->span.count * (window->is_desktop ? 1 : 4);
}

const struct window *log_main_window(const struct log *log)
{
    const struct window *busiest = NULL;

    for (size_t i = 0; i < log->window_count; i++) {
        if (!busiest || weight(&log->windows[i]) > weight(busiest))
            busiest = &log->windows[i];
    }
    return busiest;
}

void summarise_window(struct summary *summary, const struct window *window, enum low_method method)
{
    static const struct frame no_frame;

    if (window)
        summary_init_within(summary, window->span, &window->surroundings, window->lost, method);
    else
        summary_init(summary, (struct span){.frames = &no_frame}, 0, method);
}

void summarise_log(struct summary *summary, const struct log *log, const struct window *window,
                   enum low_method method)
{
    summarise_window(summary, window, method);
    if (log->sampled) {
        summary->sampled = true;
        summary->duration = log->samples.duration;
        summary->presented.mean = log->samples.mean_fps;
    }
}

static void free_all(char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
}

void log_finish(struct log *log)
{
    for (size_t i = 0; i < log->swapchain_count; i++) {
        const struct swapchain *s = &log->swapchains[i];
        char *texts[] = {s->source,
                         s->reason,
                         s->stages,
                         s->gpu,
                         s->driver,
                         s->window_system,
                         s->pacing_method,
                         s->pacing_reason,
                         s->app_present_mode,
                         s->unknown_reason,
                         s->lost_reason,
                         s->gpu_reason,
                         s->layers_above,
                         s->layers_beneath,
                         s->app};
        free_all(texts, LENGTH(texts));
        for (size_t k = 0; k < LENGTH(s->futile); k++)
            free_all((char *[]){s->futile[k].name, s->futile[k].reason}, 2);
    }
    char *texts[] = {log->name,   log->app, log->app_title, log->engine, log->version,
                     log->run_id, log->os,  log->kernel,    log->cpu,    log->label};
    free_all(texts, LENGTH(texts));
    for (size_t i = 0; i < log->frame_count; i++)
        frame_finish(&log->frames[i]);
    for (size_t i = 0; i < log->mark_count; i++)
        free(log->marks[i].text);
    free(log->marks);
    machine_free(log->machine);
    free_all(log->first_settings, LENGTH(log->first_settings));
    free(log->frames);
    free(log->swapchains);
    free(log->windows);
    *log = (struct log){0};
}

void logs_add(struct logs *logs, struct log *log)
{
    logs->items = grow(logs->items, logs->count, sizeof(*logs->items));
    logs->items[logs->count++] = *log;
    *log = (struct log){0};
}

void logs_finish(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        log_finish(&logs->items[i]);
    free(logs->items);
    *logs = (struct logs){0};
}
