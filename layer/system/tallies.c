#include "system/tallies.h"

#include "base/memory.h"
#include "base/sandbox.h"

#include <string.h>
#include <sys/resource.h>

#define FIRST_TALLY_NS (250 * PS_MS)
#define TALLY_NS PS_SECOND
#define TALLY_THREADS 4
#define FOLLOWED_THREADS 5
#define LEAST_USUAL_WAKE_UPS 5
#define LEAST_USUAL_WORK_NS (20 * PS_US)

static double pressure_ns(const char *resource)
{
    char text[256];
    ps_read(text, sizeof(text), "/proc/pressure/%s", resource);
    return 1000 * ps_number_after(text, "total=");
}

static void count_process(struct ps_sampler *sampler, struct ps_sample *sample)
{
    struct rusage usage = {0};
    if (!ps_is_sandboxed())
        getrusage(RUSAGE_SELF, &usage);
    const struct {
        enum ps_value value;
        double total;
    } counters[] = {
        {PS_PROCESS_RUNNING, (double)ps_read_clock(CLOCK_PROCESS_CPUTIME_ID)},
        {PS_FAULTS, (double)usage.ru_majflt},
        {PS_CPU_PRESSURE, pressure_ns("cpu")},
        {PS_IO_PRESSURE, pressure_ns("io")},
        {PS_MEMORY_PRESSURE, pressure_ns("memory")},
    };
    for (size_t i = 0; i < PS_COUNT(counters); i++) {
        sample->values[counters[i].value] = counters[i].total - sampler->counted[counters[i].value];
        sampler->counted[counters[i].value] = counters[i].total;
    }
}

static int64_t weight_in_tally(const struct ps_sampler *sampler, const struct ps_task *task)
{
    int64_t weight = task->now.running_ns - task->tallied.running_ns + task->slow_storage_ns;
    return weight > (sampler->now.time_ns - sampler->tallied.time_ns) / 200 ? weight : 0;
}

static void tally_thread(struct ps_thread *thread, const struct ps_task *task)
{
    struct ps_details before = task->has_details ? task->tallied_details : task->details;
    ps_set_schedule(thread, task->now, task->tallied);
    thread->values[PS_THREAD_FAULTS] = ps_unless_zero(task->details.faults - before.faults);
    thread->values[PS_THREAD_STORAGE] =
        ps_unless_zero(ps_max(task->details.storage_ns - before.storage_ns, task->slow_storage_ns));
}

/*
 * A thread works on every frame if it gets a CPU about as often, or never rests. A job in the
 * background can look like that for a while, so it must hold for two tallies.
 */
static void learn_usual_work(const struct ps_sampler *sampler, struct ps_task *task)
{
    int64_t presents = sampler->now.presents - sampler->tallied.presents;
    int64_t frames = presents - sampler->slow_frames;
    int64_t running_ns = task->now.running_ns - task->tallied.running_ns;
    if (frames <= presents / 2)
        return;
    int64_t usual_ns =
        ps_clamp((running_ns - task->slow_running_ns) / frames, 0, sampler->usual_ns);
    int64_t slices = task->now.slices - task->tallied.slices - task->slow_slices;
    bool is_regular = (2 * slices >= frames && usual_ns >= LEAST_USUAL_WORK_NS) ||
                      2 * usual_ns >= sampler->usual_ns;
    is_regular &= 4 * task->frames_worked >= 3 * task->frames_seen;
    bool is_trusted = task->was_regular || task->tid == sampler->pid || !sampler->has_tallied;
    task->usual_ns =
        (is_regular && is_trusted) || task->tid == sampler->presenter_tid ? usual_ns : -1;
    task->was_regular = is_regular;
}

