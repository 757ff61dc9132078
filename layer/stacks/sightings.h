/* Where the threads were seen around one slow frame, with their stacks in a tree. Plain values. */
#ifndef PS_STACKS_SIGHTINGS_H
#define PS_STACKS_SIGHTINGS_H

#include "stacks/unwind.h"

#include <presentscope/stacks.h>

#define PS_MOST_NODES 8192
#define PS_MOST_SIGHTINGS 8192

struct ps_node {
    uint32_t caller; /* as in struct ps_call */
    struct ps_place place;
    /* A caller stands for one call site. An innermost call has the offset of most of its time. */
    bool is_site;
    int64_t lead_ns;
};

struct ps_tree {
    size_t count;
    struct ps_node nodes[PS_MOST_NODES];
    uint16_t slots[2 * PS_MOST_NODES]; /* a hash table of indexes, counted from 1 */
};

void ps_tree_clear(struct ps_tree *tree);

/*
 * Returns the innermost call, or PS_STACK_CUT for an empty trace. A full tree gives the innermost
 * that it has.
 */
uint32_t ps_tree_add(struct ps_tree *tree, const struct ps_trace *trace, int64_t duration_ns);

enum ps_activity {
    PS_RAN_USUALLY, /* in an ordinary frame; its time of beginning is 0 */
    PS_RAN,
    PS_SLEPT,
    PS_SLEPT_ON_FUTEX,
};

struct ps_sighting {
    int64_t begin_ns, duration_ns;
    int tid;
    uint32_t call;
    enum ps_activity activity;
};

struct ps_sightings {
    struct ps_tree tree;
    size_t count;
    struct ps_sighting items[PS_MOST_SIGHTINGS];
};

/* When they run out of room, their times get coarser. */
void ps_sightings_add(struct ps_sightings *sightings, struct ps_sighting sighting);

/*
 * Joins what a thread did with one stack within each `grain_ns`, or without a break. They end up in
 * order of thread and time, the usual ones first, and never overlap.
 */
void ps_sightings_coarsen(struct ps_sightings *sightings, int64_t grain_ns);

#endif
