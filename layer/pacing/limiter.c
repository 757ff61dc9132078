#include "pacing/limiter.h"

#include "base/config.h"
#include "base/time.h"
#include "sources/source.h"

static bool has_feedback(const struct ps_swapchain *swapchain)
{
    return swapchain->source && swapchain->source->ops->await &&
           ps_display_stage(swapchain->track->facts.stages) != PS_STAGE_NONE;
}

/* Returns false if the time ran out. */
static bool wait_until_shown(struct ps_swapchain *swapchain, const struct ps_in_flight *present,
                             int64_t timeout_ns)
{
    if (ps_can_wait(&swapchain->setup, present->id_version))
        return ps_wait_for_present(swapchain, present->id_version, present->id, timeout_ns) !=
               VK_TIMEOUT;

    int64_t deadline_ns = ps_now() + timeout_ns;
    while (atomic_load(&swapchain->track->newest_report) < present->ticket) {
        if (ps_now() >= deadline_ns)
            return false;
        swapchain->source->ops->await(swapchain->source, deadline_ns);
    }
    return true;
}

void ps_limiter_hold(struct ps_limiter *limiter, const struct ps_present *present,
                     int64_t longest_ns)
{
    struct ps_swapchain *swapchain = present->swapchain;
    uint64_t most = (uint64_t)ps_choice(PS_SETTING_MAX_QUEUED);
    bool reported = present->ticket && !present->frame.untimed_reason && has_feedback(swapchain);
    if (present->frame.result < 0 || swapchain->retired)
        return;
    if (!reported && !ps_can_wait(&swapchain->setup, present->id_version)) {
        if (!has_feedback(swapchain) && !ps_ran_out_of_memory())
            PS_WARN_ONCE("PRESENTSCOPE_MAX_QUEUED has no effect on presents that can be neither "
                         "waited for nor timed");
        return;
    }
    limiter->presents[limiter->count++ % PS_MAX_QUEUED_LIMIT] =
        (struct ps_in_flight){present->ticket, present->id, present->id_version};

    /* A hidden window costs one timeout. After it we only look whether results have come back. */
    if (limiter->stuck) {
        if (limiter->count - limiter->stuck >= PS_MAX_QUEUED_LIMIT)
            limiter->stuck = limiter->count - PS_MAX_QUEUED_LIMIT + 1;
        if (!wait_until_shown(swapchain,
                              &limiter->presents[(limiter->stuck - 1) % PS_MAX_QUEUED_LIMIT], 0))
            return;
        limiter->stuck = 0;
    }
    if (limiter->count >= most &&
        !wait_until_shown(swapchain,
                          &limiter->presents[(limiter->count - most) % PS_MAX_QUEUED_LIMIT],
                          longest_ns))
        limiter->stuck = limiter->count - most + 1;
}
