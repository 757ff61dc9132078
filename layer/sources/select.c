#include "sources/select.h"

#include "base/say.h"
#include "sources/linger.h"
#include "sources/x11.h"

#include <stdio.h>
#include <string.h>

static const struct ps_source_ops *const sources[] = {
    &ps_present_timing_source, &ps_wayland_source,      &ps_x11_source,
    &ps_display_timing_source, &ps_present_wait_source,
};

struct candidate {
    const struct ps_source_ops *ops;
    unsigned stages;
    const char *fault;
};

static const char *name_of(enum ps_source_kind kind)
{
    return ps_setting_table[PS_SETTING_SOURCE].choices[kind];
}

static struct candidate consider(const struct ps_source_ops *ops,
                                 const struct ps_swapchain_setup *setup)
{
    struct candidate candidate = {.ops = ops};
    int chosen = ps_choice(setup->settings, PS_SETTING_SOURCE);
    if ((chosen == PS_SOURCE_AUTO || chosen == (int)ops->kind) &&
        !setup->device->quirks.generates_beneath)
        candidate.fault = ops->offer(setup, &candidate.stages);
    if (candidate.fault)
        candidate.stages = 0;
    return candidate;
}

static bool reaches_display(struct candidate candidate)
{
    return ps_display_stage(candidate.stages) != PS_STAGE_NONE;
}

/*
 * An id of ours could end the app's waits early, or make its own ids invalid. VK_NV_low_latency2's
 * markers name presents by their ids too.
 */
static bool may_invent_ids(const struct ps_swapchain_setup *setup)
{
    const struct ps_device *device = setup->device;
    return !device->app.id1 && !device->app.id2 && !device->vk.SetLatencyMarkerNV;
}

VkSwapchainCreateFlagsKHR ps_source_flags(const struct ps_swapchain_setup *setup)
{
    ps_x11_prepare(setup);
    struct ps_swapchain_setup hoped = *setup;
    hoped.flags |= VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR;
    struct candidate timing = consider(&ps_present_timing_source, &hoped);
    bool waits = ps_may_limit(setup->settings) ||
                 (!reaches_display(timing) && consider(&ps_present_wait_source, &hoped).stages);
    bool has_id2 = setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR ||
                   (may_invent_ids(setup) && setup->offer.id2);

    VkSwapchainCreateFlagsKHR flags = 0;
    if (timing.stages)
        flags |= VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT;
    if (waits && has_id2 && setup->offer.wait2)
        flags |= VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR;
    if (flags && has_id2)
        flags |= VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR;
    return flags;
}

static enum ps_id_version choose_own_ids(const struct ps_swapchain *swapchain)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    bool waits = ps_may_limit(setup->settings) || ps_source_as(swapchain, PS_SOURCE_PRESENT_WAIT);
    if (!may_invent_ids(setup))
        return PS_NO_ID;
    if (waits && ps_can_wait(setup, PS_ID_2))
        return PS_ID_2;
    if (ps_source_as(swapchain, PS_SOURCE_PRESENT_TIMING) &&
        setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR)
        return PS_ID_2;
    return waits && ps_can_wait(setup, PS_ID_1) ? PS_ID_1 : PS_NO_ID;
}

/* What the source's times are, unless it knows better of a frame. */
static enum ps_estimate usual_estimate(const struct ps_swapchain_setup *setup, unsigned stages)
{
    enum ps_stage shown = ps_display_stage(stages);
    if (shown == PS_STAGE_WAIT_END)
        return PS_NO_ESTIMATE;
    if (shown == PS_STAGE_DEQUEUED)
        return ps_is_x11(setup->surface) ? PS_ESTIMATE_XWAYLAND : PS_NO_ESTIMATE;
    if (setup->device->quirks.is_under_gamescope)
        return PS_ESTIMATE_PREDICTION;
    if (!ps_is_x11(setup->surface) || !setup->device->quirks.x11_counts_serials)
        return PS_NO_ESTIMATE;
    return setup->surface->x11_survey.is_xwayland ? PS_ESTIMATE_XWAYLAND : PS_ESTIMATE_COPY;
}

static void try_to_start(struct ps_swapchain *swapchain, struct candidate *candidate)
{
    candidate->fault = candidate->ops->create(swapchain, &swapchain->source);
    if (candidate->fault) {
        candidate->stages = 0;
        return;
    }
    swapchain->source->ops = candidate->ops;
    swapchain->source->before_present = candidate->ops->before_present;
    swapchain->source->after_present = candidate->ops->after_present;
    swapchain->source->kind = candidate->ops->kind;
    swapchain->track->source_feed = (struct ps_source_feed){
        swapchain->source, candidate->ops->poll, candidate->ops->retire, ps_linger_at_exit};
    if (candidate->ops != &ps_x11_source)
        swapchain->track->stream.facts.estimate =
            usual_estimate(&swapchain->setup, candidate->stages);
    swapchain->track->reports_need_app = swapchain->source->reports_need_app;
    swapchain->track->stream.facts.stages = candidate->stages;
}

static void explain(struct ps_swapchain_facts *facts, const char *subject, const char *reason)
{
    size_t used = strlen(facts->reason);
    snprintf(facts->reason + used, sizeof(facts->reason) - used, "%s%s: %s", used ? "; " : "",
             subject, reason);
}

void ps_source_select(struct ps_swapchain *swapchain)
{
    struct ps_swapchain_facts *facts = &swapchain->track->stream.facts;
    struct candidate candidates[PS_COUNT(sources)];
    const size_t count = PS_COUNT(sources);

    for (size_t i = 0; i < count; i++) {
        candidates[i] = consider(sources[i], &swapchain->setup);
        if (!swapchain->source && reaches_display(candidates[i]))
            try_to_start(swapchain, &candidates[i]);
    }
    for (size_t i = 0; i < count && !swapchain->source; i++) {
        if (candidates[i].stages)
            try_to_start(swapchain, &candidates[i]);
    }
    ps_x11_settle(swapchain);
    swapchain->own_ids = choose_own_ids(swapchain);
    facts->source = name_of(swapchain->source ? swapchain->source->kind : PS_SOURCE_NONE);

    int chosen = ps_choice(swapchain->setup.settings, PS_SETTING_SOURCE);
    bool is_chosen = chosen != PS_SOURCE_AUTO;
    if (is_chosen)
        explain(facts, "chosen by PRESENTSCOPE_SOURCE", name_of(chosen));
    if (facts->generates_unseen)
        explain(facts, "lsfg-vk lies beneath presentscope's layer",
                "any source would time a generated image in place of the app's");
    for (size_t i = 0; i < count && !reaches_display(candidates[i]); i++) {
        if (candidates[i].fault || candidates[i].stages)
            explain(facts, name_of(sources[i]->kind),
                    candidates[i].fault ? candidates[i].fault
                                        : "the surface reports no display stage");
    }

    if (is_chosen && !swapchain->source && chosen != PS_SOURCE_NONE && !ps_ran_out_of_memory())
        PS_WARN_ONCE("no display times (%s)", facts->reason);
    ps_say(PS_INFO, "new swapchain, source %s%s%s", facts->source, facts->reason[0] ? "; " : "",
           facts->reason);
}

void ps_source_leave(struct ps_swapchain *swapchain, bool is_destroyed)
{
    if (is_destroyed)
        ps_linger_at_destruction(swapchain);
    ps_x11_leave(swapchain);
}
