#include "system/sampling.h"

#include <string.h>

void ps_follow(struct ps_task *task)
{
    if (!task || task->is_followed)
        return;
    task->is_followed = true;
    ps_task_read_schedule(task);
    ps_task_read_bytes(task);
    task->last_tick = task->now;
}

struct ps_thread *ps_add_thread(const struct ps_sampler *sampler, struct ps_sample *sample, int tid,
                                const char *name)
{
    struct ps_thread *thread = ps_sample_add_thread(sample);
    if (thread) {
        memcpy(thread->name, name, strlen(name) + 1);
        thread->presents = tid == sampler->presenter_tid;
        thread->is_main = tid == sampler->pid;
        thread->values[PS_THREAD_ID] = tid;
    }
    return thread;
}

void ps_set_schedule(struct ps_thread *thread, struct ps_schedule now, struct ps_schedule from)
{
    thread->values[PS_THREAD_RUNNING] = (double)ps_max(now.running_ns - from.running_ns, 0);
    thread->values[PS_THREAD_RUNNABLE] = (double)ps_max(now.runnable_ns - from.runnable_ns, 0);
}

void ps_set_totals(struct ps_sample *sample, struct ps_sampler_totals now,
                   struct ps_sampler_totals from)
{
    ps_sample_init(sample, (double)now.time_ns);
    sample->values[PS_SPAN] = (double)(now.time_ns - from.time_ns);
    sample->values[PS_OVER_QUOTA] = now.over_quota - from.over_quota;
    if (now.blind_ticks == from.blind_ticks)
        sample->values[PS_FROZEN] = (double)(now.frozen_ns - from.frozen_ns);
}

struct ps_thread *ps_find_thread(struct ps_sample *sample, int tid)
{
    for (size_t i = 0; i < sample->thread_count; i++) {
        if (sample->threads[i].values[PS_THREAD_ID] == tid)
            return &sample->threads[i];
    }
    return NULL;
}

struct ps_task *ps_next_heaviest(struct ps_sampler *sampler, struct ps_sample *sample,
                                 ps_weigh *weight_of)
{
    struct ps_task *heaviest = NULL;
    int64_t most = 0;
    PS_EACH_TASK(task, sampler)
    {
        int64_t weight = task->tid == sampler->presenter_tid ? INT64_MAX
                         : task->tid == sampler->pid         ? INT64_MAX - 1
                         : task->tid == sampler->self.tid    ? 0
                                                             : weight_of(sampler, task);
        if (weight > most && !ps_find_thread(sample, task->tid)) {
            heaviest = task;
            most = weight;
        }
    }
    return heaviest;
}
