/* The loader's entry points, and what every hook needs. */
#include "display.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    _Atomic(void *) key;
    _Atomic(void *) object;
} objects[64];

static size_t slot_of(const void *dispatchable)
{
    void *key = *(void *const *)dispatchable;
    for (size_t i = 0; i < COUNT(objects); i++)
        if (atomic_load_explicit(&objects[i].key, memory_order_acquire) == key)
            return i;
    invalid_use("the instance or device does not exist");
}

void object_register(const void *dispatchable, void *object)
{
    for (size_t i = 0; i < COUNT(objects); i++) {
        void *empty = NULL;
        if (atomic_compare_exchange_strong(&objects[i].object, &empty, object)) {
            objects[i].key = *(void *const *)dispatchable;
            return;
        }
    }
    invalid_use("more than 64 instances and devices are not simulated");
}

void object_forget(const void *dispatchable)
{
    size_t slot = slot_of(dispatchable);
    objects[slot].key = NULL;
    objects[slot].object = NULL;
}

void *object_of(const void *dispatchable)
{
    return objects[slot_of(dispatchable)].object;
}

const void *chain_find(const void *structure, VkStructureType type)
{
    const VkBaseInStructure *node = ((const VkBaseInStructure *)structure)->pNext;
    while (node && node->sType != type)
        node = node->pNext;
    return node;
}

void chain_check(const void *structure)
{
    for (const VkBaseInStructure *node = structure; node; node = node->pNext)
        REQUIRE(node->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
                    !chain_find(node, node->sType),
                "sType-unique: a structure appears twice in a chain");
}

bool name_listed(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *out)
{
    if (!out || *count > total)
        *count = total;
    if (out)
        memcpy(out, items, *count * size);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

void invalid_use(const char *rule)
{
    fprintf(stderr, "simulated display: invalid use: %s\n", rule);
    abort();
}

static const struct hook *find_in(const struct hook *hooks, const char *name)
{
    for (; hooks->name; hooks++)
        if (strcmp(hooks->name, name) == 0)
            return hooks;
    return NULL;
}

static const struct hook *find_device_hook(const char *name)
{
    const struct hook *tables[] = {
        config.bench ? bench_hooks : NULL,
        config.gpu == GPU_SIMULATED ? gpu_hooks : NULL,
        device_hooks,
        queue_hooks,
        swapchain_hooks,
        present_hooks,
        result_hooks,
        wait_hooks,
        clock_hooks,
    };
    const struct hook *hook = NULL;
    for (size_t i = 0; i < COUNT(tables) && !hook; i++)
        hook = tables[i] ? find_in(tables[i], name) : NULL;
    return hook;
}

static PFN_vkVoidFunction get_device_proc_addr(VkDevice handle, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    const struct device *device = object_of(handle);
    const struct hook *hook = find_device_hook(name);
    if (hook && hook->extension != CORE)
        return device->enabled[hook->extension] ? hook->function : NULL;
    PFN_vkVoidFunction next = device->next_proc_addr(handle, name);
    return hook && next ? hook->function : next;
}

static PFN_vkVoidFunction get_physical_device_proc_addr(VkInstance handle, const char *name)
{
    const struct hook *hook = find_in(instance_hooks, name);
    if (hook && strncmp(name, "vkGetPhysicalDevice", strlen("vkGetPhysicalDevice")) == 0)
        return hook->function;
    const struct instance *instance = object_of(handle);
    return instance->next_physical_proc_addr ? instance->next_physical_proc_addr(handle, name)
                                             : NULL;
}

static PFN_vkVoidFunction get_instance_proc_addr(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_proc_addr;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    const struct hook *hook = find_in(instance_hooks, name);
    hook = hook ? hook : find_in(surface_hooks, name);
    hook = hook ? hook : find_device_hook(name);
    if (hook)
        return hook->function;
    const struct instance *instance = handle ? object_of(handle) : NULL;
    return instance ? instance->next_proc_addr(handle, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    config_load();
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = get_physical_device_proc_addr;
    return VK_SUCCESS;
}
