#include "base/memory.h"

#include "analysis/frame.h"
#include "base/say.h"

#include <linux/mman.h> /* glibc before 2.35 lacks MADV_POPULATE_WRITE */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void *alloc_units(size_t size, size_t unit)
{
    size = round_up(size, unit);
    void *memory = aligned_alloc(unit, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *ps_alloc_lines(size_t size)
{
    return alloc_units(size, PS_CACHE_LINE);
}

void *ps_alloc_pages(size_t size)
{
    return alloc_units(size, PS_SMALLEST_PAGE);
}

void *ps_take_room(char *bytes, size_t room_size, size_t *used, size_t size)
{
    size_t begin = *used, end = begin + round_up(size, PS_CACHE_LINE);
    PS_ASSERT(end <= room_size);
    if (end > room_size)
        return NULL;
    *used = end;
    return bytes + begin;
}

void *analysis_resize(void *array, size_t count, size_t size)
{
    return reallocarray(array, count, size);
}

void ps_prefault(void *memory, size_t size)
{
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    if (memory)
        madvise((char *)memory - into_page, size + into_page, MADV_POPULATE_WRITE);
}
