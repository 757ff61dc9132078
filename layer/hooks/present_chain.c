#include "hooks/present_chain.h"

#include "base/hot.h"
#include "driver/words.h"
#include "sources/source.h"

/* What the app put in its chain, of the structures that concern us. */
struct app_chain {
    const VkPresentIdKHR *id1;
    const VkPresentId2KHR *id2;
    const VkPresentTimingsInfoEXT *timings;
    const VkPresentTimesInfoGOOGLE *googles;
    const VkSwapchainPresentModeInfoKHR *modes;
};

static struct app_chain scan(const VkPresentInfoKHR *info)
{
    struct app_chain app = {0};
    for (const VkBaseInStructure *node = info->pNext; node; node = node->pNext) {
        if (node->sType == VK_STRUCTURE_TYPE_PRESENT_ID_KHR)
            app.id1 = (const void *)node;
        else if (node->sType == VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR)
            app.id2 = (const void *)node;
        else if (node->sType == VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT)
            app.timings = (const void *)node;
        else if (node->sType == VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE)
            app.googles = (const void *)node;
        else if (node->sType == VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR)
            app.modes = (const void *)node;
    }
    return app;
}

static void read_modes(struct ps_present_call *call, const struct app_chain *app)
{
    bool changed = false;
    for (uint32_t i = 0; app->modes && i < call->info.swapchainCount; i++) {
        struct ps_swapchain *swapchain = call->presents[i].swapchain;
        call->modes[i] = app->modes->pPresentModes[i];
        if (swapchain && !swapchain->setup.mode_is_ours)
            swapchain->mode = call->modes[i];
        if (swapchain && swapchain->mode != call->modes[i]) {
            call->modes[i] = swapchain->mode;
            changed = true;
        }
    }
    VkSwapchainPresentModeInfoKHR *ours =
        changed
            ? ps_chain_force_edit(&call->chain, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR)
            : NULL;
    if (ours)
        ours->pPresentModes = call->modes;
}

static void read_app_ids(struct ps_present_call *call, const struct app_chain *app)
{
    for (uint32_t i = 0; i < call->info.swapchainCount; i++) {
        struct ps_present *present = &call->presents[i];
        uint64_t id1 = app->id1 && app->id1->pPresentIds ? app->id1->pPresentIds[i] : 0;
        uint64_t id2 = app->id2 && app->id2->pPresentIds ? app->id2->pPresentIds[i] : 0;
        call->ids[i] = id2;
        present->id = present->frame.app_id = id2 ? id2 : id1;
        present->id_version = id2 ? PS_ID_2 : id1 ? PS_ID_1 : PS_NO_ID;
    }
}

/* One structure covers every swapchain of a call, so all must take the same version. */
static void add_own_ids(struct ps_present_call *call, uint32_t count)
{
    const struct ps_swapchain *first = call->presents[0].swapchain;
    enum ps_id_version version = first ? first->own_ids : PS_NO_ID;
    for (uint32_t i = 1; i < count; i++) {
        if (!call->presents[i].swapchain || call->presents[i].swapchain->own_ids != version)
            version = PS_NO_ID;
    }

    call->own_ids = version;
    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        present->id = call->ids[i] = version ? present->frame.number + 1 : 0;
        present->id_version = version;
    }
}

/* Mesa crashes when a timed present has this structure without an array. */
static bool fill_empty_ids(struct ps_present_call *call, const struct app_chain *app)
{
    if (!app->id2 || app->id2->pPresentIds)
        return true;
    VkPresentId2KHR *ours = ps_chain_edit(&call->chain, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR);
    if (ours)
        ours->pPresentIds = call->ids;
    return ours != NULL;
}

/* Targets are invalid outside the FIFO modes, which the app does not know that it has left. */
static bool has_invalid_target(const struct ps_present *present)
{
    const struct ps_swapchain *swapchain = present->swapchain;
    return swapchain && swapchain->setup.mode_is_ours && !ps_mode_takes_targets(swapchain->mode) &&
           present->app_timing && present->app_timing->targetTime;
}

static void read_timings(struct ps_present_call *call, uint32_t count, const struct app_chain *app)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT;
    const VkPresentTimingInfoEXT *app_timings = app->timings ? app->timings->pTimingInfos : NULL;
    uint32_t users = 0;
    bool must_edit = false;
    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        present->app_timing = app_timings ? &app_timings[i] : NULL;
        users += ps_source_as(present->swapchain, PS_SOURCE_PRESENT_TIMING) != NULL;
        must_edit |= app_timings && has_invalid_target(present);
    }

    /* Without the app's word for it, the other swapchains may not be able to take the structure. */
    if (!must_edit && users < (app_timings ? 1 : count))
        return;
    bool has_ids = fill_empty_ids(call, app);
    if (!must_edit && !has_ids)
        return;
    if (app->timings) {
        VkPresentTimingsInfoEXT *ours =
            must_edit ? ps_chain_force_edit(&call->chain, type) : ps_chain_edit(&call->chain, type);
        if (!ours)
            return;
        call->timings_node = ours;
    }

    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        present->timing = &call->timings[i];
        *present->timing =
            app_timings
                ? app_timings[i]
                : (VkPresentTimingInfoEXT){.sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT};
        if (app_timings && has_invalid_target(present)) {
            present->timing->targetTime = 0;
            present->timing->flags = 0;
            present->edited = true;
        }
    }
}

