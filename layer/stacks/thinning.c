#include "stacks/thinning.h"

#include "base/memory.h"
#include "base/time.h"

#include <stdlib.h>

#define MOST_THREADS 256
#define MOST_MODULES 128
#define HEAD_BYTES 230
#define MODULE_BYTES 26

static const struct step {
    size_t threads, depth;
    int64_t percent; /* of the frame's excess, which a function must hold */
    int64_t grains;  /* in the profile's span */
} steps[] = {
    {24, 128, 0, 1000}, {16, 64, 2, 32}, {10, 32, 4, 16}, {8, 24, 6, 12},
    {6, 16, 9, 8},      {5, 12, 12, 6},  {4, 10, 16, 4},  {3, 8, 20, 3},
    {3, 6, 25, 2},      {3, 4, 30, 1},   {2, 2, 40, 1},
};

struct thread {
    int tid;
    double weight;
};

struct work {
    const struct ps_thinning *job;
    struct thread threads[MOST_THREADS]; /* the heaviest first */
    size_t thread_count;

    struct ps_tree functions;
    uint32_t function_of[PS_MOST_NODES];
    struct {
        int64_t slow_ns;
        const struct ps_sighting *counted; /* last, since a function may call itself */
    } totals[PS_MOST_NODES];

    size_t reach[PS_MOST_NODES]; /* how many calls are kept, from this one outwards */
    struct ps_sightings thin;
};

#define EACH_SIGHTING(sighting, sightings)                                                         \
    for (const struct ps_sighting *sighting = (sightings)->items;                                  \
         sighting < (sightings)->items + (sightings)->count; sighting++)

/* What turns time in ordinary frames into the time that it should have had in the profile. */
static double usual_scale(const struct ps_stacks_note *head)
{
    int64_t expected_ns =
        head->note.time_ns - head->from_ns - head->frame_ns + head->usual_frame_ns;
    return head->usual_span_ns ? (double)expected_ns / (double)head->usual_span_ns : 0;
}

static int compare_weights(const void *a, const void *b)
{
    double left = ((const struct thread *)a)->weight, right = ((const struct thread *)b)->weight;
    return (left < right) - (left > right);
}

/* Most threads that sleep only wait for work, above all on a futex. */
static void rank_threads(struct work *work)
{
    const struct ps_thinning *job = work->job;
    const double worth[] = {[PS_RAN_USUALLY] = -0.9 * usual_scale(job->head),
                            [PS_RAN] = 1,
                            [PS_SLEPT] = 0.15,
                            [PS_SLEPT_ON_FUTEX] = 0.02};
    EACH_SIGHTING(sighting, job->sightings)
    {
        struct thread *thread = work->threads, *end = thread + work->thread_count;
        while (thread < end && thread->tid != sighting->tid)
            thread++;
        if (thread == work->threads + MOST_THREADS)
            continue;
        bool is_chief = sighting->tid == job->chiefs[0] || sighting->tid == job->chiefs[1];
        work->thread_count += thread == end;
        thread->tid = sighting->tid;
        thread->weight +=
            is_chief ? 1e18 : worth[sighting->activity] * (double)sighting->duration_ns;
    }
    for (size_t i = work->thread_count; i-- > 0;) {
        for (size_t j = 0; j < job->ignored_count && i < work->thread_count; j++) {
            if (work->threads[i].tid == job->ignored[j])
                work->threads[i] = work->threads[--work->thread_count];
        }
    }
    qsort(work->threads, work->thread_count, sizeof(*work->threads), compare_weights);
}

static void weigh_functions(struct work *work)
{
    const struct ps_tree *tree = &work->job->sightings->tree;
    struct ps_trace alone = {.count = 1};
    for (size_t i = 0; i < tree->count; i++) {
        alone.places[0] = tree->nodes[i].place;
        work->function_of[i] = ps_tree_add(&work->functions, &alone, 0);
    }
    EACH_SIGHTING(sighting, work->job->sightings)
    {
        for (uint32_t call = sighting->call; call < tree->count; call = tree->nodes[call].caller) {
            uint32_t function = work->function_of[call];
            if (work->totals[function].counted != sighting && sighting->activity != PS_RAN_USUALLY)
                work->totals[function].slow_ns += sighting->duration_ns;
            work->totals[function].counted = sighting;
        }
    }
}

