#include "system/sampling.h"

#include <string.h>

struct ps_thread *ps_sampling_add_thread(const struct ps_sampler *sampler, struct ps_sample *sample,
                                         int tid, const char *name)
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

void ps_set_totals(struct ps_sample *sample, struct ps_totals now, struct ps_totals from)
{
    ps_sample_init(sample, (double)now.time_ns);
    sample->values[PS_SPAN] = (double)(now.time_ns - from.time_ns);
    sample->values[PS_OVER_QUOTA] = now.over_quota - from.over_quota;
    if (now.blind_ticks == from.blind_ticks)
        sample->values[PS_FROZEN] = (double)(now.frozen_ns - from.frozen_ns);
}

struct ps_thread *ps_sample_thread(struct ps_sample *sample, int tid)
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
        if (weight > most && !ps_sample_thread(sample, task->tid)) {
            heaviest = task;
            most = weight;
        }
    }
    return heaviest;
}