static void read_googles(struct ps_present_call *call, uint32_t count, const struct app_chain *app)
{
    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        call->googles[i] = (VkPresentTimeGOOGLE){0};
        if (app->googles && app->googles->pTimes)
            present->app_google = &app->googles->pTimes[i];
        if (ps_source_as(present->swapchain, PS_SOURCE_DISPLAY_TIMING) &&
            !present->swapchain->setup.device->app.display_timing)
            present->google = &call->googles[i];
    }
}

PS_BESIDE static void read_chain(struct ps_present_call *call, const VkPresentInfoKHR *app_info)
{
    uint32_t count = call->info.swapchainCount;
    struct app_chain app = scan(app_info);
    read_modes(call, &app);
    if (app.id1 || app.id2)
        read_app_ids(call, &app);
    read_timings(call, count, &app);
    read_googles(call, count, &app);
    if (!app.id1 && !app.id2)
        add_own_ids(call, count);
}

/* Of the same steps, the compiler leaves little when it knows that the chain is empty. */
static PS_INLINE void read_no_chain(struct ps_present_call *call, uint32_t count)
{
    const struct app_chain none = {0};
    read_timings(call, count, &none);
    read_googles(call, count, &none);
    add_own_ids(call, count);
}

void ps_present_call_read(struct ps_present_call *call, uint32_t count,
                          const VkPresentInfoKHR *app_info)
{
    call->chain = ps_chain_begin(&call->info, call->storage, sizeof(call->storage));
    call->timings_node = NULL;
    call->own_ids = PS_NO_ID;
    if (app_info->pNext)
        read_chain(call, app_info);
    else
        read_no_chain(call, count);
}

void ps_present_call_link(struct ps_present_call *call, uint32_t count)
{
    bool timed = false, timed_by_google = false;
    for (uint32_t i = 0; i < count; i++) {
        timed |= call->presents[i].edited && call->presents[i].timing;
        timed_by_google |= call->presents[i].edited && call->presents[i].google;
    }

    if (call->own_ids == PS_ID_2) {
        call->own.id2 =
            (VkPresentId2KHR){VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, NULL, count, call->ids};
        ps_chain_link(&call->info, &call->own.id2);
    } else if (call->own_ids == PS_ID_1) {
        call->own.id1 = (VkPresentIdKHR){VK_STRUCTURE_TYPE_PRESENT_ID_KHR, NULL, count, call->ids};
        ps_chain_link(&call->info, &call->own.id1);
    }
    if (timed && call->timings_node) {
        call->timings_node->pTimingInfos = call->timings;
    } else if (timed) {
        call->own.timings = (VkPresentTimingsInfoEXT){VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT,
                                                      NULL, count, call->timings};
        ps_chain_link(&call->info, &call->own.timings);
    }
    if (timed_by_google) {
        call->own.googles = (VkPresentTimesInfoGOOGLE){VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE,
                                                       NULL, count, call->googles};
        ps_chain_link(&call->info, &call->own.googles);
    }
}

PS_ASIDE VkResult ps_present_again(const struct ps_present_call *call, uint32_t index)
{
    struct ps_present *present = &call->presents[index];
    const struct ps_device *device = present->swapchain->setup.device;
    const VkSwapchainPresentFenceInfoKHR *fences =
        ps_chain_find(&call->info, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_KHR);
    VkPresentInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .swapchainCount = 1,
        .pSwapchains = &call->info.pSwapchains[index],
        .pImageIndices = &call->info.pImageIndices[index],
    };
    VkSwapchainPresentModeInfoKHR mode = {VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR, NULL,
                                          1, &present->swapchain->mode};
    VkSwapchainPresentFenceInfoKHR fence = {VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_KHR,
                                            NULL, 1, fences ? &fences->pFences[index] : NULL};
    VkPresentIdKHR id1 = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, NULL, 1, &present->id};
    VkPresentId2KHR id2 = {VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, NULL, 1, &present->id};

    if (ps_chain_find(&call->info, mode.sType))
        ps_chain_link(&info, &mode);
    bool are_used_up = device->quirks.refused_present_uses_fence_and_id;
    if (fences && !are_used_up)
        ps_chain_link(&info, &fence);
    if (present->frame.app_id && !are_used_up)
        ps_chain_link(&info, present->id_version == PS_ID_2 ? (void *)&id2 : (void *)&id1);
    else
        present->id_version = PS_NO_ID;
    return device->vk.QueuePresentKHR(present->queue, &info);
}
