/* The loader's way in, and where it finds our hooks. */
#include "hooks/device.h"
#include "hooks/instance.h"
#include "hooks/mode.h"
#include "hooks/surface.h"
#include "stalls/pipelines.h"

#include <presentscope/names.h>

#include <string.h>

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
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

#define HOOK(name)                                                                                 \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)ps_##name                                                  \
    }

static const struct hook instance_hooks[] = {
    HOOK(GetInstanceProcAddr),
    HOOK(GetDeviceProcAddr),
    HOOK(CreateInstance),
    HOOK(DestroyInstance),
    HOOK(CreateDevice),
    HOOK(DestroySurfaceKHR),
    HOOK(GetPhysicalDeviceToolProperties),
    HOOK(GetPhysicalDeviceToolPropertiesEXT),
    {0},
};

/* These exist only where the function beneath does. */
static const struct hook extension_hooks[] = {
    HOOK(GetPhysicalDeviceSurfaceCapabilities2KHR),
    HOOK(SetDebugUtilsObjectNameEXT),
    {0},
};

/* Returns the table's empty last entry if there is none. */
static const struct hook *find_hook(const struct hook *hook, const char *name)
{
    while (hook->name && strcmp(hook->name, name) != 0)
        hook++;
    return hook;
}

static PFN_vkVoidFunction VKAPI_CALL ps_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    const struct ps_device *device = ps_device_of(handle);
    if (!device)
        return NULL;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)ps_GetDeviceProcAddr;
#define FIND(call)                                                                                 \
    if (device->hooked.call != device->vk.call && strcmp(name, "vk" #call) == 0)                   \
        return (PFN_vkVoidFunction)device->hooked.call;
    PS_DEVICE_CALLS(FIND)
    return device->vk.GetDeviceProcAddr(handle, name);
}

static PFN_vkVoidFunction VKAPI_CALL ps_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    PFN_vkVoidFunction hook = find_hook(instance_hooks, name)->function;
    if (hook)
        return hook;

    const struct ps_instance *instance = handle ? ps_instance_of(handle) : NULL;
    PFN_vkVoidFunction next = instance ? instance->vk.GetInstanceProcAddr(handle, name) : NULL;
    hook = find_hook(extension_hooks, name)->function;
    hook = hook ? hook : ps_surface_hook(name);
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
