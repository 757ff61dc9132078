/*
 * Calls the driver as lsfg-vk 2.0 does, but draws nothing. Within the app's present it waits for
 * the GPU to finish the frame before, then acquires and presents each generated image, the first
 * with the app's structures, and then the app's image. STAND_IN_MULTIPLIER turns it on. One
 * swapchain at a time.
 */
#include "stand_in.h"

#include <stdlib.h>

static VkSemaphore acquired[8];
static VkFence finished;

static uint32_t multiplier(void)
{
    const char *text = getenv(stand_in.active_if);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 1;
}

static VkResult VKAPI_CALL create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                            const VkAllocationCallbacks *allocator,
                                            VkSwapchainKHR *swapchain)
{
    VkSwapchainCreateInfoKHR ours = *info;
    ours.minImageCount += multiplier();
    ours.presentMode = VK_PRESENT_MODE_FIFO_KHR;
    VkSemaphoreCreateInfo binary = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    for (uint32_t i = 0; i + 1 < multiplier() && !acquired[i]; i++)
        NEXT(CreateSemaphore)(device, &binary, NULL, &acquired[i]);
    VkFenceCreateInfo signalled = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL,
                                   VK_FENCE_CREATE_SIGNALED_BIT};
    if (!finished)
        NEXT(CreateFence)(device, &signalled, NULL, &finished);
    return NEXT(CreateSwapchainKHR)(device, &ours, allocator, swapchain);
}

static void VKAPI_CALL destroy_device(VkDevice device, const VkAllocationCallbacks *allocator)
{
    for (VkSemaphore *each = acquired; *each; *each++ = VK_NULL_HANDLE)
        NEXT(DestroySemaphore)(device, *each, NULL);
    NEXT(DestroyFence)(device, finished, NULL);
    finished = VK_NULL_HANDLE;
    NEXT(DestroyDevice)(device, allocator);
}

static VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR *info)
{
    NEXT(WaitForFences)(stand_in_device, 1, &finished, VK_TRUE, UINT64_MAX);
    NEXT(ResetFences)(stand_in_device, 1, &finished);
    NEXT(QueueSubmit)(queue, 0, NULL, finished);
    for (uint32_t i = 0; i + 1 < multiplier(); i++) {
        uint32_t image;
        VkResult result = NEXT(AcquireNextImageKHR)(stand_in_device, *info->pSwapchains, UINT64_MAX,
                                                    acquired[i], VK_NULL_HANDLE, &image);
        if (result < 0)
            return result;
        VkSemaphore waits[2] = {acquired[i]};
        VkPresentInfoKHR generated = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                      i ? NULL : info->pNext,
                                      1,
                                      waits,
                                      1,
                                      info->pSwapchains,
                                      &image};
        if (i == 0 && info->waitSemaphoreCount)
            waits[generated.waitSemaphoreCount++] = *info->pWaitSemaphores;
        result = NEXT(QueuePresentKHR)(queue, &generated);
        if (result < 0)
            return result;
    }
    return NEXT(QueuePresentKHR)(queue, &(VkPresentInfoKHR){VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                                            .swapchainCount = 1,
                                                            .pSwapchains = info->pSwapchains,
                                                            .pImageIndices = info->pImageIndices});
}

const struct stand_in stand_in = {
    .active_if = "STAND_IN_MULTIPLIER",
    .hooks = {HOOK(CreateSwapchainKHR, create_swapchain), HOOK(DestroyDevice, destroy_device),
              HOOK(QueuePresentKHR, present)},
};
