#include "driver/swapchain.h"

bool ps_can_wait(const struct ps_swapchain_setup *setup, enum ps_id_version version)
{
    if (version == PS_ID_2)
        return setup->offer.wait2 && setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR;
    return version == PS_ID_1 && setup->device->can.wait1;
}

VkResult ps_wait_for_present(const struct ps_swapchain *swapchain, enum ps_id_version version,
                             uint64_t id, int64_t timeout_ns)
{
    const struct ps_device *device = swapchain->setup.device;
    const VkPresentWait2InfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR, NULL, id,
                                        (uint64_t)timeout_ns};
    int64_t begin_ns = ps_now();
    VkResult result =
        version == PS_ID_1
            ? device->vk.WaitForPresentKHR(device->handle, swapchain->handle, id, info.timeout)
            : device->vk.WaitForPresent2KHR(device->handle, swapchain->handle, &info);

    bool timed_out = result == VK_ERROR_DEVICE_LOST && device->quirks.wait_timeout_is_device_lost &&
                     ps_now() - begin_ns >= timeout_ns;
    return timed_out ? VK_TIMEOUT : result;
}

void ps_swapchain_set_refresh(struct ps_swapchain *swapchain, struct ps_refresh refresh)
{
    /* Arm's layer says 1 ns where nothing limits the rate. No display is near these bounds. */
    if (refresh.duration_ns &&
        (refresh.duration_ns < 100 * PS_US || refresh.duration_ns > PS_SECOND))
        refresh = (struct ps_refresh){0};
    if (refresh.duration_ns == swapchain->refresh.duration_ns &&
        refresh.mode == swapchain->refresh.mode)
        return;
    struct ps_event event = {.kind = PS_EVENT_REFRESH, .refresh = refresh};
    if (ps_track_push_change(swapchain->track, &event))
        swapchain->refresh = refresh;
    /* Outside a capture nothing else would wake it before changes had filled the ring. */
    ps_worker_nudge(&swapchain->setup.device->runtime->worker);
}

void ps_swapchain_no_effect(struct ps_swapchain *swapchain, enum ps_setting_id setting,
                            const char *reason)
{
    if (reason == swapchain->no_effect[setting])
        return;
    struct ps_event event = {.kind = PS_EVENT_NO_EFFECT, .no_effect = {setting, reason}};
    if (ps_track_push_change(swapchain->track, &event))
        swapchain->no_effect[setting] = reason;
}
