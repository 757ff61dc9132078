#include "hooks/instance.h"

#include "base/memory.h"
#include "base/say.h"
#include "driver/name_list.h"
#include "driver/surface.h"
#include "hooks/layer_settings.h"
#include "hooks/surface.h"

#include <vulkan/vk_layer.h>

/* The one structure that the loader means each layer to write to. */
static VkLayerInstanceCreateInfo *find_link(const VkInstanceCreateInfo *info)
{
    VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)info->pNext;
    while (link && (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
                    link->function != VK_LAYER_LINK_INFO))
        link = (VkLayerInstanceCreateInfo *)link->pNext;
    return link;
}

static bool create_with_queries(PFN_vkCreateInstance create, const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    struct ps_name_list extensions;
    if (!ps_names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                          VK_KHR_SURFACE_EXTENSION_NAME))
        return false;
    if (!ps_name_list_init(&extensions, info->ppEnabledExtensionNames,
                           info->enabledExtensionCount)) {
        ps_warn_out_of_memory();
        return false;
    }
    ps_name_list_add(&extensions, VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME);
    ps_name_list_add(&extensions, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);

    VkInstanceCreateInfo ours = *info;
    ours.enabledExtensionCount = extensions.count;
    ours.ppEnabledExtensionNames = extensions.names;
    VkResult result = create(&ours, allocator, handle);
    free(extensions.names);
    return result == VK_SUCCESS;
}

static void describe(struct ps_instance *instance, const VkApplicationInfo *app)
{
    if (app) {
        instance->api_version = app->apiVersion;
        ps_copy_utf8(instance->app_title, PS_NAME_SIZE, app->pApplicationName);
        ps_copy_utf8(instance->engine, PS_NAME_SIZE, app->pEngineName);
    }
}

VkResult VKAPI_CALL ps_CreateInstance(const VkInstanceCreateInfo *info,
                                      const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_link(info);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerInstanceLink *ours = link->u.pLayerInfo;
    PFN_vkGetInstanceProcAddr next = ours->pfnNextGetInstanceProcAddr;
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)next(NULL, "vkCreateInstance");

    struct ps_instance *instance = ps_alloc_lines(sizeof(*instance));
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    /* The loader overlooks this variable when the layer is asked for by name. */
    const char *disable = getenv("PRESENTSCOPE_DISABLE");
    instance->disabled = (disable && disable[0]) || !ps_configure_for_instance(info);

    link->u.pLayerInfo = ours->pNext;
    instance->can_query =
        !instance->disabled && create_with_queries(create, info, allocator, handle);
    link->u.pLayerInfo = ours->pNext;
    VkResult result = instance->can_query ? VK_SUCCESS : create(info, allocator, handle);

    if (result == VK_SUCCESS) {
        /* All are looked up now: asked later, old loaders answer with our own hooks. */
        instance->handle = *handle;
        ps_load_instance_calls(&instance->vk, *handle, next);
        ps_surface_load_functions(instance);
        instance->can_query &= instance->vk.GetPhysicalDeviceFeatures2KHR &&
                               instance->vk.GetPhysicalDeviceProperties2KHR &&
                               instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR;
        /* The loaders that know this function came after the fault was mended. */
        instance->queries_need_1_1 =
            !instance->vk.GetPhysicalDeviceToolProperties &&
            !ps_names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                              VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
        describe(instance, info->pApplicationInfo);
        if (!instance->disabled)
            ps_find_neighbours(&instance->neighbours, ours, *handle);
        instance->has_allocator = allocator != NULL;
        if (ps_map_add(&ps_instances, ps_dispatch_key(*handle), instance))
            return VK_SUCCESS;
        instance->vk.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free(instance);
    return result;
}

void VKAPI_CALL ps_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct ps_instance *instance =
        handle ? ps_map_remove(&ps_instances, ps_dispatch_key(handle)) : NULL;
    if (!instance)
        return;
    instance->vk.DestroyInstance(handle, allocator);
    ps_map_finish(&instance->surfaces, ps_surface_free);
    free(instance);
}
