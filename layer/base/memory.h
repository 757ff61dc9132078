/* Allocation. Any thread. */
#ifndef PS_BASE_MEMORY_H
#define PS_BASE_MEMORY_H

#include <stddef.h>

#define PS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PS_CACHE_LINE 64

/* Zeroed memory that shares no cache line with anything else. Release it with free(). */
void *ps_alloc_lines(size_t size);

/* Has the kernel back this memory now, where it can. It takes NULL, and changes no contents. */
void ps_prefault(void *memory, size_t size);

#endif
