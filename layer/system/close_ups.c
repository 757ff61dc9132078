#include "system/close_ups.h"

#include "base/thread.h"

#include <presentscope/causes.h>
#include <string.h>

#define FIRST_INTERIM_NS PS_SECOND
#define FIRST_SCAN_NS (8 * PS_MS) /* of delay */
#define LOOKS_AFTERWARDS 2
#define LEAST_NAPS 6
#define LONGEST_NAP_NS (25 * PS_MS)
#define LEAST_MINOR_FAULTS 100
/* The presents that an app's own threads may be ahead by. */
#define MOST_AHEAD 4

/* A close-up's share of the log, in frames whose lines make it a fifth. */
#define FRAMES_PER_LINE 6
#define FRAMES_PER_THREAD 3
#define FRAMES_PER_TRAIL 2

void ps_close_up_begin(struct ps_sampler *sampler)
{
    sampler->frame_from = sampler->last_tick;
    sampler->has_scanned = false;
    sampler->scan_ns = sampler->usual_ns + FIRST_SCAN_NS;
    ps_trails_clear(&sampler->trails, sampler->frame_from.time_ns);
    sampler->interim_ns = FIRST_INTERIM_NS;
    for (size_t i = 0; i < PS_MOST_COMPILERS; i++)
        sampler->compiled_ns[i] = atomic_load(&sampler->pulse->compilers[i].total_ns);
    PS_EACH_TASK(task, sampler)
    {
        if (task->is_followed && task->frame.is_set) {
            task->frames_seen++;
            task->frames_worked += task->now.running_ns > task->frame.from.running_ns;
        }
        memset(&task->frame, 0, sizeof(task->frame));
        if (task->is_followed)
            ps_task_begin_frame(task, task->last_tick, sampler->frame_from.time_ns);
    }
}

/* A thread that only waits for others, or where it always does, holds nobody up. */
static bool may_hold_frame(const struct ps_sampler *sampler, struct ps_task *task)
{
    struct ps_syscall call;
    bool has_worked = task->now.running_ns - task->frame.from.running_ns > PS_LOOK_NS / 2;
    if (!has_worked && ps_syscall_read(task->tid, &call) && !call.is_running) {
        struct ps_wait wait = ps_wait_of(&sampler->trails.setting, &call);
        if (wait.kind != PS_WAIT_FILE && ((ps_wait_is_blind(&wait) && !wait.deadline_ns) ||
                                          ps_task_is_usual_site(task, ps_site_of(&call))))
            return false;
    }
    return ps_task_read_state(task) && !ps_is_software_renderer(task->name) &&
           !ps_is_our_name(task->name);
}

static void scan(struct ps_sampler *sampler)
{
    /* What the last tally took for usual may have been the start of this delay. */
    bool doubts_tally =
        !sampler->has_scanned && sampler->now.presents - sampler->tallied.presents <= MOST_AHEAD;
    /* A job that this frame waits for may have begun before the last frame's scan, or a tally's. */
    int64_t since_ns = sampler->has_scanned
                           ? sampler->now.time_ns
                           : sampler->frame_from.time_ns - MOST_AHEAD * sampler->usual_ns;
    sampler->has_scanned = true;
    ps_tasks_scan(&sampler->tasks);
    PS_EACH_TASK(task, sampler)
    {
        if (doubts_tally)
            task->usual_sites[0] = 0;
        if (!task->frame.is_set)
            ps_task_begin_frame(task, task->now, sampler->now.time_ns);
        if (task->seen_to_run_ns >= since_ns && !task->frame.has_trail &&
            task->tid != sampler->self.tid && sampler->trails.count < PS_MOST_TRAILS - 2 &&
            may_hold_frame(sampler, task))
            ps_trails_add(&sampler->trails, task);
    }
}

void ps_close_up_look(struct ps_sampler *sampler, int64_t so_far_ns)
{
    struct ps_trails *trails = &sampler->trails;
    PS_EACH_TASK(task, sampler)
    {
        if (task->is_followed && task->frame.is_set && task->tid != sampler->self.tid &&
            (task->tid == sampler->pid || task->tid == sampler->presenter_tid ||
             !ps_is_our_name(task->name)))
            ps_trails_add(trails, task);
    }
    if (so_far_ns >= sampler->scan_ns) {
        scan(sampler);
        sampler->scan_ns = so_far_ns + ps_max(so_far_ns / 2, 2 * PS_LOOK_NS);
    }
    ps_trails_look(trails, &sampler->tasks, sampler->now.time_ns);
    for (size_t i = 0; i < trails->count; i++) {
        const struct ps_trail *trail = &trails->items[i];
        if (sampler->observer.look && (trail->call.is_running || trail->call.stack))
            sampler->observer.look(sampler->observer.owner, trail->tid, &trail->call);
    }
    ps_trails_seek_rivals(trails, sampler->now.time_ns);
    ps_trails_seek_mapping(trails, &sampler->tasks, sampler->now.time_ns);
}

