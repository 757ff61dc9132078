/* VK_KHR_present_wait, both versions. */
#include "display.h"

#define FAKE_SUCCESS_NS (100 * NS_PER_MS)

static VkResult wait_locked(struct swapchain *swapchain, uint64_t id, int64_t deadline)
{
    for (;;) {
        int64_t now = now_ns(), wake = engine_advance_locked(swapchain, now);
        VkResult state = swapchain_state_locked(swapchain);
        if (swapchain->completed_id >= id || (config.bench && state >= 0))
            return VK_SUCCESS;
        if (state < 0 || swapchain->retired)
            return state < 0 ? state : VK_ERROR_OUT_OF_DATE_KHR;
        if (deadline <= now)
            return config.timeout_is_lost ? VK_ERROR_DEVICE_LOST : VK_TIMEOUT;
        engine_wait_locked(swapchain->surface, deadline < wake ? deadline : wake);
    }
}

static VkResult wait1(VkDevice device, VkSwapchainKHR handle, uint64_t id, uint64_t timeout)
{
    struct swapchain *swapchain = swapchain_visit(handle);
    REQUIRE(swapchain->device->features.wait1, "06234: a wait without the presentWait feature");
    REQUIRE(!swapchain->retired, "04997: a wait on a retired swapchain");
    bool fakes = config.fake_wait && timeout > FAKE_SUCCESS_NS;
    pthread_mutex_lock(&swapchain->surface->lock);
    VkResult result = wait_locked(swapchain, id, deadline_after(fakes ? FAKE_SUCCESS_NS : timeout));
    pthread_mutex_unlock(&swapchain->surface->lock);
    swapchain_leave(swapchain);
    if (!fakes || result != VK_TIMEOUT)
        return result;
    truth_faked_wait();
    return VK_SUCCESS;
}

static bool was_presented(const struct swapchain *swapchain, uint64_t id)
{
    bool forgotten = swapchain->frames > COUNT(swapchain->recent_ids);
    for (size_t i = 0; i < COUNT(swapchain->recent_ids); i++) {
        if (swapchain->recent_ids[i] == id)
            return true;
        forgotten &= swapchain->recent_ids[i] == 0 || swapchain->recent_ids[i] > id;
    }
    return forgotten;
}

static VkResult wait2(VkDevice device, VkSwapchainKHR handle, const VkPresentWait2InfoKHR *info)
{
    struct swapchain *swapchain = swapchain_visit(handle);
    REQUIRE(swapchain->device->features.wait2, "10814: a wait without the presentWait2 feature");
    REQUIRE(swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR,
            "10816: a wait without the swapchain's flag");
    pthread_mutex_lock(&swapchain->surface->lock);
    REQUIRE(config.bench || was_presented(swapchain, info->presentId),
            "10817: no successful present had this id");
    VkResult result = wait_locked(swapchain, info->presentId, deadline_after(info->timeout));
    pthread_mutex_unlock(&swapchain->surface->lock);
    swapchain_leave(swapchain);
    return result;
}

const struct hook wait_hooks[] = {
    HOOK(WaitForPresentKHR, wait1, WAIT1),
    HOOK(WaitForPresent2KHR, wait2, WAIT2),
    {0},
};
