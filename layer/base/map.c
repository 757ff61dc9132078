#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>

PS_ASIDE void *ps_map_search(struct ps_map *map, uint64_t key)
{
    for (; map && key; map = atomic_load(&map->more)) {
        for (int i = 0; i < PS_MAP_SLOTS; i++) {
            if (atomic_load(&map->slots[i].key) == key)
                return atomic_load(&map->slots[i].value);
        }
    }
    return NULL;
}

bool ps_map_add(struct ps_map *map, uint64_t key, void *value)
{
    for (;; map = atomic_load(&map->more)) {
        for (int i = 0; i < PS_MAP_SLOTS; i++) {
            void *vacant = NULL;
            if (atomic_compare_exchange_strong(&map->slots[i].value, &vacant, value)) {
                atomic_store(&map->slots[i].key, key);
                return true;
            }
        }
        if (atomic_load(&map->more))
            continue;
        struct ps_map *none = NULL, *more = ps_alloc_lines(sizeof(*more));
        if (!more)
            return false;
        if (!atomic_compare_exchange_strong(&map->more, &none, more))
            free(more);
    }
}

void *ps_map_remove(struct ps_map *map, uint64_t key)
{
    for (; map && key; map = atomic_load(&map->more)) {
        for (int i = 0; i < PS_MAP_SLOTS; i++) {
            if (atomic_load(&map->slots[i].key) == key) {
                atomic_store(&map->slots[i].key, 0);
                return atomic_exchange(&map->slots[i].value, NULL);
            }
        }
    }
    return NULL;
}

void ps_map_finish(struct ps_map *map, void (*release)(void *value))
{
    for (struct ps_map *part = map, *next; part; part = next) {
        for (int i = 0; i < PS_MAP_SLOTS; i++) {
            void *value = atomic_load(&part->slots[i].value);
            if (value)
                release(value);
        }
        next = atomic_load(&part->more);
        if (part != map)
            free(part);
    }
}
