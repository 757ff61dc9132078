/*
 * The functions beneath us that the layer calls or hooks. Each list makes both its table's members
 * and the code that fills them, so a function that is not listed does not compile. Looking up all
 * of Vulkan's would add half a millisecond to the app's start.
 */
#ifndef PS_DRIVER_CALLS_H
#define PS_DRIVER_CALLS_H

#include <vulkan/vulkan_core.h>

// clang-format off
#define PS_INSTANCE_CALLS(X) \
    X(DestroyInstance) X(DestroySurfaceKHR) X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2KHR) \
    X(GetPhysicalDeviceFeatures2KHR) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceSurfaceCapabilities2KHR) X(GetPhysicalDeviceSurfacePresentModesKHR) \
    X(GetPhysicalDeviceSurfaceCapabilitiesKHR) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsKHR) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetPhysicalDeviceToolProperties) X(GetPhysicalDeviceToolPropertiesEXT)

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
    X(SetLatencyMarkerNV) X(AntiLagUpdateAMD) \
    X(WaitForFences) X(WaitSemaphores) X(WaitSemaphoresKHR) X(QueueWaitIdle) X(DeviceWaitIdle) \
    X(CreateGraphicsPipelines) X(CreateComputePipelines) X(CreateRayTracingPipelinesNV) \
    X(CreateRayTracingPipelinesKHR) X(CreateShaderModule) X(CreateShadersEXT)
// clang-format on

#define PS_DECLARE_CALL(name) PFN_vk##name name;
#define PS_LOAD_CALL(name) calls->name = (PFN_vk##name)next(handle, "vk" #name);

struct ps_instance_calls {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PS_INSTANCE_CALLS(PS_DECLARE_CALL)
};

struct ps_device_calls {
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    PS_DEVICE_CALLS(PS_DECLARE_CALL)
};

static inline void ps_load_instance_calls(struct ps_instance_calls *calls, VkInstance handle,
                                          PFN_vkGetInstanceProcAddr next)
{
    calls->GetInstanceProcAddr = next;
    PS_INSTANCE_CALLS(PS_LOAD_CALL)
}

static inline void ps_load_device_calls(struct ps_device_calls *calls, VkDevice handle,
                                        PFN_vkGetDeviceProcAddr next)
{
    calls->GetDeviceProcAddr = next;
    PS_DEVICE_CALLS(PS_LOAD_CALL)
}

#endif
