#include "stalls/shortlist.h"

#include "base/time.h"

#include <stdlib.h>

#define NOTICEABLE_NS                                                                              \
    1e6              /* on the presenting thread, even a frame that is not slow may be late        \
                      */
#define FREE_LINES 2 /* of a slow frame */
#define FRAMES_PER_LINE 8
#define MOST_DEBT (256 * FRAMES_PER_LINE)

static double length_of(const struct ps_candidate *candidate)
{
    return candidate->compile.end - candidate->compile.begin;
}

static int compare_importance(const void *left, const void *right)
{
    const struct ps_candidate *a = left, *b = right;
    if (a->compile.presents != b->compile.presents)
        return a->compile.presents ? -1 : 1;
    return (length_of(a) < length_of(b)) - (length_of(a) > length_of(b));
}

static size_t count_of_thread(const struct ps_shortlist *list, int tid)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i].compile.tid == tid;
    return count;
}

void ps_shortlist_add(struct ps_shortlist *list, const struct ps_candidate *candidate)
{
    if (list->count < PS_SHORTLIST_SIZE) {
        list->items[list->count++] = *candidate;
        return;
    }
    int tid = candidate->compile.tid;
    size_t most = count_of_thread(list, tid) + 1;
    struct ps_candidate *weakest = NULL;
    for (struct ps_candidate *item = list->items; item < list->items + list->count; item++) {
        size_t count = count_of_thread(list, item->compile.tid) + (item->compile.tid == tid);
        if (count > most ||
            (count == most && compare_importance(item, weakest ? weakest : candidate) > 0)) {
            weakest = item;
            most = count;
        }
    }
    if (weakest)
        *weakest = *candidate;
}

struct ps_candidate *ps_shortlist_find(struct ps_shortlist *list, uint64_t handle, bool is_pipeline)
{
    for (size_t i = 0; handle && i < list->count; i++) {
        if (list->items[i].handle == handle && list->items[i].is_pipeline == is_pipeline)
            return &list->items[i];
    }
    return NULL;
}

size_t ps_shortlist_close(struct ps_shortlist *list, int64_t present, bool was_slow)
{
    int64_t wanted = (int64_t)list->count, debt = ps_max(list->paid_until - present, 0);
    qsort(list->items, list->count, sizeof(*list->items), compare_importance);
    if (!was_slow)
        wanted = wanted && list->items->compile.presents && length_of(list->items) >= NOTICEABLE_NS;

    int64_t unpaid = was_slow ? ps_min(wanted, FREE_LINES) : 0;
    int64_t paid = ps_min(wanted - unpaid, (MOST_DEBT - debt) / FRAMES_PER_LINE);
    list->paid_until = present + debt + paid * FRAMES_PER_LINE;
    list->count = 0;
    return (size_t)(unpaid + paid);
}