/*
 * Shares the time that it was off the run queue between the states in which it was seen. A driver's
 * lock is uninterruptible too, so that counts as storage only if the thread has used storage.
 */
static void add_waits(struct ps_thread *thread, struct ps_task *task, int64_t awake_ns)
{
    ps_task_read_bytes(task);

    struct ps_details now = task->details, from = task->frame.overdue;
    int64_t waited_ns = ps_max(awake_ns - ps_active_ns(task->now, task->frame.from), 0);
    int64_t all_seen_ns =
        task->frame.asleep_ns + task->frame.uninterruptible_ns + task->frame.on_file_ns;
    /* One that is not followed may have been idle until it was seen. */
    waited_ns = task->is_followed ? waited_ns : ps_min(waited_ns, all_seen_ns + PS_LOOK_NS);
    double per_seen = (double)waited_ns / (double)ps_max(all_seen_ns, 1);
    bool used_storage = now.faults > from.faults || now.bytes > task->frame.bytes;
    int64_t seen_ns = task->frame.on_file_ns + (used_storage ? task->frame.uninterruptible_ns : 0);
    int64_t storage_ns = ps_max(ps_min(now.storage_ns - from.storage_ns, waited_ns),
                                (int64_t)(per_seen * (double)seen_ns));
    /* Waits for fast storage are so short that the looks can miss them all. */
    if (!task->frame.asleep_ns)
        storage_ns =
            ps_max(storage_ns, ps_min(waited_ns, (now.bytes - from.bytes) * PS_MOST_NS_PER_BYTE));

    double *values = thread->values;
    values[PS_THREAD_STORAGE] = ps_unless_zero(storage_ns);
    values[PS_THREAD_FAULTS] = ps_unless_zero(now.faults - from.faults);
    values[PS_THREAD_ASLEEP] = ps_unless_zero(
        ps_min((int64_t)(per_seen * (double)task->frame.asleep_ns), waited_ns - storage_ns));
    values[PS_THREAD_BYTES] = ps_unless_zero(now.bytes - from.bytes);
    values[PS_THREAD_KERNEL] = ps_unless_zero(now.kernel_ns - from.kernel_ns);
    if (now.minor_faults - from.minor_faults >= LEAST_MINOR_FAULTS)
        values[PS_THREAD_MINOR_FAULTS] = (double)(now.minor_faults - from.minor_faults);
}

static void add_trail(struct ps_sampler *sampler, const struct ps_sample *sample,
                      struct ps_thread *thread, struct ps_task *task, int64_t awake_ns)
{
    const struct ps_trail *trail = ps_trails_find(&sampler->trails, task->tid);
    if (!trail || !sampler->trails.look_count)
        return;
    add_waits(
        thread, task,
        ps_min(awake_ns, ps_min(trail->ended_ns, sampler->now.time_ns) - task->frame.from_ns));
    ps_trail_describe(&sampler->trails, trail, sample, thread);
    int64_t naps = task->now.slices - task->frame.overdue_slices;
    if (thread->waited_on == PS_WAIT_TIMER && naps >= LEAST_NAPS &&
        task->frame.asleep_ns < naps * LONGEST_NAP_NS)
        thread->access = PS_ACCESS_POLL;
}

static int64_t weight_in_frame(const struct ps_sampler *sampler, const struct ps_task *task)
{
    int64_t span_ns = sampler->now.time_ns - sampler->frame_from.time_ns;
    const struct ps_trail *trail = ps_trails_find(&sampler->trails, task->tid);
    int64_t weight =
        ps_max(ps_active_ns(task->now, task->frame.from) - ps_max(task->usual_ns, 0),
               trail ? ps_trail_weight(&sampler->trails, trail) - ps_max(task->usual_ns, 0) : 0);
    if (ps_is_our_name(task->name))
        return 0;
    if (task->tid == sampler->game_tid)
        return ps_max(weight, 1);
    return task->frame.is_set && weight > (span_ns - sampler->usual_ns) / 5 ? weight : 0;
}

/* A thread that one in the sample waited for comes before any other. */
static struct ps_task *next_in_frame(struct ps_sampler *sampler, struct ps_sample *sample)
{
    for (size_t i = 0; i < sample->thread_count; i++) {
        int tid = (int)ps_or_zero(sample->threads[i].values[PS_THREAD_WAITED_FOR]);
        if (tid && !ps_sample_thread(sample, tid) && ps_trails_find(&sampler->trails, tid))
            return ps_tasks_find(&sampler->tasks, tid);
    }
    return ps_next_heaviest(sampler, sample, weight_in_frame);
}

