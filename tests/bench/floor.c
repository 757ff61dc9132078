/* The least that any layer which times frames must do: read the clock around two calls. */
#include "shim.h"

static _Thread_local volatile int64_t times[4];

static VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *image)
{
    times[0] = shim_now();
    VkResult result =
        shim_next.AcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, image);
    times[1] = shim_now();
    return result;
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    times[2] = shim_now();
    VkResult result = shim_next.QueuePresentKHR(queue, info);
    times[3] = shim_now();
    return result;
}

const struct shim_hook shim_hooks[] = {
    SHIM_HOOK(AcquireNextImageKHR, acquire),
    SHIM_HOOK(QueuePresentKHR, present),
    {0},
};
