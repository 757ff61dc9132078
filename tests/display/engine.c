/*
 * The presentation engine. It has no thread: whoever looks at a surface first makes the decisions
 * that have fallen due, and each gets the exact time at which it would have been made.
 *
 *   queue end ... dequeued --latch-- pixel out --panel-- pixel visible
 *
 * An image that is ready by the latch goes out at the refresh that follows it.
 */
#include "display.h"

#include <stdlib.h>

/* A torn image that is shown at all fills a few lines. */
#define SCANLINES_NS 50000

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

bool every(double interval, const struct present *present)
{
    return interval && present->frame % (uint64_t)interval == (uint64_t)interval - 1;
}

int64_t deadline_after(uint64_t timeout)
{
    int64_t now = now_ns();
    return timeout >= (uint64_t)(NEVER - now) ? NEVER : now + (int64_t)timeout;
}

void engine_wait_locked(struct surface *surface, int64_t deadline)
{
    struct timespec time = to_timespec(deadline);
    if (deadline == NEVER)
        pthread_cond_wait(&surface->changed, &surface->lock);
    else
        pthread_cond_clockwait(&surface->changed, &surface->lock, CLOCK_MONOTONIC, &time);
}

static bool is_relative(const struct present *present)
{
    return present->timing.flags & VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT;
}

static bool goes_to_nearest(const struct present *present)
{
    return present->timing.flags &
               VK_PRESENT_TIMING_INFO_PRESENT_AT_NEAREST_REFRESH_CYCLE_BIT_EXT &&
           (!config.vrr || config.nearest_on_vrr);
}

/* Where it cannot count refreshes, Mesa on X11 sleeps until this long before a target. */
static int64_t head_start(const struct surface *surface, const struct present *present)
{
    bool always = config.wakes_early == EARLY_ALWAYS;
    if (goes_to_nearest(present) || !(always || (config.wakes_early == EARLY_VRR && config.vrr)))
        return 0;
    return earlier(surface->period / 4, from_ms(always ? 3 : is_relative(present) ? 2 : 1));
}

/* The earliest pixel-out time that the present's target allows. Targets concern visibility. */
static int64_t target_bound(const struct surface *surface, const struct present *present)
{
    if (!present->target || (config.targets_fifo_only && present->mode != VK_PRESENT_MODE_FIFO_KHR))
        return 0;
    int64_t bound = present->target - from_ms(config.panel);
    if (is_relative(present))
        bound = present->frame ? surface->last_claimed + present->target : 0;
    return goes_to_nearest(present) ? bound - surface->period / 2 : bound;
}

static int64_t plan_pixel_out(const struct surface *surface, const struct present *present)
{
    int64_t ready = present->time[QUEUE_END] + from_ms(config.latch);
    int64_t bound =
        target_bound(surface, present) - head_start(surface, present) + from_ms(config.target_lag);
    int64_t next_refresh = surface->last_out + surface->period;
    if (present->mode == VK_PRESENT_MODE_IMMEDIATE_KHR)
        return later(ready, surface->last_out + SCANLINES_NS) + present->delay;
    if (config.vrr || (present->mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR && ready > next_refresh))
        return later(later(ready, bound), next_refresh) + present->delay;

    int64_t earliest = later(later(ready, bound), surface->last_out + 1) - surface->grid;
    int64_t refreshes = (earliest + surface->period - 1) / surface->period +
                        (present->delay + surface->period - 1) / surface->period;
    return surface->grid + refreshes * surface->period;
}

static void resolve(struct present *present, int64_t finished)
{
    struct swapchain *swapchain = present->swapchain;
    swapchain->surface->queue = present->next_queued;
    swapchain->resolved++;
    present->resolved = true;
    present->finished = later(finished, present->hidden_until);
    present->reportable = later(present->finished, present->time[PIXEL_VISIBLE]);
    present->reportable += present->lag;
    if (every(config.stuck, present))
        present->reportable = NEVER;
    truth_present(present);
}

/*
 * Xwayland hands an asynchronous flip to the compositor at once, and completes it with the time of
 * the frame callback before. Mesa then adds a nanosecond, so that its times increase.
 */
static void flip_on_xwayland(const struct surface *surface, struct present *present)
{
    int64_t ready = present->time[QUEUE_END];
    bool late = ready + from_ms(config.latch) > surface->last_out + surface->period;
    if (!config.stale_async_times || present->mode == VK_PRESENT_MODE_FIFO_KHR ||
        (present->mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR && !late))
        return;
    int64_t age = (ready + from_ms(config.latch) - surface->grid) % surface->period;
    present->time[DEQUEUED] = ready;
    present->misreport = (int64_t)(present->frame % 1000) - age;
}

