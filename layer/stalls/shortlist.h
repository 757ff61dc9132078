/*
 * Chooses the compiles that are worth a line. A game may make 100,000, so only the longest of each
 * frame are held, and they are logged only if they can have delayed it. Holding them until the
 * present also lets the app give its debug names first. A zeroed shortlist is empty. Its owner
 * keeps other threads out.
 */
#ifndef PS_STALLS_SHORTLIST_H
#define PS_STALLS_SHORTLIST_H

#include <presentscope/compiles.h>
#include <stdint.h>

#define PS_SHORTLIST_SIZE 16

struct ps_candidate {
    struct ps_compile compile;
    uint64_t handle; /* 0 once the object is destroyed */
    bool is_pipeline;
};

struct ps_shortlist {
    size_t count;
    struct ps_candidate items[PS_SHORTLIST_SIZE];
    int64_t paid_until; /* the present from which the lines so far are a small part of the log */
};

/* When it is full, a thread with many gives way to one with few, and the short to the long. */
void ps_shortlist_add(struct ps_shortlist *list, const struct ps_candidate *candidate);

/* Returns NULL if the object is not on it. */
struct ps_candidate *ps_shortlist_find(struct ps_shortlist *list, uint64_t handle,
                                       bool is_pipeline);

/* Empties it at the present of that number, and returns how many of its first items to log. */
size_t ps_shortlist_close(struct ps_shortlist *list, int64_t present, bool was_slow);

#endif