/* A thread that has woken the frame's needs a moment to finish. One in the background goes on. */
static void see_who_finishes(struct ps_sampler *sampler, struct ps_sample *sample)
{
    for (int look = 0; look < LOOKS_AFTERWARDS; look++) {
        bool has_slept = false;
        for (size_t i = 0; i < sample->thread_count; i++) {
            struct ps_thread *thread = &sample->threads[i];
            const struct ps_trail *trail =
                ps_trails_find(&sampler->trails, (int)thread->values[PS_THREAD_ID]);
            if (!trail || !trail->call.is_running || thread->presents || thread->is_main ||
                ps_is_software_renderer(thread->name) ||
                !ps_is_awake(thread->states[PS_STATE_PARTS - 1]))
                continue;
            if (!has_slept)
                ps_sleep_until(ps_now() + PS_LOOK_NS);
            has_slept = true;
            ps_trail_look_afterwards(&sampler->trails, trail, thread);
        }
        if (has_slept)
            sampler->slept_from_ns = ps_now();
    }
}

/* The thread may have ended, and then has no name. */
static void add_longest_compile(struct ps_sampler *sampler, struct ps_sample *sample)
{
    int64_t longest_ns = (int64_t)(sample->values[PS_FRAME] / 5);
    struct ps_compiler *longest = NULL;
    for (size_t i = 0; i < PS_MOST_COMPILERS; i++) {
        struct ps_compiler *compiler = &sampler->pulse->compilers[i];
        int64_t ns = atomic_load(&compiler->total_ns) - sampler->compiled_ns[i];
        struct ps_thread *thread =
            ns > 0 ? ps_sample_thread(sample, atomic_load(&compiler->tid)) : NULL;
        if (thread) {
            thread->values[PS_THREAD_COMPILE] = (double)ns;
            thread->values[PS_THREAD_COMPILE_END] = (double)atomic_load(&compiler->end_ns);
        } else if (ns > longest_ns) {
            longest = compiler;
            longest_ns = ns;
        }
    }
    if (!longest)
        return;
    struct ps_task ended = {.tid = atomic_load(&longest->tid)};
    ps_task_read_state(&ended);
    struct ps_thread *thread = ps_sampling_add_thread(sampler, sample, ended.tid, ended.name);
    thread->values[PS_THREAD_COMPILE] = (double)longest_ns;
    thread->values[PS_THREAD_COMPILE_END] = (double)atomic_load(&longest->end_ns);
}

void ps_close_up_take(struct ps_sampler *sampler, int64_t frame_ns, int64_t presented_ns,
                      bool is_over)
{
    struct ps_sample sample;
    ps_set_totals(&sample, sampler->now, sampler->frame_from);
    sample.values[PS_PRESENTED] = (double)presented_ns;
    sample.values[PS_FRAME] = (double)frame_ns;
    sample.values[PS_USUAL_FRAME] = (double)sampler->usual_ns;
    if (is_over)
        ps_trails_last_look(&sampler->trails, &sampler->tasks, sampler->now.time_ns);
    if (sampler->has_scanned) {
        ps_tasks_scan(&sampler->tasks);
        PS_EACH_TASK(task, sampler)
        {
            if (!task->frame.is_set)
                ps_task_begin_frame(task, (struct ps_schedule){0}, sampler->now.time_ns);
        }
    }

    /* A standstill may have begun as early as the rest that it prolonged. */
    int64_t frozen_ns = sampler->now.frozen_ns - sampler->frame_from.frozen_ns;
    int64_t awake_ns =
        frame_ns - frozen_ns - (frozen_ns ? ps_max(sampler->tick_ns, PS_LONGEST_REST_NS) : 0);
    for (struct ps_task *task;
         sample.thread_count < PS_SAMPLE_THREADS - 1 && (task = next_in_frame(sampler, &sample));) {
        ps_task_read_state(task);
        struct ps_thread *thread = ps_sampling_add_thread(sampler, &sample, task->tid, task->name);
        if (!task->frame.is_set)
            continue;
        ps_set_schedule(thread, task->now, task->frame.from);
        add_trail(sampler, &sample, thread, task, awake_ns);
        thread->values[PS_THREAD_USUAL] = task->usual_ns < 0 ? NAN : (double)task->usual_ns;
        if (!is_over)
            continue;
        task->slow_storage_ns += (int64_t)ps_or_zero(thread->values[PS_THREAD_STORAGE]);
        task->slow_slices += task->now.slices - task->frame.from.slices;
        task->slow_running_ns += task->now.running_ns - task->frame.from.running_ns;
    }
    add_longest_compile(sampler, &sample);
    if (is_over) {
        sampler->slow_frames += 1 + (sampler->now.presents - sampler->last_tick.presents) / 2;
        sampler->credit -= FRAMES_PER_LINE;
        for (size_t i = 0; i < sample.thread_count; i++)
            sampler->credit -=
                FRAMES_PER_THREAD + (sample.threads[i].states[0] ? FRAMES_PER_TRAIL : 0);
    }
    if (isnan(sample.values[PS_FROZEN]))
        return;
    if (sampler->observer.close_up)
        sampler->observer.close_up(sampler->observer.owner, &sample, is_over);
    if (is_over && frame_ns - sampler->usual_ns >= PS_LONG_DELAY_NS / 2)
        see_who_finishes(sampler, &sample);
    sampler->sink(sampler->owner, &sample);
}
