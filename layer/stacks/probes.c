#include "stacks/probes.h"

#include "base/time.h"

#include <stdlib.h>
#include <unistd.h>

#define SURVEY_NS (250 * PS_MS)
#define LONG_IDLE_NS PS_SECOND
/* A thread that has just begun blocks all signals. After so many, there is one try for each survey.
 */
#define MOST_REFUSALS 3
#define SIGNAL_IS_TAKEN                                                                            \
    "perf is refused, and the app has its own use for the timer's signal, SIGURG"

#define EACH_THREAD(thread, probes)                                                                \
    for (struct ps_probed *thread = (probes)->items; thread < (probes)->items + (probes)->count;   \
         thread++)

int64_t ps_thread_cpu_ns(int tid)
{
    struct timespec time;
    return clock_gettime(ps_thread_clock(tid), &time) == 0 ? time.tv_sec * PS_SECOND + time.tv_nsec
                                                           : -1;
}

static bool has_probe(const struct ps_probed *thread)
{
    return thread->perf.clock || thread->timer;
}

static size_t cost_of(const struct ps_probes *probes, bool is_deep)
{
    return probes->method >= PS_STACKS_BY_TIMER
               ? 1
               : ps_perf_size(is_deep, probes->method == PS_STACKS_BY_PERF);
}

static void drain(struct ps_probes *probes, struct ps_probed *thread)
{
    if (thread->perf.clock)
        ps_perf_drain(&thread->perf, thread->tid, &probes->copies);
    if (thread->timer)
        ps_timer_drain(thread->timer, &probes->copies);
}

static void detach(struct ps_probes *probes, struct ps_probed *thread)
{
    drain(probes, thread);
    probes->allowance += has_probe(thread) ? cost_of(probes, thread->perf.is_deep) : 0;
    ps_perf_close(&thread->perf);
    if (thread->timer)
        ps_timer_close(thread->timer);
    thread->timer = NULL;
}

static bool is_chief(const struct ps_probes *probes, const struct ps_probed *thread)
{
    return thread->tid == probes->pid || thread->tid == probes->presenter_tid;
}

/* The main thread and the presenting one always get room. */
static bool make_room(struct ps_probes *probes, const struct ps_probed *wanting, size_t cost)
{
    while (probes->allowance < cost) {
        struct ps_probed *idlest = NULL;
        EACH_THREAD(thread, probes)
        {
            if (has_probe(thread) && !is_chief(probes, thread) &&
                (!idlest || thread->quiet_ns < idlest->quiet_ns))
                idlest = thread;
        }
        if (!idlest ||
            (!is_chief(probes, wanting) && wanting->quiet_ns - idlest->quiet_ns < LONG_IDLE_NS))
            return false;
        detach(probes, idlest);
    }
    return true;
}

static void attach(struct ps_probes *probes, struct ps_probed *thread, bool is_deep)
{
    bool is_timed = probes->method == PS_STACKS_BY_TIMER;
    size_t cost = cost_of(probes, is_deep);
    if (probes->reason || thread->is_ours || !make_room(probes, thread, cost))
        return;
    if (is_timed)
        thread->timer = ps_timer_open(thread->tid);
    else
        ps_perf_open(&thread->perf, thread->tid, is_deep, probes->method == PS_STACKS_BY_PERF);
    probes->allowance -= has_probe(thread) ? cost : 0;
}

static bool is_ours(int tid)
{
    char name[32];
    ps_read(name, sizeof(name), "/proc/self/task/%d/comm", tid);
    return tid != getpid() &&
           (strcmp(name, "presentscope\n") == 0 || strncmp(name, "presentscope-", 13) == 0);
}

