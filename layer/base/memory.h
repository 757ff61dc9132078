/* Allocation. Any thread. */
#ifndef PS_BASE_MEMORY_H
#define PS_BASE_MEMORY_H

#include <stdatomic.h>
#include <stddef.h>

#define PS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PS_CACHE_LINE 64

/* Zeroed memory that shares no cache line with anything else. Release it with free(). */
void *ps_alloc_lines(size_t size);

/* Has the kernel back this memory now, where it can. It takes NULL, and changes no contents. */
void ps_prefault(void *memory, size_t size);

/*
 * One statically allocated object of a kind. Without its record of an instance or a device a layer
 * cannot even forward calls, so a failed allocation falls back on this.
 */
struct ps_spare {
    void *object;
    size_t size;
    atomic_bool taken;
};

void *ps_spare_alloc(struct ps_spare *spare);
void ps_spare_free(struct ps_spare *spare, void *object);

#endif
