#include "hooks/waits.h"

#include "gpu/submit.h"
#include "pacing/gate.h"
#include "pacing/pacer.h"
#include "stalls/ledger.h"

static void after_wait(struct ps_device *device, VkSwapchainKHR handle, uint64_t id,
                       int64_t begin_ns, uint64_t timeout_ns, VkResult result)
{
    if (device->stalls)
        ps_stalls_record(device->stalls, PS_STALL_PRESENT_WAIT, begin_ns);
    struct ps_swapchain *swapchain = ps_swapchain_of(device, handle);
    if (swapchain && result == VK_SUCCESS)
        ps_deadlines_hold(&swapchain->pacer->present_waits, (struct ps_point){(uint64_t)handle, id},
                          begin_ns, timeout_ns);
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

VkResult VKAPI_CALL ps_gated_QueueSubmit2(VkQueue queue, uint32_t count,
                                          const VkSubmitInfo2 *batches, VkFence fence)
{
    struct ps_device *device = ps_device_of(queue);
    ps_gate_submit(device, queue, count, batches);
    return (device->gpu ? ps_QueueSubmit2 : device->vk.QueueSubmit2)(queue, count, batches, fence);
}

VkResult VKAPI_CALL ps_gated_WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                            uint64_t timeout)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.WaitSemaphores(device, info, timeout);
    if (record->times_all_stalls)
        ps_stalls_record(record->stalls, PS_STALL_SYNC, begin_ns);
    if (result == VK_SUCCESS)
        ps_gate_hold(record->gate, info, begin_ns, timeout);
    return result;
}
