#include "system/trails.h"

#include "base/sandbox.h"
#include "base/time.h"

#include <stdlib.h>
#include <string.h>

#define RIVALS_SPAN_NS (10 * PS_MS)
#define LEAST_WAIT_FOR_CPU_LOOKS 3
#define KERNEL_TICK_NS (10 * PS_MS)
#define PEER_LOOK 3 /* by which a child has started its program */

static bool is_wait(uint8_t sight)
{
    return sight < PS_TRAIL_WAITS;
}

const struct ps_trail *ps_trails_find(const struct ps_trails *trails, int tid)
{
    for (size_t i = 0; i < trails->count; i++) {
        if (trails->items[i].tid == tid)
            return &trails->items[i];
    }
    return NULL;
}

void ps_trails_add(struct ps_trails *trails, struct ps_task *task)
{
    if (!task || trails->count == PS_MOST_TRAILS || ps_trails_find(trails, task->tid))
        return;
    struct ps_trail *trail = &trails->items[trails->count++];
    *trail = (struct ps_trail){.tid = task->tid,
                               .file = ps_keep_open(PS_SYSCALL_PATH, task->tid),
                               .sight = PS_STATE_UNSEEN,
                               .since_ns = PS_NEVER,
                               .ended_ns = PS_NEVER};
    memset(trail->sights, PS_STATE_UNSEEN, sizeof(trail->sights));

    ps_task_read_state(task);
    ps_task_read_bytes(task);
    task->frame.has_trail = true;
    task->frame.overdue_slices = task->now.slices;
    if (!task->is_followed && task->born_ns + KERNEL_TICK_NS >= trails->from_ns) {
        ps_task_begin_frame(task, (struct ps_schedule){0}, task->born_ns);
        task->frame.bytes = 0;
        return;
    }
    if (!task->frame.is_set)
        ps_task_begin_frame(task, task->now, ps_now());
    task->frame.overdue = task->details;
}

/* How far back its counters show that it was as it is first seen. */
static int64_t known_since_ns(const struct ps_trail *trail, const struct ps_task *task,
                              int64_t now_ns)
{
    int64_t begun_ns = task->born_ns + KERNEL_TICK_NS;
    bool is_running = trail->sight == PS_STATE_RUNNING;
    if (trail->sight == PS_STATE_RUNNABLE || (!task->is_followed && task->frame.from.slices))
        return PS_NEVER;
    if (task->is_followed)
        return is_running ? task->busy_since_ns : task->still_since_ns;
    if (is_running)
        return 5 * task->now.running_ns >= 4 * (now_ns - begun_ns) ? begun_ns : PS_NEVER;
    return task->now.slices <= 2 ? begun_ns + task->now.running_ns + task->now.runnable_ns
                                 : PS_NEVER;
}

/* A file is the same wherever it is read from. */
static bool is_like(const struct ps_seen_wait *a, const struct ps_seen_wait *b)
{
    return a->wait.kind == b->wait.kind && a->wait.holder == b->wait.holder &&
           (a->wait.kind == PS_WAIT_FILE || a->site == b->site);
}

static bool is_same(const struct ps_seen_wait *a, const struct ps_seen_wait *b)
{
    bool is_named_later =
        b->wait.kind == PS_WAIT_CHILD || b->wait.pipe || b->wait.access == PS_ACCESS_FAULT;
    return is_like(a, b) && a->wait.access == b->wait.access && a->wait.pipe == b->wait.pipe &&
           a->wait.child == b->wait.child &&
           (is_named_later || b->wait.holder || strcmp(a->wait.name, b->wait.name) == 0);
}