/* The innermost call that this step keeps of a sighting, or no call's index. */
static uint32_t fold(const struct work *work, const struct step *step,
                     const struct ps_sighting *sighting)
{
    const struct ps_stacks_note *head = work->job->head;
    const struct ps_tree *tree = &work->job->sightings->tree;
    bool is_kept = false;
    for (size_t i = 0; i < step->threads && i < work->thread_count; i++)
        is_kept |= work->threads[i].tid == sighting->tid;

    int64_t least_ns = (head->frame_ns - head->usual_frame_ns) / 100 * step->percent;
    uint32_t call = is_kept ? sighting->call : PS_STACK_CUT;
    while (call < tree->count && work->totals[work->function_of[call]].slow_ns <= least_ns)
        call = tree->nodes[call].caller;
    return call;
}

/* The profile's own span bounds its slices, whose samples may have begun before it. */
static void fit_in_span(struct ps_sightings *thin, int64_t from_ns, int64_t to_ns)
{
    int64_t limit_ns = to_ns;
    for (size_t i = thin->count; i-- > 0;) {
        struct ps_sighting *sighting = &thin->items[i];
        if (i + 1 < thin->count && sighting->tid != sighting[1].tid)
            limit_ns = to_ns;
        if (sighting->activity == PS_RAN_USUALLY)
            continue;
        int64_t end_ns = ps_min(sighting->begin_ns + sighting->duration_ns, limit_ns);
        limit_ns = sighting->begin_ns = ps_max(end_ns - sighting->duration_ns, from_ns);
        sighting->duration_ns = ps_max(end_ns - sighting->begin_ns, 0);
    }
}

static void take_step(struct work *work, const struct step *step)
{
    const struct ps_stacks_note *head = work->job->head;
    const struct ps_tree *tree = &work->job->sightings->tree;
    memset(work->reach, 0, tree->count * sizeof(*work->reach));
    EACH_SIGHTING(sighting, work->job->sightings)
    {
        size_t reach = step->depth;
        for (uint32_t call = fold(work, step, sighting);
             call < tree->count && work->reach[call] < reach; call = tree->nodes[call].caller)
            work->reach[call] = reach--;
    }

    ps_tree_clear(&work->thin.tree);
    work->thin.count = 0;
    EACH_SIGHTING(sighting, work->job->sightings)
    {
        struct ps_trace trace;
        struct ps_sighting thin = *sighting;
        uint32_t call = fold(work, step, sighting);
        for (trace.count = 0; call < tree->count && work->reach[call];
             call = tree->nodes[call].caller)
            trace.places[trace.count++] = tree->nodes[call].place;
        trace.is_whole = call == PS_STACK_WHOLE;
        int64_t say_ns = thin.activity == PS_RAN_USUALLY ? 0 : thin.duration_ns;
        thin.call = ps_tree_add(&work->thin.tree, &trace, say_ns);
        ps_sightings_add(&work->thin, thin);
    }
    ps_sightings_coarsen(&work->thin, (head->note.time_ns - head->from_ns) / step->grains);
    fit_in_span(&work->thin, head->from_ns, head->note.time_ns);
}

struct module_list {
    const struct ps_code *items[MOST_MODULES];
    size_t count, text_size;
};

/* A module may have several mappings. Returns MOST_MODULES if there is no room. */
static size_t number_module(struct module_list *list, const struct ps_code *code)
{
    size_t i = 0;
    while (i < list->count && (strcmp(ps_code_path(list->items[i]), ps_code_path(code)) != 0 ||
                               strcmp(list->items[i]->build_id, code->build_id) != 0))
        i++;
    if (i == list->count && i < MOST_MODULES) {
        list->items[list->count++] = code;
        list->text_size += strlen(ps_code_path(code)) + strlen(code->build_id) + 2;
    }
    return i;
}