/* Tells a thread that is held up from one that sleeps, as ever, until the next frame or event. */
static void learn_usual_site(const struct ps_sampler *sampler, struct ps_task *task)
{
    struct ps_syscall call;
    if (task->now.slices - task->tallied.slices < LEAST_USUAL_WAKE_UPS ||
        task->tid == sampler->self.tid || ps_is_software_renderer(task->name) ||
        ps_is_our_name(task->name))
        return;
    if (!task->name[0])
        ps_task_read_state(task);
    memmove(task->usual_sites + 1, task->usual_sites,
            sizeof(task->usual_sites) - sizeof(*task->usual_sites));
    task->usual_sites[0] =
        ps_syscall_read(task->tid, &call) && !call.is_running ? ps_site_of(&call) : 0;
}

static void find_game_thread(struct ps_sampler *sampler)
{
    int64_t most_ns = 0;
    sampler->game_tid = 0;
    PS_EACH_TASK(task, sampler)
    {
        if (task->usual_ns > most_ns && task->tid != sampler->presenter_tid &&
            task->tid != sampler->self.tid && !ps_is_software_renderer(task->name)) {
            most_ns = task->usual_ns;
            sampler->game_tid = task->tid;
        }
    }
}

static void begin_tally(struct ps_sampler *sampler, struct ps_sample *busiest)
{
    PS_EACH_TASK(task, sampler)
    {
        task->has_details = ps_sample_thread(busiest, task->tid) != NULL;
        if (task->has_details)
            ps_task_follow(task);
        else
            ps_task_unfollow(task);
        task->tallied = task->now;
        task->frames_seen = task->frames_worked = 0;
        task->tallied_details = task->details;
        task->slow_running_ns = task->slow_slices = task->slow_storage_ns = 0;
    }
    sampler->self.tallied = sampler->self.now;
    sampler->tallied = sampler->now;
    sampler->slow_frames = 0;
    sampler->presenter_changes = atomic_load(&sampler->pulse->presenter_changes);
}

/* Overdue frames are left out: the credit bounds those, and longer ticks would not help. */
static void keep_to_share(struct ps_sampler *sampler, double span)
{
    double share = (double)(sampler->self.now.running_ns - sampler->self.tallied.running_ns -
                            sampler->looking_ns) /
                   span;
    sampler->looking_ns = 0;
    sampler->tick_ns =
        ps_clamp((int64_t)((double)sampler->tick_ns * sqrt(fmax(share, 0) / sampler->cpu_share)),
                 PS_SHORTEST_TICK_NS, PS_LONGEST_TICK_NS);
}

void ps_tally_take(struct ps_sampler *sampler)
{
    struct ps_sample sample;
    ps_set_totals(&sample, sampler->now, sampler->tallied);
    sample.values[PS_PRESENTS] = (double)(sampler->now.presents - sampler->tallied.presents);
    count_process(sampler, &sample);
    ps_tasks_scan(&sampler->tasks);
    for (struct ps_task *task; sample.thread_count < FOLLOWED_THREADS &&
                               (task = ps_next_heaviest(sampler, &sample, weight_in_tally));) {
        ps_task_read_state(task);
        ps_task_read_bytes(task);
        tally_thread(ps_sampling_add_thread(sampler, &sample, task->tid, task->name), task);
    }
    PS_EACH_TASK(task, sampler)
    {
        learn_usual_work(sampler, task);
        learn_usual_site(sampler, task);
    }
    find_game_thread(sampler);
    sampler->has_tallied = true;
    keep_to_share(sampler, sample.values[PS_SPAN]);
    begin_tally(sampler, &sample);
    if (sampler->observer.follow)
        sampler->observer.follow(sampler->observer.owner, &sample);
    sampler->tally_due_ns = sampler->now.time_ns + TALLY_NS;
    sample.thread_count = sample.thread_count < TALLY_THREADS ? sample.thread_count : TALLY_THREADS;
    sampler->sink(sampler->owner, &sample);
}

void ps_tallies_begin(struct ps_sampler *sampler)
{
    struct ps_sample none;
    ps_sample_init(&none, 0);
    count_process(sampler, &none);
    sampler->tally_due_ns = sampler->now.time_ns + FIRST_TALLY_NS;
    begin_tally(sampler, &none);
}