static void list_threads(struct ps_probes *probes, int64_t now_ns)
{
    DIR *folder = ps_open_folder("/proc/self/task");
    for (struct dirent *entry;
         folder && probes->count < PS_MOST_PROBED && (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        struct ps_probed *thread = probes->items, *end = thread + probes->count;
        while (thread < end && thread->tid != tid)
            thread++;
        if (tid <= 0 || thread < end)
            continue;
        *thread = (struct ps_probed){.tid = tid, .is_ours = is_ours(tid), .quiet_ns = now_ns};
        probes->count++;
    }
    if (folder)
        closedir(folder);
}

static void survey(struct ps_probes *probes)
{
    if (probes->method == PS_STACKS_BY_TIMER && !ps_timer_has_signal()) {
        probes->method = PS_STACKS_ASLEEP_ONLY;
        probes->reason = SIGNAL_IS_TAKEN;
    }
    EACH_THREAD(thread, probes)
    {
        /* A new thread bears its parent's name for a moment. */
        if (!thread->is_surveyed)
            thread->is_ours = is_ours(thread->tid);
        thread->is_surveyed = true;
        bool is_shallow = thread->perf.clock && !thread->perf.is_deep;
        bool has_run = thread->quiet_ns > probes->surveyed_ns;
        /* The mask is full while the handler runs, which is over by the second look. */
        if (probes->reason || thread->is_ours || (is_shallow && is_chief(probes, thread)) ||
            (thread->timer && has_run && ps_timer_is_blocked_by(thread->tid) &&
             ps_timer_is_blocked_by(thread->tid)))
            detach(probes, thread);
        thread->refusals = thread->refusals ? MOST_REFUSALS - 1 : 0;
    }
}

/* It works while a frame is late, and a deeper ring would leave room for another. */
static bool deserves_depth(const struct ps_probes *probes, const struct ps_probed *thread)
{
    return thread->perf.clock && !thread->perf.is_deep && thread->ran_ns >= PS_SAMPLE_PERIOD_NS &&
           probes->allowance >= 2 * cost_of(probes, true);
}

void ps_probes_look(struct ps_probes *probes, int64_t now_ns, bool is_late)
{
    bool is_survey_due = now_ns - probes->surveyed_ns >= SURVEY_NS;
    if (is_survey_due) {
        survey(probes);
        probes->surveyed_ns = now_ns;
    }
    if (is_late || is_survey_due)
        list_threads(probes, now_ns);
    for (size_t i = probes->count; i-- > 0;) {
        struct ps_probed *thread = &probes->items[i];
        int64_t cpu_ns =
            thread->is_ours && !is_survey_due ? thread->cpu_ns : ps_thread_cpu_ns(thread->tid);
        thread->ran_ns = cpu_ns - thread->cpu_ns;
        thread->cpu_ns = cpu_ns;
        thread->quiet_ns = thread->ran_ns ? now_ns : thread->quiet_ns;
        /* It has ended, and another may have its id. */
        if (thread->ran_ns < 0) {
            detach(probes, thread);
            *thread = probes->items[--probes->count];
        }
    }
    EACH_THREAD(thread, probes)
    {
        if (is_late && deserves_depth(probes, thread)) {
            detach(probes, thread);
            attach(probes, thread, true);
        }
        if (has_probe(thread) || thread->refusals >= MOST_REFUSALS ||
            !(thread->ran_ns || !thread->cpu_ns || is_chief(probes, thread)))
            continue;
        attach(probes, thread, is_chief(probes, thread));
        thread->refusals = has_probe(thread) ? 0 : thread->refusals + 1;
    }
    if (!probes->looked_ns)
        probes->copies.whole_from_ns = ps_now();
    probes->looked_before_ns = probes->looked_ns;
    probes->looked_ns = now_ns;
}

void ps_probes_drain(struct ps_probes *probes)
{
    EACH_THREAD(thread, probes)
    drain(probes, thread);
}

void ps_probes_init(struct ps_probes *probes, bool is_wine)
{
    probes->pid = getpid();
    probes->method = ps_find_stack_method(is_wine, &probes->reason);
    probes->allowance = probes->method == PS_STACKS_BY_TIMER ? PS_MOST_TIMERS : ps_perf_allowance();
    if (probes->method == PS_STACKS_BY_TIMER && !ps_timer_take_signal(is_wine)) {
        probes->method = PS_STACKS_ASLEEP_ONLY;
        probes->reason = SIGNAL_IS_TAKEN;
    }
}

void ps_probes_finish(struct ps_probes *probes)
{
    EACH_THREAD(thread, probes)
    detach(probes, thread);
    probes->count = 0;
    ps_copies_trim(&probes->copies, PS_NEVER, 0);
}