static void discard(struct present *present, int64_t freed, int64_t finished)
{
    present->swapchain->images[present->image].free_at = freed;
    resolve(present, finished);
}

static void show(struct surface *surface, struct present *present, int64_t out)
{
    /* Having woken early, Mesa reports no time before the target. */
    if (head_start(surface, present))
        present->misreport = later(target_bound(surface, present) - out, 0);
    surface->last_claimed = out + present->misreport;
    if (present->hidden_until) {
        surface->last_out = out;
        discard(present, out, out);
        return;
    }
    if (surface->showing)
        surface->showing->images[surface->showing_image].free_at =
            out - (config.composited ? from_ms(config.latch) : 0);
    surface->showing = present->swapchain;
    surface->showing_image = present->image;
    present->shown = !present->is_dropped;
    present->time[DEQUEUED] = out - from_ms(config.latch);
    present->time[PIXEL_OUT] = present->shown ? out : 0;
    present->time[PIXEL_VISIBLE] = present->shown ? out + from_ms(config.panel) : 0;
    flip_on_xwayland(surface, present);
    if (config.stale_tear_times && present->mode == VK_PRESENT_MODE_IMMEDIATE_KHR)
        present->misreport = -((out - surface->grid) % surface->period);
    if (config.late_tear_times && present->mode == VK_PRESENT_MODE_IMMEDIATE_KHR)
        present->misreport = from_ms(config.late_tear_times);
    surface->last_out = out;
    resolve(present, out);
}

/* Returns when the next decision falls due. */
static int64_t decide(struct surface *surface, int64_t now)
{
    for (struct present *present; (present = surface->queue) && present->time[QUEUE_END];) {
        int64_t out = plan_pixel_out(surface, present), latch = out - from_ms(config.latch);
        int64_t replaced = NEVER;
        const struct present *next = present->next_queued;
        if (present->mode == VK_PRESENT_MODE_MAILBOX_KHR && next && next->time[QUEUE_END])
            replaced = later(next->time[QUEUE_END], present->time[QUEUE_END]);
        if (earlier(replaced, latch) > now)
            return earlier(replaced, latch);
        if (replaced <= latch) {
            flip_on_xwayland(surface, present);
            discard(present, replaced, config.discards_at_once ? replaced : out);
        } else {
            show(surface, present, out);
        }
    }
    return NEVER;
}

int64_t wait_end(const struct present *present)
{
    return present->resolved ? present->finished : NEVER;
}

int64_t engine_advance_locked(struct swapchain *swapchain, int64_t now)
{
    int64_t wake = decide(swapchain->surface, now);
    for (struct present **link = &swapchain->history, *present; (present = *link);) {
        if (wait_end(present) > now)
            wake = earlier(wake, wait_end(present));
        else if (present->id > swapchain->completed_id)
            swapchain->completed_id = present->id;
        if (present->resolved && wait_end(present) <= now && !present->holds_slot &&
            !present->holds_google_record) {
            *link = present->next_in_history;
            free(present);
        } else {
            link = &present->next_in_history;
        }
    }
    return wake;
}

static void refuse(struct present *present)
{
    struct image *image = &present->swapchain->images[present->image];
    bool full = present->result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT;
    /* After a full queue the app still owns the image, and may present it again. */
    image->acquired = full;
    image->free_at = full ? NEVER : 0;
    present->resolved = true;
    present->holds_google_record = false;
    present->reportable = NEVER;
    truth_present(present);
    if (!full || !config.full_signals)
        present->id = 0;
}

void engine_enqueue_locked(struct present *present)
{
    struct swapchain *swapchain = present->swapchain;
    struct present **link = &swapchain->history;
    while (*link)
        link = &(*link)->next_in_history;
    *link = present;
    present->lag = from_ms(config.late);
    if (every(config.reorder, present))
        present->lag += swapchain->surface->period * 5 / 2;

    if (present->result < 0) {
        refuse(present);
    } else {
        swapchain->images[present->image].acquired = false;
        for (link = &swapchain->surface->queue; *link;)
            link = &(*link)->next_queued;
        *link = present;
    }
    pthread_cond_broadcast(&swapchain->surface->changed);
}

/* What a swapchain still has queued is shown after its destruction, and never reported. */
void engine_close_locked(struct swapchain *swapchain)
{
    struct surface *surface = swapchain->surface;
    for (struct present *present = swapchain->history; present; present = swapchain->history) {
        while (!present->resolved) {
            int64_t due = decide(surface, 0);
            if (due == NEVER)
                engine_wait_locked(surface, NEVER);
            else
                decide(surface, due);
        }
        swapchain->history = present->next_in_history;
        free(present);
    }
    if (surface->showing == swapchain)
        surface->showing = NULL;
}
