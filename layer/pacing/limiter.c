#include "pacing/limiter.h"

#include "base/say.h"
#include "base/thread.h"
#include "driver/words.h"
#include "sources/source.h"
#include "sources/xwayland.h"

#define FUTILE "these presents can be neither waited for nor timed"
/* Enough for the clues to show whether they date the frames. */
#define SETTLING_PRESENTS 30
#define LEAST_USUAL_NS (25 * PS_MS)
#define MOST_THREADS 16
/* A swapchain that has not presented for so long has left its thread's round. */
#define ROUND_NS (500 * PS_MS)

static bool has_feedback(const struct ps_swapchain *swapchain)
{
    return swapchain->source && swapchain->source->ops->await &&
           ps_display_stage(swapchain->track->stream.facts.stages) != PS_STAGE_NONE;
}

/* Returns false if the time ran out. */
static bool wait_until_done(struct ps_swapchain *swapchain, const struct ps_in_flight *present,
                            int64_t timeout_ns)
{
    if (ps_can_wait(&swapchain->setup, present->id_version))
        return ps_wait_for_present(swapchain, present->id_version, present->id, timeout_ns) !=
               VK_TIMEOUT;

    int64_t deadline_ns = ps_now() + timeout_ns;
    while (atomic_load(&swapchain->track->newest_report) < present->ticket &&
           !ps_track_find_report(swapchain->track, present->ticket)) {
        if (ps_now() >= deadline_ns)
            return false;
        if (!swapchain->source->ops->await(swapchain->source, deadline_ns))
            return false;
    }
    return true;
}

/* On Xwayland, a present is done when the compositor has taken it, a refresh or two too soon. */
static void wait_until_shown(struct ps_screen_wait *wait, const struct ps_swapchain *swapchain,
                             const struct ps_in_flight *present, struct ps_span allowed)
{
    struct ps_xwayland_clues *clues = ps_xwayland_clues_of(swapchain);
    if (!clues)
        return;
    enum ps_present_mode mode = ps_present_mode_of(swapchain->mode);
    ps_screen_wait_review(wait, ps_clues_why_queued(clues, true) != NULL);
    int64_t refresh_ns = present->has_target ? 0 : swapchain->refresh.duration_ns;
    int64_t deadline_ns = ps_screen_wait_deadline(wait, allowed.begin_ns, refresh_ns), now_ns;
    while ((now_ns = ps_now()) < ps_min(deadline_ns, allowed.end_ns) &&
           ps_clues_is_pending(clues, present->serial, mode, now_ns))
        ps_sleep_until(now_ns + PS_AWAIT_NAP_NS);
    ps_screen_wait_end(wait, deadline_ns, now_ns);
}

static const char *why_still_queued(const struct ps_limiter *limiter,
                                    const struct ps_swapchain *swapchain)
{
    struct ps_xwayland_clues *clues = ps_xwayland_clues_of(swapchain);
    bool is_on_xwayland = clues || swapchain->track->stream.facts.estimate == PS_ESTIMATE_XWAYLAND;
    return is_on_xwayland && limiter->count > SETTLING_PRESENTS
               ? ps_clues_why_queued(clues, limiter->screen_wait.rest_frames > 0)
               : NULL;
}

/* A hidden window's frames are discarded as newer ones come, which says nothing of the next. */
static bool is_shown_again(const struct ps_limiter *limiter, struct ps_swapchain *swapchain)
{
    return limiter->stuck.ticket
               ? atomic_load(&swapchain->track->newest_shown) >= limiter->stuck.ticket
               : wait_until_done(swapchain, &limiter->stuck, 0);
}

static bool has_target(const struct ps_present *present)
{
    return ps_has_driver_target(present) ||
           (present->app_timing && present->app_timing->targetTime) ||
           (present->app_google && present->app_google->desiredPresentTime);
}

void ps_limiter_count(struct ps_limiter *limiter, const struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    bool is_reported = present->ticket && !present->frame.untimed_reason && has_feedback(swapchain);
    if (present->result < 0)
        return;
    bool can_wait = ps_can_wait(&swapchain->setup, present->id_version);
    bool is_futile = !can_wait && !has_feedback(swapchain) && !ps_ran_out_of_memory();
    ps_swapchain_no_effect(swapchain, PS_SETTING_MAX_QUEUED,
                           is_futile ? FUTILE : why_still_queued(limiter, swapchain));
    if (is_futile)
        PS_WARN_ONCE("PRESENTSCOPE_MAX_QUEUED has no effect: " FUTILE);
    if (!is_reported && !can_wait)
        return;
    limiter->presents[limiter->count++ % PS_MAX_QUEUED_LIMIT] =
        (struct ps_in_flight){is_reported ? present->ticket : 0, present->id, present->id_version,
                              (uint32_t)present->frame.number + 1, has_target(present)};
    limiter->owes_wait = true;
}

void ps_limiter_wait(struct ps_limiter *limiter, struct ps_swapchain *swapchain, unsigned most,
                     int64_t longest_ns)
{
    PS_ASSERT(most >= 1 && most <= PS_MAX_QUEUED_LIMIT);
    bool is_owed = limiter->owes_wait && !swapchain->retired && limiter->count >= most;
    limiter->owes_wait = false;
    if (!is_owed)
        return;
    if (limiter->is_stuck)
        limiter->is_stuck = !is_shown_again(limiter, swapchain);
    if (limiter->is_stuck)
        return;

    limiter->stuck = limiter->presents[(limiter->count - most) % PS_MAX_QUEUED_LIMIT];
    /* A source may never answer for one frame, so it gets little more time than it usually takes.
     */
    if (limiter->usual_ns && !ps_can_wait(&swapchain->setup, limiter->stuck.id_version))
        longest_ns = ps_min(longest_ns, 2 * ps_max(limiter->usual_ns, LEAST_USUAL_NS));
    int64_t begin_ns = ps_now();
    limiter->is_stuck = !wait_until_done(swapchain, &limiter->stuck, longest_ns);
    if (!limiter->is_stuck)
        wait_until_shown(&limiter->screen_wait, swapchain, &limiter->stuck,
                         (struct ps_span){begin_ns, begin_ns + longest_ns});
    limiter->usual_ns = ps_max(ps_now() - begin_ns, limiter->usual_ns - limiter->usual_ns / 4);
}

bool ps_limiter_ends_round(uint32_t swapchain, int64_t now_ns)
{
    /* Thread-local storage is simpler, but in a loaded library it aborts when memory runs out. */
    static struct round {
        _Atomic pthread_t thread;
        _Atomic uint32_t newest;
        _Atomic int64_t presented_ns;
    } rounds[MOST_THREADS];
    static atomic_uint round_count;

    struct round *round = rounds;
    while (round < rounds + MOST_THREADS && !pthread_equal(round->thread, pthread_self()))
        round++;
    if (round == rounds + MOST_THREADS) {
        round = &rounds[atomic_fetch_add(&round_count, 1) % MOST_THREADS];
        round->thread = pthread_self();
        round->newest = 0;
    }
    if (swapchain < round->newest && now_ns - round->presented_ns < ROUND_NS)
        return false;
    round->newest = swapchain;
    round->presented_ns = now_ns;
    return true;
}
