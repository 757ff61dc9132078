#include "driver/chain.h"

#include "base/hot.h"

#include <vulkan/vk_layer.h>

#include <string.h>

static size_t size_of(VkStructureType type)
{
    switch (type) {
#include "driver/struct_sizes.inc"
    case VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO:
        return sizeof(VkLayerDeviceCreateInfo);
    default:
        return 0;
    }
}

static VkBaseOutStructure *take(struct ps_chain *chain, size_t size)
{
    size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    if (size == 0 || size > (size_t)(chain->end - chain->unused))
        return NULL;
    chain->unused += size;
    return (void *)(chain->unused - size);
}

static bool is_ours(const struct ps_chain *chain, const void *node)
{
    return (uintptr_t)node >= (uintptr_t)chain->start && (uintptr_t)node < (uintptr_t)chain->end;
}

const void *ps_chain_find(const void *root, VkStructureType type)
{
    const VkBaseInStructure *node = ((const VkBaseInStructure *)root)->pNext;
    while (node && node->sType != type)
        node = node->pNext;
    return node;
}

void *ps_chain_add(struct ps_chain *chain, VkStructureType type)
{
    size_t size = size_of(type);
    VkBaseOutStructure *node = take(chain, size);
    if (node) {
        memset(node, 0, size);
        node->sType = type;
        ps_chain_link(chain->root, node);
    }
    return node;
}

PS_ASIDE static void *edit(struct ps_chain *chain, VkStructureType type, bool drop_unknown)
{
    if (!ps_chain_find(chain->root, type))
        return ps_chain_add(chain, type);

    VkBaseOutStructure *last = chain->root;
    while (last->sType != type) {
        VkBaseOutStructure *node = last->pNext;
        if (is_ours(chain, node)) {
            last = node;
            continue;
        }
        size_t size = size_of(node->sType);
        VkBaseOutStructure *copy = take(chain, size);
        if (copy) {
            last->pNext = memcpy(copy, node, size);
            last = copy;
        } else if (drop_unknown && size == 0) {
            last->pNext = node->pNext;
        } else {
            return NULL;
        }
    }
    return last;
}

void *ps_chain_edit(struct ps_chain *chain, VkStructureType type)
{
    return edit(chain, type, false);
}

void *ps_chain_force_edit(struct ps_chain *chain, VkStructureType type)
{
    return edit(chain, type, true);
}
