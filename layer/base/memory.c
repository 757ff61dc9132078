#include "base/memory.h"

#include "analysis/frame.h"

#include <linux/mman.h> /* glibc before 2.35 lacks MADV_POPULATE_WRITE */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *ps_alloc_lines(size_t size)
{
    size = (size + PS_CACHE_LINE - 1) / PS_CACHE_LINE * PS_CACHE_LINE;
    void *memory = aligned_alloc(PS_CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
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
