/*
 * Reads pNext chains, and edits them without writing to the app's memory, which may be read-only.
 *
 * An edit starts from the caller's own copy of the root structure. A new structure goes right after
 * the root. To change one of the app's, it and all before it are copied; the rest stays shared:
 *
 *     app:   root  -> A  -> B  -> C
 *     ours:  root' -> new -> A' -> B' -> C      (B edited)
 *
 * That fails if A is newer than our headers, since its size is unknown. A chain and its storage
 * live on the caller's stack.
 */
#ifndef PS_DRIVER_CHAIN_H
#define PS_DRIVER_CHAIN_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stddef.h>

/* VK_KHR_extended_flags is newer than our oldest headers. Its usages replace those of the root. */
#define PS_IMAGE_USAGE_2 ((VkStructureType)1000668002)
#define PS_VIEW_USAGE_2 ((VkStructureType)1000668003)

struct ps_usage_2 {
    VkBaseInStructure base;
    uint64_t usage;
};

struct ps_chain {
    VkBaseOutStructure *root;
    char *start, *unused, *end;
};

static inline struct ps_chain ps_chain_begin(void *root, uint64_t *storage, size_t bytes)
{
    return (struct ps_chain){root, (char *)storage, (char *)storage, (char *)storage + bytes};
}

/* Searches the structures that follow `root`. */
const void *ps_chain_find(const void *root, VkStructureType type);

/* Returns a new zeroed structure, or NULL when the storage is full. */
void *ps_chain_add(struct ps_chain *chain, VkStructureType type);

/* Returns a writable structure of this type, new if there was none, or NULL if that cannot be. */
void *ps_chain_edit(struct ps_chain *chain, VkStructureType type);

/*
 * As ps_chain_edit, but leaves out the unknown structures that are in the way. Only for calls that
 * would be invalid without the edit.
 */
void *ps_chain_force_edit(struct ps_chain *chain, VkStructureType type);

/* Links a structure that the caller owns right after `root`. No edit may follow. */
static inline void ps_chain_link(void *root, void *structure)
{
    VkBaseOutStructure *first = root, *node = structure;
    node->pNext = first->pNext;
    first->pNext = node;
}

#endif