static int64_t *put_sightings(struct ps_stacks_note *stacks, const struct ps_sightings *thin,
                              int64_t *out)
{
    EACH_SIGHTING(sighting, thin)
    {
        int64_t begin_us = (sighting->begin_ns - stacks->from_ns) / PS_US;
        int64_t duration_us = sighting->duration_ns / PS_US;
        if (sighting->activity == PS_RAN_USUALLY || !duration_us)
            continue;
        const int64_t row[PS_SLICE_COLUMNS] = {sighting->tid, begin_us, duration_us, sighting->call,
                                               sighting->activity != PS_RAN};
        out = mempcpy(out, row, sizeof(row));
        stacks->slice_count++;
    }
    EACH_SIGHTING(sighting, thin)
    {
        if (sighting->activity != PS_RAN_USUALLY)
            continue;
        const int64_t row[PS_USUAL_COLUMNS] = {sighting->tid, sighting->duration_ns / PS_US,
                                               sighting->call};
        out = mempcpy(out, row, sizeof(row));
        stacks->usual_count++;
    }
    return out;
}

static struct ps_stacks_note *pack(const struct ps_thinning *job, const struct ps_sightings *thin)
{
    const struct ps_node *nodes = thin->tree.nodes, *end = nodes + thin->tree.count;
    struct module_list modules = {0};
    for (const struct ps_node *node = nodes; node < end; node++) {
        if (number_module(&modules, &job->codes[node->place.code]) == MOST_MODULES)
            return NULL;
    }
    size_t numbers = thin->tree.count * PS_CALL_COLUMNS + thin->count * PS_SLICE_COLUMNS;
    struct ps_stacks_note *stacks =
        malloc(sizeof(*stacks) + numbers * sizeof(*stacks->numbers) + modules.text_size);
    if (!stacks)
        return NULL;
    *stacks = *job->head;
    stacks->call_count = thin->tree.count;
    stacks->module_count = modules.count;

    int64_t *out = stacks->numbers;
    for (const struct ps_node *node = nodes; node < end; node++) {
        const int64_t row[PS_CALL_COLUMNS] = {
            (int32_t)node->caller, (int64_t)number_module(&modules, &job->codes[node->place.code]),
            (int64_t)node->place.function, (int64_t)node->place.offset};
        out = mempcpy(out, row, sizeof(row));
    }
    char *text = (char *)put_sightings(stacks, thin, out);
    for (size_t i = 0; i < modules.count; i++) {
        text = stpcpy(text, ps_code_path(modules.items[i])) + 1;
        text = stpcpy(text, modules.items[i]->build_id) + 1;
    }
    stacks->note.size = (size_t)(text - (char *)stacks);
    return stacks;
}

size_t ps_stacks_line_size(const struct ps_stacks_note *stacks)
{
    const char *texts = ps_module_texts(stacks);
    size_t size = HEAD_BYTES +
                  (stacks->reason ? strlen(stacks->reason) + sizeof("\"reason\":\"\"") : 0) +
                  MODULE_BYTES * stacks->module_count +
                  (size_t)((const char *)stacks + stacks->note.size - texts) +
                  2 * (stacks->call_count + stacks->slice_count + stacks->usual_count);
    for (const int64_t *number = stacks->numbers; (const char *)number < texts; number++) {
        size += 2 + (*number < 0);
        for (int64_t rest = *number / 10; rest; rest /= 10)
            size++;
    }
    return size;
}

struct ps_stacks_note *ps_thin(const struct ps_thinning *job)
{
    struct work *work = calloc(1, sizeof(*work));
    struct ps_stacks_note *stacks = NULL;
    if (!work)
        return NULL;
    work->job = job;
    rank_threads(work);
    weigh_functions(work);
    for (const struct step *step = steps;
         step < steps + PS_COUNT(steps) &&
         (!stacks || ps_stacks_line_size(stacks) > job->most_bytes);
         step++) {
        free(stacks);
        take_step(work, step);
        stacks = pack(job, &work->thin);
    }
    free(work);
    return stacks;
}
