/* A hitch's threads over time, and the blamed one's excess as the boxes of a flame graph. */
#include "report/report.h"

#include "base/support.h"
#include "writers/json.h"
#include "writers/stacks.h"

#include <search.h>
#include <stdlib.h>

#define NARROWEST_BOX 0.02 /* of the whole; it also bounds the size of the page */
#define MOST_BOXES 120
#define MOST_TRUNK_ROWS 12

static const struct ps_sample *close_up_of(struct span span, const struct hitch *hitch)
{
    struct period frame = blamed_frame(span, hitch);
    struct ps_samples all = samples_between(span.machine, PS_CLOSE_UP, frame.from, frame.to);
    const struct ps_sample *best = NULL;
    double most = 0;

    for (size_t i = 0; i < all.count; i++) {
        const double *values = all.items[i].values;
        double covered = covered_of(frame, values[PS_PRESENTED], values[PS_FRAME]);

        best = covered > most ? &all.items[i] : best;
        most = fmax(covered, most);
    }
    return best;
}

static void add_thread(cJSON *object, const struct ps_sample *close_up,
                       const struct ps_thread *thread, const struct hitch *hitch)
{
    struct ps_stretch stretches[PS_STATE_PARTS];
    size_t count = ps_thread_stretches(close_up, thread, stretches);
    cJSON *list = cJSON_AddArrayToObject(object, "stretches");
    const struct ps_thread *blamed = hitch->finding.thread;

    json_add_text(object, "name", thread->name);
    json_add_number(object, "tid", thread->values[PS_THREAD_ID]);
    cJSON_AddBoolToObject(object, "is_blamed",
                          blamed && blamed->values[PS_THREAD_ID] == thread->values[PS_THREAD_ID]);
    for (size_t i = 0; i < count; i++) {
        cJSON *item = json_append_object(list);

        json_add_text(item, "state", (char[]){(char)stretches[i].state, '\0'});
        json_add_text(item, "label", describe_state(thread, stretches[i].state).text);
        json_add_number(item, "begin",
                        round(stretches[i].begin - hitch->longest_begin) / NS_PER_MS);
        json_add_number(item, "ms", round(stretches[i].end - stretches[i].begin) / NS_PER_MS);
    }
}

/* The calls of one function from one box. */
struct box {
    const struct ps_call *call;
    struct box *parent, *first_child, *next;
    double excess, of_children; /* the first with that of the children */
    bool is_blamed;
};

static int by_parent_and_function(const void *left, const void *right)
{
    const struct box *a = left, *b = right;

    if (a->parent != b->parent)
        return a->parent > b->parent ? 1 : -1;
    return compare_functions(a->call, b->call);
}

static void keep(void *box)
{
    (void)box;
}

/* One for each call, of which some stay unused, and then the root. */
static struct box *make_boxes(struct hotspot hotspot, const double *excess)
{
    const struct ps_profile *profile = hotspot.profile;
    size_t count = profile->call_count;
    struct box *boxes = allocate(count + 1, sizeof(*boxes));
    struct box **box_of = allocate(count, sizeof(*box_of));
    void *tree = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct ps_call *call = &profile->calls[i];

        boxes[i].call = call;
        boxes[i].parent = call->caller < PS_STACK_CUT ? box_of[call->caller] : &boxes[count];
        struct box **found = tsearch(&boxes[i], &tree, by_parent_and_function);
        if (!found)
            fail("out of memory");
        box_of[i] = *found;
        box_of[i]->excess += excess[i];
        box_of[i]->is_blamed = hotspot.call && compare_functions(call, hotspot.call) == 0;
    }
    /* A function that took less than usual does not narrow the others. */
    for (struct box *box = boxes + count; box-- > boxes;) {
        box->excess = fmax(box->excess, 0) + box->of_children;
        box->parent->of_children += box->excess;
        box->next = box->parent->first_child;
        box->parent->first_child = box;
    }
    tdestroy(tree, keep);
    free(box_of);
    return boxes;
}

struct flame {
    const struct ps_profile *profile;
    double narrowest;
    cJSON *list;
    size_t count;
};

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_BOXES
static void add_boxes(struct flame *flame, const struct box *parent, int depth, double begin)
{
    for (const struct box *box = parent->first_child; box; box = box->next) {
        struct sentence name = {""};

        if (box->excess < flame->narrowest || flame->count == MOST_BOXES)
            continue;
        cJSON *object = json_append_object(flame->list);
        say_function(&name, flame->profile, box->call);
        json_add_text(object, "name", name.text);
        json_add_text(object, "module", module_name(flame->profile, box->call));
        json_add_number(object, "depth", depth);
        json_add_number(object, "begin", round(begin) / NS_PER_MS);
        json_add_number(object, "ms", round(box->excess) / NS_PER_MS);
        if (box->is_blamed)
            cJSON_AddTrueToObject(object, "is_blamed");
        flame->count++;
        add_boxes(flame, box, depth + 1, begin);
        begin += box->excess;
    }
}

/* The child that holds all of the box that is wide enough to be drawn, or NULL. */
static const struct box *sole_child(const struct box *box, double narrowest)
{
    const struct box *child = box->first_child;
    double whole = fmax(box->excess, box->of_children); /* the root has only the second */

    while (child && (child->excess < narrowest || whole - child->excess >= narrowest))
        child = child->next;
    return child;
}

/* An engine's stacks begin with dozens of calls that all share, which would use the boxes up. */
static const struct box *foot_of(const struct box *root, double narrowest)
{
    const struct box *foot = root, *top = root;

    for (int rows = 1; !top->is_blamed && (top = sole_child(top, narrowest)); rows++)
        foot = rows > MOST_TRUNK_ROWS ? sole_child(foot, narrowest) : foot;
    return foot;
}

static void add_flame(cJSON *object, struct hotspot hotspot, const struct hitch *hitch)
{
    double *excess = hotspot.profile ? excess_of_calls(hotspot.profile, hitch) : NULL;

    if (!excess)
        return;
    struct box *boxes = make_boxes(hotspot, excess), *root = &boxes[hotspot.profile->call_count];
    double narrowest = NARROWEST_BOX * root->of_children;
    if (root->of_children > 0)
        add_boxes(
            &(struct flame){hotspot.profile, narrowest, cJSON_AddArrayToObject(object, "flame"), 0},
            foot_of(root, narrowest), 0, 0);
    free(boxes);
    free(excess);
}

void add_hitch_threads(cJSON *object, const struct summary *summary, const struct hitch *hitch)
{
    const struct ps_sample *close_up = close_up_of(summary->hitches.span, hitch);
    cJSON *threads = cJSON_AddArrayToObject(object, "threads");

    for (size_t i = 0; close_up && i < close_up->thread_count; i++) {
        if (close_up->threads[i].states[0] && !ps_is_ours(&close_up->threads[i]))
            add_thread(json_append_object(threads), close_up, &close_up->threads[i], hitch);
    }
    add_flame(object, find_hotspot(summary->hitches.span, hitch), hitch);
}
