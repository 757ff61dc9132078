/* Allocation. Any thread. */
#ifndef PS_BASE_MEMORY_H
#define PS_BASE_MEMORY_H

#include <stdalign.h>
#include <stddef.h>

#define PS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PS_CACHE_LINE 64
#define PS_SMALLEST_PAGE 4096

/* Zeroed memory that shares no cache line with anything else. Release it with free(). */
void *ps_alloc_lines(size_t size);

/* The same, from the start of a page. */
void *ps_alloc_pages(size_t size);

/*
 * Space inside a record, for what a present touches along with it: a further page costs far more
 * than a further cache line. What is taken is zeroed, and lasts as long as the record. One thread.
 */
#define PS_ROOM(size)                                                                              \
    struct {                                                                                       \
        alignas(PS_CACHE_LINE) char bytes[size];                                                   \
        size_t used;                                                                               \
    }
#define PS_TAKE_ROOM(room, size)                                                                   \
    ps_take_room((room).bytes, sizeof((room).bytes), &(room).used, size)

/* Returns NULL if the room is too small, which is a bug. */
void *ps_take_room(char *bytes, size_t room_size, size_t *used, size_t size);

/* Has the kernel back this memory now, where it can. It takes NULL, and changes no contents. */
void ps_prefault(void *memory, size_t size);

#endif
