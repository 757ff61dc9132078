#include "sources/linger.h"

#include "base/thread.h"

#include <signal.h>
#include <stdlib.h>

/* From the last present: enough for a queue of four frames at 30 Hz. */
#define LINGER_NS (150 * PS_MS)
#define STORM_NS PS_SECOND

static _Atomic int64_t exit_deadline_ns;

/* Returns 0 if the last frame is not worth waiting for. */
static int64_t deadline_of(const struct ps_track *track)
{
    for (uint64_t end = atomic_load(&track->head); end > atomic_load(&track->tail); end--) {
        const struct ps_event *event = ps_track_event(track, end - 1);
        const struct ps_frame *frame = &event->frame;
        if (event->kind == PS_EVENT_FRAME)
            return frame->capture && !frame->untimed_reason && !frame->result
                       ? frame->present.end_ns + LINGER_NS
                       : 0;
    }
    return 0;
}

/* Returns whether it waited. Every window's wait ends at much the same instant. */
static bool linger(struct ps_source *source, int64_t limit_ns)
{
    const struct ps_track *track = source->swapchain->track;
    uint64_t newest = atomic_load(&track->newest_ticket);
    uint32_t ticket = PS_PAIR_LOW(newest);
    int64_t deadline_ns = ps_min(deadline_of(track), limit_ns);
    bool has_waited = false;

    while (ps_now() < deadline_ns && atomic_load(&track->newest_ticket) == newest &&
           (uint32_t)atomic_load(&track->reported[ticket % PS_TRACK_EVENTS]) != ticket) {
        has_waited = true;
        if (!source->ops->await)
            ps_sleep_until(ps_now() + PS_AWAIT_NAP_NS);
        else if (!source->ops->await(source, deadline_ns))
            break;
    }
    return has_waited;
}

/*
 * An app that goes on to another swapchain should not be held up. Most name the old one, or were
 * told that it is out of date. One that does neither, again and again, waits once a second.
 */
void ps_linger_at_destruction(struct ps_swapchain *swapchain)
{
    static _Atomic int64_t lingered_ns;
    int64_t before_ns = atomic_load(&lingered_ns);
    bool is_in_storm = before_ns && swapchain->track->stream.facts.create_begin_ns >= before_ns &&
                       ps_now() - before_ns < STORM_NS;
    if (swapchain->source && !swapchain->retired && !swapchain->is_outdated && !is_in_storm &&
        linger(swapchain->source, PS_NEVER))
        atomic_store(&lingered_ns, ps_now());
}

/* A signal is blocked while it is handled, and its handler may have interrupted any library. */
static void note_exit(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigdelset(&blocked, SIGPIPE);
    if (sigisemptyset(&blocked))
        atomic_store(&exit_deadline_ns, ps_now() + LINGER_NS);
}

void ps_linger_handle_exit(void)
{
    static atomic_bool handles_exit;
    if (!atomic_exchange(&handles_exit, true))
        atomic_store(&handles_exit, atexit(note_exit) == 0);
}

void ps_linger_at_exit(struct ps_source *source)
{
    if (source->any_thread_may_await && linger(source, atomic_load(&exit_deadline_ns)))
        ps_clocks_maintain(&source->swapchain->track->clocks, true);
}
