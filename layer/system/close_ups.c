#include "system/close_ups.h"

#include <presentscope/causes.h>
#include <string.h>

#define FIRST_INTERIM_NS PS_SECOND

static void begin_task_frame(struct ps_task *task, struct ps_schedule from)
{
    memset(&task->frame, 0, sizeof(task->frame));
    task->frame.is_set = true;
    task->frame.from = from;
    task->frame.bytes = task->details.bytes;
}

void ps_close_up_begin(struct ps_sampler *sampler)
{
    sampler->frame_from = sampler->last_tick;
    sampler->has_scanned = false;
    sampler->interim_ns = FIRST_INTERIM_NS;
    for (size_t i = 0; i < PS_MOST_COMPILERS; i++)
        sampler->compiled_ns[i] = atomic_load(&sampler->pulse->compilers[i].total_ns);
    PS_EACH_TASK(task, sampler)
    {
        if (task->is_followed && task->frame.is_set) {
            task->frames_seen++;
            task->frames_worked += task->now.running_ns > task->frame.from.running_ns;
        }
        task->frame.is_set = false;
        if (task->is_followed)
            begin_task_frame(task, task->last_tick);
    }
}

void ps_close_up_look(struct ps_sampler *sampler, int64_t so_far_ns)
{
    if (!sampler->has_scanned && so_far_ns - sampler->usual_ns >= PS_LONG_DELAY_NS / 2) {
        sampler->has_scanned = true;
        ps_tasks_scan(&sampler->tasks);
        PS_EACH_TASK(task, sampler)
        {
            if (!task->frame.is_set)
                begin_task_frame(task, task->now);
        }
    }
    PS_EACH_TASK(task, sampler)
    {
        if (!task->is_followed || !task->frame.is_set || !ps_task_read_state(task))
            continue;
        struct ps_syscall call;
        if (sampler->observer.look && ps_syscall_read(task->tid, &call))
            sampler->observer.look(sampler->observer.owner, task->tid, &call);
        if (!task->frame.is_overdue) {
            ps_task_read_bytes(task);
            task->frame.is_overdue = true;
            task->frame.overdue = task->details;
        }
        task->frame.asleep += task->state == 'S';
        task->frame.uninterruptible += task->state == 'D';
    }
}

/*
 * Shares the time that it was off the run queue between the states in which it was seen. A driver's
 * lock is uninterruptible too, so that counts as storage only if the thread has used storage.
 */
static void add_waits(struct ps_thread *thread, struct ps_task *task, int64_t frame_ns)
{
    if (!task->frame.is_overdue)
        return;
    ps_task_read_bytes(task);

    struct ps_details now = task->details, from = task->frame.overdue;
    int64_t seen = ps_max(task->frame.asleep + task->frame.uninterruptible, 1);
    int64_t waited_ns = ps_max(frame_ns - ps_active_ns(task->now, task->frame.from), 0);
    int64_t storage_ns = ps_min(now.storage_ns - from.storage_ns, waited_ns);
    if (now.faults > from.faults || now.bytes > task->frame.bytes)
        storage_ns = ps_max(storage_ns, waited_ns * task->frame.uninterruptible / seen);
    /* Waits for fast storage are so short that the ticks can miss them all. */
    if (!task->frame.asleep)
        storage_ns =
            ps_max(storage_ns, ps_min(waited_ns, (now.bytes - from.bytes) * PS_MOST_NS_PER_BYTE));

    double *values = thread->values;
    values[PS_THREAD_STORAGE] = ps_unless_zero(storage_ns);
    values[PS_THREAD_FAULTS] = ps_unless_zero(now.faults - from.faults);
    values[PS_THREAD_ASLEEP] =
        ps_unless_zero(ps_min(waited_ns * task->frame.asleep / seen, waited_ns - storage_ns));
    values[PS_THREAD_BYTES] = ps_unless_zero(now.bytes - from.bytes);
    if (now.bytes > from.bytes)
        values[PS_THREAD_KERNEL] = (double)(now.kernel_ns - from.kernel_ns);
}

static int64_t weight_in_frame(const struct ps_sampler *sampler, const struct ps_task *task)
{
    int64_t span_ns = sampler->now.time_ns - sampler->frame_from.time_ns;
    int64_t weight = ps_active_ns(task->now, task->frame.from) - ps_max(task->usual_ns, 0) +
                     task->frame.uninterruptible * sampler->tick_ns;
    if (task->tid == sampler->game_tid)
        return ps_max(weight, 1);
    return task->frame.is_set && weight > (span_ns - sampler->usual_ns) / 5 ? weight : 0;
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
    if (sampler->has_scanned) {
        ps_tasks_scan(&sampler->tasks);
        PS_EACH_TASK(task, sampler)
        {
            if (!task->frame.is_set)
                begin_task_frame(task, (struct ps_schedule){0});
        }
    }

    /* A standstill may have begun as early as the rest that it prolonged. */
    int64_t frozen_ns = sampler->now.frozen_ns - sampler->frame_from.frozen_ns;
    int64_t awake_ns =
        frame_ns - frozen_ns - (frozen_ns ? ps_max(sampler->tick_ns, PS_LONGEST_REST_NS) : 0);
    for (struct ps_task *task; sample.thread_count < PS_SAMPLE_THREADS - 1 &&
                               (task = ps_next_heaviest(sampler, &sample, weight_in_frame));) {
        ps_task_read_state(task);
        struct ps_thread *thread = ps_sampling_add_thread(sampler, &sample, task->tid, task->name);
        if (!task->frame.is_set)
            continue;
        ps_set_schedule(thread, task->now, task->frame.from);
        add_waits(thread, task, awake_ns);
        thread->values[PS_THREAD_USUAL] = task->usual_ns < 0 ? NAN : (double)task->usual_ns;
        if (!is_over)
            continue;
        task->slow_storage_ns += (int64_t)ps_or_zero(thread->values[PS_THREAD_STORAGE]);
        task->slow_slices += task->now.slices - task->frame.from.slices;
        task->slow_running_ns += task->now.running_ns - task->frame.from.running_ns;
    }
    add_longest_compile(sampler, &sample);
    if (is_over)
        sampler->slow_frames += 1 + (sampler->now.presents - sampler->last_tick.presents) / 2;
    if (isnan(sample.values[PS_FROZEN]))
        return;
    if (sampler->observer.close_up)
        sampler->observer.close_up(sampler->observer.owner, &sample, is_over);
    sampler->sink(sampler->owner, &sample);
}
