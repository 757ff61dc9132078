#include "hooks/waits.h"

#include "pacing/pacer.h"
#include "stalls/ledger.h"

static void after_wait(struct ps_device *device, VkSwapchainKHR handle, uint64_t id,
                       int64_t begin_ns, uint64_t timeout_ns, VkResult result)
{
    if (device->stalls)
        ps_stalls_record(device->stalls, PS_STALL_PRESENT_WAIT, begin_ns);
    struct ps_swapchain *swapchain = ps_swapchain_of(device, handle);
    if (swapchain && result == VK_SUCCESS)
        ps_pacer_hold_wait(swapchain->pacer, id, begin_ns, timeout_ns);
}

VkResult VKAPI_CALL ps_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                         uint64_t timeout)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.WaitForPresentKHR(device, swapchain, id, timeout);
    after_wait(record, swapchain, id, begin_ns, timeout, result);
    return result;
}

VkResult VKAPI_CALL ps_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkPresentWait2InfoKHR *info)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.WaitForPresent2KHR(device, swapchain, info);
    after_wait(record, swapchain, info->presentId, begin_ns, info->timeout, result);
    return result;
}
