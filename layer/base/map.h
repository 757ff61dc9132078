/*
 * A small map from a Vulkan handle to our record of it. Any thread may use it, and none ever waits:
 * Vulkan's own rules keep a handle from being used while it is created or destroyed. A zeroed map
 * is empty. The values belong to the caller.
 */
#ifndef PS_BASE_MAP_H
#define PS_BASE_MAP_H

#include "base/hot.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PS_MAP_SLOTS 16

struct ps_map {
    struct {
        _Atomic uint64_t key;
        _Atomic(void *) value;
    } slots[PS_MAP_SLOTS];
    _Atomic(struct ps_map *) more;
};

void *ps_map_search(struct ps_map *map, uint64_t key);

/* Returns NULL if the key is not there. Most maps hold one, which is found without a call. */
static inline void *ps_map_find(struct ps_map *map, uint64_t key)
{
    if (PS_RARELY(!key || atomic_load(&map->slots[0].key) != key))
        return ps_map_search(map, key);
    return atomic_load(&map->slots[0].value);
}

/* Returns false when out of memory. */
bool ps_map_add(struct ps_map *map, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *ps_map_remove(struct ps_map *map, uint64_t key);

/* Calls `release` on each value left. No other thread may be using the map. */
void ps_map_finish(struct ps_map *map, void (*release)(void *value));

#endif
