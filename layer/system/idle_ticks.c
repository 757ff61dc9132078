#include "system/idle_ticks.h"

#include "core/visibility.h"
#include "system/close_ups.h"

#define LEAST_SPACING_NS (15 * PS_MS) /* between looks */

/* A game may sleep or spin while it is hidden, but one that has deadlocked has hung. */
static bool follow_hiding(struct ps_sampler *sampler)
{
    int64_t since_ns = ps_hidden_since(sampler->now.time_ns);
    if (since_ns && sampler->now.presents == sampler->last_tick.presents &&
        ps_waits_for_mutex(sampler->presenter_tid))
        since_ns = 0;
    ps_idling_hidden(&sampler->idling, since_ns, sampler->now.time_ns);
    return since_ns != 0;
}

static void look(struct ps_sampler *sampler, int64_t present_ns)
{
    int64_t now_ns = sampler->now.time_ns;
    /* It may have been due to wake while the process stood still. */
    if (sampler->now.frozen_ns - sampler->last_tick.frozen_ns > LEAST_SPACING_NS) {
        ps_idling_interrupt(&sampler->idling, now_ns);
        return;
    }
    if (now_ns - sampler->idling.looked_ns < LEAST_SPACING_NS ||
        !ps_idling_wants_look(now_ns - present_ns, sampler->usual_ns))
        return;
    enum ps_repose repose = ps_repose_of(&sampler->sleepers, sampler->presenter_tid);
    ps_idling_look(&sampler->idling, (struct ps_look){now_ns, present_ns, sampler->usual_ns, repose,
                                                      sampler->sleepers.cpu_ns});
    /* A look can wait for a lock of the kernel's, which is no standstill. */
    sampler->slept_from_ns = ps_now();
}

int64_t ps_time_awake(struct ps_sampler *sampler, int64_t present_ns)
{
    const struct ps_idling *idling = &sampler->idling;
    bool was_idle = ps_is_idle(idling);
    if (present_ns && !follow_hiding(sampler))
        look(sampler, present_ns);
    if (was_idle && !ps_is_idle(idling))
        ps_close_up_begin(sampler);
    return sampler->now.time_ns -
           ps_max(present_ns, idling->is_posted ? idling->seen_ns : idling->until_ns);
}

int64_t ps_frame_awake(struct ps_sampler *sampler, int64_t frame_ns, int64_t presented_ns)
{
    if (sampler->now.frozen_ns - sampler->last_tick.frozen_ns > LEAST_SPACING_NS &&
        !sampler->idling.spans_presents)
        ps_idling_interrupt(&sampler->idling, presented_ns);
    int64_t idle_ns = ps_idling_present(&sampler->idling, presented_ns);
    follow_hiding(sampler);
    return !idle_ns || frame_ns - idle_ns > (int64_t)PS_LONGEST_WAKING_NS ? frame_ns - idle_ns : 0;
}
