/* The loader's way in, and the choice of which calls to hook. */
#include "gpu/submit.h"
#include "hooks/device.h"
#include "hooks/device_plan.h"
#include "hooks/instance.h"
#include "hooks/mode.h"
#include "hooks/present.h"
#include "hooks/surface.h"
#include "hooks/swapchain.h"
#include "hooks/waits.h"
#include "input/marker_calls.h"
#include "sources/display_timing.h"
#include "sources/present_timing.h"
#include "stalls/ledger.h"

#include <presentscope/names.h>

enum condition {
    ALWAYS,
    IF_PRESENTING,
    IF_APP_TIMES,
    IF_APP_USES_DISPLAY_TIMING,
    IF_WAITS_MATTER,
    IF_TIMING_GPU,
};

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
    enum condition condition;
};

static PFN_vkVoidFunction VKAPI_CALL ps_GetInstanceProcAddr(VkInstance handle, const char *name);
static PFN_vkVoidFunction VKAPI_CALL ps_GetDeviceProcAddr(VkDevice handle, const char *name);

static VkResult list_tools(PFN_vkGetPhysicalDeviceToolProperties next, VkPhysicalDevice physical,
                           uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    if (tools && *count == 0)
        return VK_INCOMPLETE;
    uint32_t others = tools && next ? *count - 1 : 0;
    VkResult result = next ? next(physical, &others, tools ? tools + 1 : NULL) : VK_SUCCESS;
    *count = others + 1;
    if (tools) {
        *tools = (VkPhysicalDeviceToolProperties){
            .sType = tools->sType,
            .pNext = tools->pNext,
            .name = "presentscope",
            .version = PRESENTSCOPE_VERSION,
            .purposes = VK_TOOL_PURPOSE_PROFILING_BIT | VK_TOOL_PURPOSE_TRACING_BIT,
            .description = "Logs when each frame reached the screen",
            .layer = PS_LAYER_NAME,
        };
    }
    return result;
}

static VkResult VKAPI_CALL ps_GetPhysicalDeviceToolProperties(VkPhysicalDevice physical,
                                                              uint32_t *count,
                                                              VkPhysicalDeviceToolProperties *tools)
{
    return list_tools(ps_instance_of(physical)->vk.GetPhysicalDeviceToolProperties, physical, count,
                      tools);
}

static VkResult VKAPI_CALL ps_GetPhysicalDeviceToolPropertiesEXT(
    VkPhysicalDevice physical, uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    return list_tools(ps_instance_of(physical)->vk.GetPhysicalDeviceToolPropertiesEXT, physical,
                      count, tools);
}

#define HOOK(name, condition)                                                                      \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)ps_##name, condition                                       \
    }

static const struct hook instance_hooks[] = {
    HOOK(GetInstanceProcAddr, ALWAYS),
    HOOK(GetDeviceProcAddr, ALWAYS),
    HOOK(CreateInstance, ALWAYS),
    HOOK(DestroyInstance, ALWAYS),
    HOOK(CreateDevice, ALWAYS),
    HOOK(DestroySurfaceKHR, ALWAYS),
    HOOK(GetPhysicalDeviceToolProperties, ALWAYS),
    HOOK(GetPhysicalDeviceToolPropertiesEXT, ALWAYS),
    {0},
};

static const struct hook device_hooks[] = {
    HOOK(GetDeviceProcAddr, ALWAYS),
    HOOK(DestroyDevice, ALWAYS),
    HOOK(GetDeviceQueue, IF_PRESENTING),
    HOOK(GetDeviceQueue2, IF_PRESENTING),
    HOOK(CreateSwapchainKHR, IF_PRESENTING),
    HOOK(CreateSharedSwapchainsKHR, IF_PRESENTING),
    HOOK(DestroySwapchainKHR, IF_PRESENTING),
    HOOK(AcquireNextImageKHR, IF_PRESENTING),
    HOOK(AcquireNextImage2KHR, IF_PRESENTING),
    HOOK(QueuePresentKHR, IF_PRESENTING),
    HOOK(SetSwapchainPresentTimingQueueSizeEXT, IF_APP_TIMES),
    HOOK(GetPastPresentationTimingEXT, IF_APP_TIMES),
    HOOK(GetPastPresentationTimingGOOGLE, IF_APP_USES_DISPLAY_TIMING),
    HOOK(WaitForPresentKHR, IF_WAITS_MATTER),
    HOOK(WaitForPresent2KHR, IF_WAITS_MATTER),
    HOOK(QueueSubmit, IF_TIMING_GPU),
    HOOK(QueueSubmit2, IF_TIMING_GPU),
    HOOK(QueueSubmit2KHR, IF_TIMING_GPU),
    {0},
};

static const struct hook gate_hooks[] = {
    {"vkQueueSubmit2", (PFN_vkVoidFunction)ps_gated_QueueSubmit2, ALWAYS},
    {"vkWaitSemaphores", (PFN_vkVoidFunction)ps_gated_WaitSemaphores, ALWAYS},
    {0},
};

static bool holds(enum condition condition, const struct ps_device *device)
{
    switch (condition) {
    case IF_PRESENTING:
        return device->app.swapchain;
    case IF_APP_TIMES:
        return device->app.timing && device->runtime;
    case IF_APP_USES_DISPLAY_TIMING:
        return device->app.display_timing && device->runtime;
    case IF_WAITS_MATTER:
        return device->stalls || (device->runtime && ps_may_cap(ps_settings_of(device->runtime)));
    case IF_TIMING_GPU:
        return device->gpu != NULL;
    default:
        return true;
    }
}

/* Returns the table's empty last entry if there is none. */
static const struct hook *find_hook(const struct hook *hook, const char *name)
{
    while (hook->name && strcmp(hook->name, name) != 0)
        hook++;
    return hook;
}

static PFN_vkVoidFunction VKAPI_CALL ps_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    struct ps_device *device = ps_device_of(handle);
    PFN_vkVoidFunction marker = device ? ps_marker_hook(device, name) : NULL;
    if (marker)
        return marker;
    PFN_vkVoidFunction next = device ? device->vk.GetDeviceProcAddr(handle, name) : NULL;
    if (!next || (device->can.added && ps_is_added_function(&device->can, name)))
        return NULL;

    PFN_vkVoidFunction gated = device->gate ? find_hook(gate_hooks, name)->function : NULL;
    if (gated)
        return gated;
    const struct hook *hook = find_hook(device_hooks, name);
    if (hook->function && holds(hook->condition, device))
        return hook->function;
    PFN_vkVoidFunction timed = device->times_all_stalls ? ps_stall_hook(name) : NULL;
    return timed ? timed : next;
}

static PFN_vkVoidFunction VKAPI_CALL ps_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    PFN_vkVoidFunction hook = find_hook(instance_hooks, name)->function;
    if (hook)
        return hook;

    const struct ps_instance *instance = handle ? ps_instance_of(handle) : NULL;
    PFN_vkVoidFunction next = instance ? instance->vk.GetInstanceProcAddr(handle, name) : NULL;
    hook = strcmp(name, "vkGetPhysicalDeviceSurfaceCapabilities2KHR") == 0
               ? (PFN_vkVoidFunction)ps_GetPhysicalDeviceSurfaceCapabilities2KHR
               : ps_surface_hook(name);
    return next && hook ? hook : next;
}

__attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = ps_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = ps_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
