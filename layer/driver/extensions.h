/*
 * The device extensions that the layer knows, and the functions beneath us that it calls or hooks.
 * The lists make both the structures' members and the code that fills them, so a function that is
 * not listed does not compile. Looking up all of Vulkan's would add half a millisecond to a start.
 */
#ifndef PS_DRIVER_EXTENSIONS_H
#define PS_DRIVER_EXTENSIONS_H

#include <presentscope/markers.h>
#include <vulkan/vulkan_core.h>

#include <stdbool.h>

#define PS_FEATURES(type) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type

// clang-format off
/* A row has our word, the name, the structure whose first member enables it, and the functions. */
#define PS_EXTENSIONS(ROW, X) \
    ROW(swapchain, VK_KHR_SWAPCHAIN_EXTENSION_NAME, 0, \
        X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) \
        X(AcquireNextImageKHR) X(AcquireNextImage2KHR) X(QueuePresentKHR)) \
    ROW(timing, VK_EXT_PRESENT_TIMING_EXTENSION_NAME, PS_FEATURES(PRESENT_TIMING_FEATURES_EXT), \
        X(SetSwapchainPresentTimingQueueSizeEXT) X(GetPastPresentationTimingEXT) \
        X(GetSwapchainTimingPropertiesEXT) X(GetSwapchainTimeDomainPropertiesEXT)) \
    ROW(display_timing, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME, 0, \
        X(GetPastPresentationTimingGOOGLE) X(GetRefreshCycleDurationGOOGLE)) \
    ROW(id1, VK_KHR_PRESENT_ID_EXTENSION_NAME, PS_FEATURES(PRESENT_ID_FEATURES_KHR), ) \
    ROW(id2, VK_KHR_PRESENT_ID_2_EXTENSION_NAME, PS_FEATURES(PRESENT_ID_2_FEATURES_KHR), ) \
    ROW(wait1, VK_KHR_PRESENT_WAIT_EXTENSION_NAME, PS_FEATURES(PRESENT_WAIT_FEATURES_KHR), \
        X(WaitForPresentKHR)) \
    ROW(wait2, VK_KHR_PRESENT_WAIT_2_EXTENSION_NAME, PS_FEATURES(PRESENT_WAIT_2_FEATURES_KHR), \
        X(WaitForPresent2KHR)) \
    ROW(calibrate_khr, VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, 0, \
        X(GetCalibratedTimestampsKHR)) \
    ROW(calibrate_ext, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, 0, \
        X(GetCalibratedTimestampsEXT)) \
    ROW(reset_queries, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, \
        PS_FEATURES(HOST_QUERY_RESET_FEATURES), X(ResetQueryPoolEXT)) \
    ROW(name_driver, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, 0, ) \
    ROW(name_bus, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 0, )

#define PS_CALLS_OF_ROW(word, name, features, calls) calls

/* Beside those: the core's functions, those of extensions that we never add, and our own. */
#define PS_DEVICE_CALLS(X) \
    PS_EXTENSIONS(PS_CALLS_OF_ROW, X) \
    X(DestroyDevice) X(GetDeviceQueue) X(GetDeviceQueue2) X(CreateSharedSwapchainsKHR) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR) X(QueueWaitIdle) X(DeviceWaitIdle) \
    X(CreateCommandPool) X(ResetCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdWriteTimestamp) X(CmdPipelineBarrier) \
    X(CmdCopyImageToBuffer) X(CmdCopyBufferToImage) \
    X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) \
    X(CreateImage) X(DestroyImage) X(CreateImageView) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) \
    X(CreateSemaphore) X(DestroySemaphore) X(WaitSemaphores) X(WaitSemaphoresKHR) \
    X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences) \
    X(CreateGraphicsPipelines) X(CreateComputePipelines) X(CreateRayTracingPipelinesNV) \
    X(CreateRayTracingPipelinesKHR) X(CreateShaderModule) X(CreateShadersEXT) \
    X(DestroyShaderEXT) X(SetDebugUtilsObjectNameEXT) X(DebugMarkerSetObjectNameEXT) \
    X(DestroyShaderModule) X(DestroyPipeline) X(CreatePipelineLayout) X(DestroyPipelineLayout) \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) \
    X(DestroyDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets) \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) \
    X(SetLatencyMarkerNV) X(SetLatencySleepModeNV) X(AntiLagUpdateAMD) \
    X(SetMarkerPRESENTSCOPE) X(MarkPRESENTSCOPE)

#define PS_INSTANCE_CALLS(X) \
    X(DestroyInstance) X(DestroySurfaceKHR) X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2KHR) \
    X(GetPhysicalDeviceFeatures2KHR) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceSurfaceCapabilities2KHR) X(GetPhysicalDeviceSurfacePresentModesKHR) \
    X(GetPhysicalDeviceSurfaceCapabilitiesKHR) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsKHR) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetPhysicalDeviceToolProperties) X(GetPhysicalDeviceToolPropertiesEXT) \
    X(SetDebugUtilsObjectNameEXT)
// clang-format on

typedef presentscope_marker_function PFN_vkSetMarkerPRESENTSCOPE;
typedef presentscope_mark_function PFN_vkMarkPRESENTSCOPE;

#define PS_DECLARE_EXTENSION(word, ...) bool word;
#define PS_DECLARE_CALL(name) PFN_vk##name name;
#define PS_LOAD_CALL(name) calls->name = (PFN_vk##name)next(handle, "vk" #name);

/* A set of the table's rows. */
struct ps_extensions {
    PS_EXTENSIONS(PS_DECLARE_EXTENSION, PS_DECLARE_CALL)
};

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
