/*
 * The device functions that the layer calls or hooks. Only these are filled in a device's dispatch
 * table, since looking up all of Vulkan's would add half a millisecond to the app's start.
 */
#ifndef PS_DEVICE_CALLS_H
#define PS_DEVICE_CALLS_H

#include <vulkan/utility/vk_dispatch_table.h>

// clang-format off
#define PS_DEVICE_CALLS(X) \
    X(DestroyDevice) X(GetDeviceQueue) X(GetDeviceQueue2) \
    X(CreateSwapchainKHR) X(CreateSharedSwapchainsKHR) X(DestroySwapchainKHR) \
    X(GetSwapchainImagesKHR) X(AcquireNextImageKHR) X(AcquireNextImage2KHR) X(QueuePresentKHR) \
    X(SetSwapchainPresentTimingQueueSizeEXT) X(GetPastPresentationTimingEXT) \
    X(GetSwapchainTimingPropertiesEXT) X(GetSwapchainTimeDomainPropertiesEXT) \
    X(GetPastPresentationTimingGOOGLE) X(GetRefreshCycleDurationGOOGLE) X(WaitForPresentKHR) \
    X(WaitForPresent2KHR) X(GetCalibratedTimestampsKHR) X(GetCalibratedTimestampsEXT) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR) X(CreateCommandPool) X(DestroyCommandPool) \
    X(AllocateCommandBuffers) X(BeginCommandBuffer) X(CmdWriteTimestamp) X(EndCommandBuffer) \
    X(CreateQueryPool) X(DestroyQueryPool) X(ResetQueryPoolEXT) X(GetQueryPoolResults) \
    X(WaitForFences) X(WaitSemaphores) X(WaitSemaphoresKHR) X(QueueWaitIdle) X(DeviceWaitIdle) \
    X(CreateGraphicsPipelines) X(CreateComputePipelines) X(CreateRayTracingPipelinesNV) \
    X(CreateRayTracingPipelinesKHR) X(CreateShaderModule) X(CreateShadersEXT)
// clang-format on

static inline void ps_load_device_calls(VkuDeviceDispatchTable *table, VkDevice device,
                                        PFN_vkGetDeviceProcAddr next)
{
    table->GetDeviceProcAddr = next;
#define PS_LOAD(name) table->name = (PFN_vk##name)next(device, "vk" #name);
    PS_DEVICE_CALLS(PS_LOAD)
}

#endif