static uint8_t remember(struct ps_trail *trail, struct ps_seen_wait seen)
{
    for (size_t i = 0; seen.wait.kind == PS_WAIT_FILE && i < trail->wait_count; i++) {
        struct ps_wait *known = &trail->waits[i].wait;
        /* Of these two, one is on the way to the other. */
        if (known->kind == PS_WAIT_FILE && (!known->access || !seen.wait.access)) {
            *known = known->access ? *known : seen.wait;
            return (uint8_t)i;
        }
    }
    /* One who reads many files must not run out of room. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < trail->wait_count; i++) {
            if (is_same(&trail->waits[i], &seen)) {
                trail->waits[i].wait.deadline_ns = seen.wait.deadline_ns;
                return (uint8_t)i;
            }
        }
        if (seen.wait.kind == PS_WAIT_FILE && trail->wait_count >= PS_TRAIL_WAITS - 3)
            seen.wait.name[0] = '\0';
    }
    if (trail->wait_count == PS_TRAIL_WAITS)
        return PS_STATE_ASLEEP;
    trail->waits[trail->wait_count] = seen;
    return (uint8_t)trail->wait_count++;
}

/* What the kernel reports as running may only be ready to. */
static uint8_t see_running(struct ps_trail *trail, const struct ps_task *task, int64_t since_ns)
{
    int64_t before_ns = trail->running_ns;
    bool was_awake = ps_is_awake(trail->sight);
    trail->running_ns = ps_task_clock(task);
    if (was_awake)
        return 2 * (trail->running_ns - before_ns) < since_ns ? PS_STATE_RUNNABLE
                                                              : PS_STATE_RUNNING;
    /* Its wait for a CPU is counted only once it has got one. */
    int64_t waited_ns = task->now.runnable_ns - task->last_tick.runnable_ns;
    bool is_starved =
        task->is_followed && trail->running_ns - task->last_tick.running_ns <= waited_ns;
    return is_starved ? PS_STATE_RUNNABLE : PS_STATE_RUNNING;
}

static bool asks_wine(const struct ps_wait *wait)
{
    return wait->kind == PS_WAIT_PIPE && strcmp(wait->name, PS_WINE_SERVER) == 0;
}

/* Wine asks its server on the way to each read and write, which can take longer than they do. */
static bool is_on_way_to_file(const struct ps_wait *wait, struct ps_task *task)
{
    int64_t before = task->details.bytes;
    if (!asks_wine(wait))
        return false;
    ps_task_read_bytes(task);
    return task->details.bytes > before;
}

static uint8_t see(const struct ps_trails *trails, struct ps_trail *trail, struct ps_task *task,
                   int64_t since_ns)
{
    struct ps_syscall before = trail->call, *call = &trail->call;
    if (!ps_syscall_reread(&trail->file, call)) {
        if (!ps_task_read_state(task) || task->state == 'Z' || task->state == 'X')
            return PS_STATE_ENDED;
        if (task->state == 'R')
            return see_running(trail, task, since_ns);
        return task->state == 'S' || task->state == 'D' ? PS_STATE_ASLEEP : PS_STATE_UNSEEN;
    }
    if (call->is_running)
        return see_running(trail, task, since_ns);

    /* A file's number is soon another's, and a lock changes hands. */
    const struct ps_wait *last = is_wait(trail->sight) ? &trail->waits[trail->sight].wait : NULL;
    if (last && ps_syscall_equals(call, &before) && last->kind != PS_WAIT_FILE &&
        last->kind != PS_WAIT_LOCK && !asks_wine(last))
        return trail->sight;
    struct ps_seen_wait seen = {ps_wait_of(&trails->setting, call), ps_site_of(call), false, 0};
    seen.is_usual = seen.wait.kind != PS_WAIT_FILE && ps_task_is_usual_site(task, seen.site);
    struct ps_syscall after;
    if (is_on_way_to_file(&seen.wait, task))
        return remember(trail, (struct ps_seen_wait){.wait.kind = PS_WAIT_FILE});
    ps_task_read_state(task);
    /* Waits for fast storage are over before they can be read twice, but their file stays. */
    if (seen.wait.kind == PS_WAIT_FILE && seen.wait.access != PS_ACCESS_OPEN)
        return task->state == 'T' || task->state == 't' ? PS_STATE_UNSEEN : remember(trail, seen);
    return ps_syscall_reread(&trail->file, &after) && ps_syscall_equals(call, &after)
               ? remember(trail, seen)
               : PS_STATE_ASLEEP;
}

static void count_sleep(const struct ps_trail *trail, struct ps_task *task, int64_t ns)
{
    enum ps_wait_kind kind =
        is_wait(trail->sight) ? trail->waits[trail->sight].wait.kind : PS_WAIT_UNKNOWN;
    if (!is_wait(trail->sight) && trail->sight != PS_STATE_ASLEEP)
        return;
    if (kind == PS_WAIT_FILE && trail->waits[trail->sight].wait.access != PS_ACCESS_FAULT)
        task->frame.on_file_ns += ns;
    else if (kind == PS_WAIT_FILE || (task->state == 'D' && kind != PS_WAIT_CHILD))
        task->frame.uninterruptible_ns += ns;
    else if (task->state != 'T' && task->state != 't')
        task->frame.asleep_ns += ns;
}

static void look_at(struct ps_trails *trails, struct ps_trail *trail, struct ps_tasks *tasks,
                    int64_t before_ns, int64_t now_ns)
{
    struct ps_task *task = ps_tasks_find(tasks, trail->tid);
    uint8_t last = trail->sight;
    if (!task || last == PS_STATE_ENDED)
        return;
    trail->sight = see(trails, trail, task, now_ns - before_ns);
    if (!trails->is_over)
        count_sleep(trail, task, now_ns - before_ns);
    if (trail->sight == PS_STATE_ENDED)
        trail->ended_ns = before_ns;

    /* Its counters are lost when it ends. */
    if (!task->is_followed && (trail->sight != last || !is_wait(last))) {
        ps_task_read_schedule(task);
        ps_task_read_state(task);
        ps_task_read_bytes(task);
    }
    if (last == PS_STATE_UNSEEN && trail->since_ns == PS_NEVER)
        trail->since_ns = known_since_ns(trail, task, now_ns);
    if (is_wait(last) && trail->sight != last) {
        struct ps_wait *ended = &trail->waits[last].wait;
        if (ended->deadline_ns > before_ns - PS_MS && ended->deadline_ns <= ps_now() &&
            trail->waits[last].looks >= PEER_LOOK)
            ended->kind = PS_WAIT_TIMER;
    }
    if (!is_wait(trail->sight) || trails->is_over)
        return;
    struct ps_seen_wait *seen = &trail->waits[trail->sight];
    if (++seen->looks == PEER_LOOK && !seen->is_usual)
        ps_wait_name_peer(&seen->wait);
    if (seen->wait.holder && seen->wait.holder != trail->tid)
        ps_trails_add(trails, ps_tasks_find(tasks, seen->wait.holder));
}

static bool wants_rival(const struct ps_trails *trails, const struct ps_trail *trail)
{
    size_t looks = 0;
    while (looks < trails->look_count &&
           trail->sights[trails->look_count - 1 - looks] == PS_STATE_RUNNABLE)
        looks++;
    return looks >= LEAST_WAIT_FOR_CPU_LOOKS && !trail->rival[0];
}

/* It takes two readings of every program's clock, so it is tried less and less often. */
void ps_trails_seek_rivals(struct ps_trails *trails, int64_t now_ns)
{
    bool is_wanted = false;
    for (size_t i = 0; i < trails->count; i++)
        is_wanted |= wants_rival(trails, &trails->items[i]);
    if (!is_wanted || now_ns < trails->rivals_due_ns)
        return;
    if (!trails->programs.count) {
        ps_programs_read(&trails->programs);
        trails->rivals_due_ns = now_ns + RIVALS_SPAN_NS;
        return;
    }
    struct ps_rivals rivals = ps_rivals_since(&trails->programs);
    for (size_t i = 0; i < trails->count; i++) {
        struct ps_trail *trail = &trails->items[i];
        if (wants_rival(trails, trail))
            ps_name_rival(&rivals, trail->tid, trail->rival, sizeof(trail->rival));
    }
    trails->programs.count = 0;
    trails->rivals_due_ns = now_ns + (now_ns - trails->look_ns[0]) / 2;
}

/* For one thread in each frame. It takes two counts of the pages of every mapped file. */
void ps_trails_seek_mapping(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns)
{
    struct ps_wait *wait = NULL;
    int64_t faults = 0;
    for (size_t i = 0; now_ns >= trails->mappings_due_ns && i < trails->count; i++) {
        struct ps_trail *trail = &trails->items[i];
        for (struct ps_seen_wait *seen = trail->waits;
             !wait && seen < trail->waits + trail->wait_count; seen++) {
            struct ps_task *task =
                seen->wait.access == PS_ACCESS_FAULT ? ps_tasks_find(tasks, trail->tid) : NULL;
            if (task && ps_task_read_state(task) &&
                task->details.faults > task->frame.overdue.faults) {
                wait = &seen->wait;
                faults = task->details.faults;
            }
        }
    }
    if (!wait)
        return;
    if (!trails->mappings.count) {
        ps_mappings_read(&trails->mappings);
        trails->mappings_due_ns = trails->mappings.count ? ps_now() + PS_LOOK_NS : PS_NEVER;
        trails->faults = faults;
        return;
    }
    char path[PS_PATH_SIZE];
    if (faults == trails->faults)
        return;
    if (ps_mappings_find_growth(&trails->mappings, (faults - trails->faults) / 4 + 1, path,
                                sizeof(path)))
        ps_wait_name_file(&trails->setting, path, wait);
    trails->mappings_due_ns = PS_NEVER;
}

static void thin_out(struct ps_trails *trails)
{
    trails->look_count = PS_MOST_LOOKS / 2;
    for (size_t i = 0; i < trails->look_count; i++) {
        size_t kept = i ? 2 * i + 1 : 0;
        trails->look_ns[i] = trails->look_ns[kept];
        for (size_t k = 0; k < trails->count; k++)
            trails->items[k].sights[i] = trails->items[k].sights[kept];
    }
}

void ps_trails_look(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns)
{
    if (ps_is_sandboxed())
        return;
    if (trails->look_count == PS_MOST_LOOKS)
        thin_out(trails);
    size_t look = trails->look_count++;
    trails->look_ns[look] = now_ns;
    for (size_t i = 0; i < trails->count; i++) {
        struct ps_trail *trail = &trails->items[i];
        look_at(trails, trail, tasks, look ? trails->look_ns[look - 1] : now_ns - PS_LOOK_NS,
                now_ns);
        trail->sights[look] = trail->sight;
    }
}

void ps_trails_last_look(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns)
{
    trails->is_over = true;
    if (trails->look_count)
        ps_trails_look(trails, tasks, now_ns);
}

/* A look stands for the time that is nearer to it than to any other. */
static int64_t time_of_look(const struct ps_trails *trails, size_t look)
{
    return (trails->look_ns[look + 1 < trails->look_count ? look + 1 : look] -
            trails->look_ns[look ? look - 1 : 0]) /
               2 +
           1;
}

int64_t ps_trail_weight(const struct ps_trails *trails, const struct ps_trail *trail)
{
    int64_t weight = 0;
    for (size_t i = 0; i < trails->look_count; i++) {
        uint8_t sight = trail->sights[i];
        if (is_wait(sight)
                ? !trail->waits[sight].is_usual && !ps_wait_is_blind(&trail->waits[sight].wait)
                : ps_is_awake(sight))
            weight += time_of_look(trails, i);
    }
    return weight;
}

/* The waits that are alike count together. Of those, one lends its name if it took most of it. */
static const struct ps_seen_wait *longest_wait(const struct ps_trails *trails,
                                               const struct ps_trail *trail, bool *is_named)
{
    int64_t own_ns[PS_TRAIL_WAITS] = {0}, most_ns = 0, named_ns = 0;
    const struct ps_seen_wait *longest = NULL;
    for (size_t i = 0; i < trails->look_count; i++) {
        if (is_wait(trail->sights[i]))
            own_ns[trail->sights[i]] += time_of_look(trails, i);
    }
    /* A worker that is done sleeps until its next job, which says less than what it did. */
    if (is_wait(trail->sight) && ps_wait_is_blind(&trail->waits[trail->sight].wait))
        own_ns[trail->sight] = own_ns[trail->sight] / 4 + 1;
    for (size_t i = 0; i < trail->wait_count; i++) {
        int64_t like_ns = 0, same_name_ns = 0;
        for (size_t k = 0; k < trail->wait_count; k++) {
            int64_t ns = is_like(&trail->waits[i], &trail->waits[k]) ? own_ns[k] : 0;
            like_ns += ns;
            same_name_ns +=
                strcmp(trail->waits[i].wait.name, trail->waits[k].wait.name) == 0 ? ns : 0;
        }
        if (like_ns > most_ns ||
            (longest && like_ns == most_ns && own_ns[i] > own_ns[longest - trail->waits])) {
            longest = &trail->waits[i];
            most_ns = like_ns;
            named_ns = same_name_ns;
        }
    }
    *is_named = 5 * named_ns >= 3 * most_ns;
    return longest;
}

static uint8_t sight_at(const struct ps_trails *trails, const struct ps_trail *trail,
                        int64_t time_ns, int64_t reach_ns)
{
    size_t look = 0;
    while (look + 1 < trails->look_count && trail->sights[look] == PS_STATE_UNSEEN)
        look++;
    if (time_ns < trails->look_ns[look] - PS_LOOK_NS / 2 && time_ns < trail->since_ns)
        return PS_STATE_UNSEEN;
    while (look + 1 < trails->look_count &&
           trails->look_ns[look + 1] - time_ns < time_ns - trails->look_ns[look])
        look++;
    /* The sampler may itself have had no CPU. */
    int64_t distance_ns = time_ns - trails->look_ns[look];
    size_t other = distance_ns > 0 ? look + 1 : look - 1;
    if (other < trails->look_count && trail->sights[other] != PS_STATE_UNSEEN &&
        trail->sights[other] != trail->sights[look] && llabs(distance_ns) > reach_ns)
        return PS_STATE_UNSEEN;
    return trail->sights[look];
}

void ps_trail_describe(const struct ps_trails *trails, const struct ps_trail *trail,
                       const struct ps_sample *close_up, struct ps_thread *thread)
{
    bool is_named;
    const struct ps_seen_wait *longest = longest_wait(trails, trail, &is_named);
    /* A thread also sleeps outside any call while another changes the mappings. */
    if (longest && longest->wait.access == PS_ACCESS_FAULT &&
        !(thread->values[PS_THREAD_FAULTS] > 0))
        longest = NULL;

    /* Where it slept once the frame had come says nothing. */
    if (longest && !longest->looks)
        longest = NULL;

    double span = close_up->values[PS_SPAN];
    for (int part = 0; part < PS_STATE_PARTS; part++) {
        double middle = close_up->time - span + span * (part + 0.5) / PS_STATE_PARTS;
        /* The last part tells whether it had moved on by the end. */
        uint8_t sight = part == PS_STATE_PARTS - 1
                            ? trail->sight
                            : sight_at(trails, trail, (int64_t)middle,
                                       2 * PS_LOOK_NS + (int64_t)span / PS_STATE_PARTS);
        thread->states[part] =
            (char)(!is_wait(sight)                                     ? sight
                   : longest && is_like(longest, &trail->waits[sight]) ? PS_STATE_WAITING
                                                                       : PS_STATE_ASLEEP);
    }
    memcpy(thread->preempted_by, trail->rival, sizeof(trail->rival));
    if (!longest || !strchr(thread->states, PS_STATE_WAITING))
        return;
    thread->waited_on = longest->wait.kind;
    thread->access = longest->wait.access;
    thread->is_usual_wait = longest->is_usual && !ps_wait_is_blind(&longest->wait);
    if (longest->wait.holder)
        thread->values[PS_THREAD_WAITED_FOR] = longest->wait.holder;
    if (is_named)
        memcpy(thread->wait_name, longest->wait.name, sizeof(thread->wait_name));
}

void ps_trail_look_afterwards(const struct ps_trails *trails, const struct ps_trail *trail,
                              struct ps_thread *thread)
{
    bool is_named;
    const struct ps_seen_wait *longest =
        thread->waited_on ? longest_wait(trails, trail, &is_named) : NULL;
    char *last = &thread->states[PS_STATE_PARTS - 1];
    struct ps_syscall call;
    struct ps_stat stat;
    if (!ps_syscall_read(trail->tid, &call)) {
        if (!ps_stat_read(0, trail->tid, &stat))
            *last = PS_STATE_ENDED;
    } else if (!call.is_running) {
        *last = longest && longest->site == ps_site_of(&call) ? PS_STATE_WAITING : PS_STATE_ASLEEP;
    }
}

void ps_trails_clear(struct ps_trails *trails, int64_t from_ns)
{
    trails->from_ns = from_ns;
    for (size_t i = 0; i < trails->count; i++)
        ps_let_go(&trails->items[i].file);
    /* Most ticks follow no trail, and need not touch the pages that these lie on. */
    if (trails->count) {
        trails->programs.count = trails->mappings.count = 0;
        trails->rivals_due_ns = trails->mappings_due_ns = 0;
    }
    trails->count = trails->look_count = 0;
    trails->is_over = false;
}
