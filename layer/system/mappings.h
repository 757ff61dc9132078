/*
 * The kernel does not tell where a thread's page fault is. The file behind it is the one of which
 * more and more is in memory. The sampler's thread only.
 */
#ifndef PS_SYSTEM_MAPPINGS_H
#define PS_SYSTEM_MAPPINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PS_MOST_MAPPINGS 256

/* The larger mappings of files, at one instant. */
struct ps_mappings {
    size_t count;
    struct ps_mapping {
        uintptr_t begin, end;
        int64_t pages; /* in memory */
    } items[PS_MOST_MAPPINGS];
};

/* There are none if it would take too long to count them all. */
void ps_mappings_read(struct ps_mappings *mappings);

/* The path of the one that has had nearly all of the growth since then, and at least that much. */
bool ps_mappings_find_growth(const struct ps_mappings *mappings, int64_t least_pages, char *path,
                             size_t size);

#endif
