#include "stacks/sightings.h"

#include "base/memory.h"
#include "base/time.h"

#include <stdlib.h>

#define LONGEST_BREAK_NS (500 * PS_US)

void ps_tree_clear(struct ps_tree *tree)
{
    tree->count = 0;
    memset(tree->slots, 0, sizeof(tree->slots));
}

static bool is_same(const struct ps_node *a, const struct ps_node *b)
{
    return a->caller == b->caller && a->is_site == b->is_site && a->place.code == b->place.code &&
           a->place.function == b->place.function &&
           (!a->is_site || a->place.offset == b->place.offset);
}

static struct ps_node *find_or_add(struct ps_tree *tree, struct ps_node wanted)
{
    uint64_t key = (uint64_t)wanted.caller << 32 ^
                   (wanted.is_site ? wanted.place.offset : wanted.place.function);
    size_t slot = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 48) % PS_COUNT(tree->slots);
    for (; tree->slots[slot]; slot = (slot + 1) % PS_COUNT(tree->slots)) {
        if (is_same(&tree->nodes[tree->slots[slot] - 1], &wanted))
            return &tree->nodes[tree->slots[slot] - 1];
    }
    if (tree->count == PS_MOST_NODES)
        return NULL;
    tree->nodes[tree->count] = wanted;
    tree->slots[slot] = (uint16_t)++tree->count;
    return &tree->nodes[tree->count - 1];
}

/* Boyer and Moore's vote finds a majority without counting each candidate. */
static void vote(struct ps_node *node, uintptr_t offset, int64_t duration_ns)
{
    node->lead_ns += node->place.offset == offset ? duration_ns : -duration_ns;
    if (node->lead_ns < 0) {
        node->place.offset = offset;
        node->lead_ns = -node->lead_ns;
    }
}

uint32_t ps_tree_add(struct ps_tree *tree, const struct ps_trace *trace, int64_t duration_ns)
{
    uint32_t call = trace->is_whole ? PS_STACK_WHOLE : PS_STACK_CUT;
    for (size_t i = trace->count; i-- > 0;) {
        struct ps_node *node =
            find_or_add(tree, (struct ps_node){call, trace->places[i], i > 0, 0});
        if (!node)
            break;
        vote(node, trace->places[i].offset, duration_ns);
        call = (uint32_t)(node - tree->nodes);
    }
    return call == PS_STACK_WHOLE ? PS_STACK_CUT : call;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_times(const void *left, const void *right)
{
    const struct ps_sighting *a = left, *b = right;
    return a->tid != b->tid             ? ORDER(a->tid, b->tid)
           : a->begin_ns != b->begin_ns ? ORDER(a->begin_ns, b->begin_ns)
                                        : ORDER(a->call, b->call);
}

static bool is_alike(const struct ps_sighting *a, const struct ps_sighting *b)
{
    return a->tid == b->tid && a->call == b->call && a->activity == b->activity;
}

void ps_sightings_coarsen(struct ps_sightings *sightings, int64_t grain_ns)
{
    struct ps_sighting *items = sightings->items;
    qsort(items, sightings->count, sizeof(*items), compare_times);
    size_t kept = 0;
    for (size_t i = 0, first = 0; i < sightings->count; i++) {
        if (items[i].tid != items[first].tid ||
            items[i].begin_ns - items[first].begin_ns > grain_ns)
            first = kept;
        size_t like = kept;
        while (like > first && !is_alike(&items[like - 1], &items[i]))
            like--;
        if (like > first)
            items[like - 1].duration_ns += items[i].duration_ns;
        else
            items[kept++] = items[i];
    }

    sightings->count = 0;
    for (size_t i = 0; i < kept; i++) {
        struct ps_sighting next = items[i], *last = &items[sightings->count - (i > 0)];
        bool follows = i > 0 && last->tid == next.tid && last->activity != PS_RAN_USUALLY;
        int64_t end_ns = last->begin_ns + last->duration_ns;
        if (follows && is_alike(last, &next) && next.begin_ns - end_ns <= LONGEST_BREAK_NS) {
            last->duration_ns += next.duration_ns;
            continue;
        }
        next.begin_ns = follows ? ps_max(next.begin_ns, end_ns) : next.begin_ns;
        items[sightings->count++] = next;
    }
}

void ps_sightings_add(struct ps_sightings *sightings, struct ps_sighting sighting)
{
    if (sighting.call == PS_STACK_CUT || sighting.duration_ns <= 0 ||
        sightings->count == PS_MOST_SIGHTINGS)
        return;
    sightings->items[sightings->count++] = sighting;
    bool is_full = sightings->count == PS_MOST_SIGHTINGS;
    for (int64_t grain_ns = 10 * PS_MS;
         is_full && sightings->count > PS_MOST_SIGHTINGS / 2 && grain_ns < 1000 * PS_SECOND;
         grain_ns *= 4)
        ps_sightings_coarsen(sightings, grain_ns);
}
