/*
 * A frame is known to be slow only when it is over, so each tick reads the few threads that matter,
 * and remembers their counters as they stood just before the newest present:
 *
 *     ticks      |    |    |    |    |    |    |
 *     presents      P             (overdue)  P
 *     close-up   [_____________________________]
 *
 * While a frame is overdue, each tick also sees whether those threads sleep or wait for storage,
 * and the other threads are read once. The kernel counts neither kind of wait by default.
 */
#include "system/sampler.h"
#include "base/sandbox.h"

#include "base/memory.h"
#include "base/time.h"
#include "system/quota.h"
#include "system/tasks.h"

#include <presentscope/causes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHORTEST_TICK_NS (10 * PS_MS)
#define LONGEST_TICK_NS (100 * PS_MS)
/* The longest rest while frames are on time. A standstill shorter than a rest may go unseen. */
#define LONGEST_WAIT_FOR_FRAME_NS (20 * PS_MS)
#define LONG_DELAY_NS (30 * PS_MS)
#define RECENT_FRAMES 15
#define LEAST_STANDSTILL_NS (3 * PS_MS)

#define SLOW_FACTOR 1.3
#define AT_REST_NS (2 * PS_SECOND)

#define FIRST_TALLY_NS (250 * PS_MS)
#define TALLY_NS PS_SECOND
#define TALLY_THREADS 4
#define FOLLOWED_THREADS 5
#define LEAST_USUAL_WORK_NS (20 * PS_US)

struct totals {
    int64_t time_ns, presents, frozen_ns;
    int64_t blind_ticks; /* in which a standstill could not be told from a wait for a CPU */
    double over_quota;
};

struct ps_sampler {
    struct ps_pulse *pulse;
    ps_sample_sink *sink;
    void *owner;
    int pid;
    struct ps_kept_file quota;
    double cpu_share;

    struct ps_task self;
    int64_t tick_ns, slept_from_ns, due_ns;
    struct totals now, last_tick, frame_from, tallied;

    int64_t recent_ns[RECENT_FRAMES], recent_count, usual_ns;
    int64_t present_ns, credit, slow_frames;
    bool has_scanned;   /* during this frame */
    int64_t interim_ns; /* how long this frame must last for its next close-up before its end */
    int presenter_tid;
    unsigned presenter_changes;
    int64_t compiled_ns[PS_MOST_COMPILERS]; /* before this frame */

    double counted[PS_PRESENTED]; /* the totals behind a tally's values, as last read */
    int64_t tally_due_ns;
    bool has_tallied;
    int game_tid; /* of the busiest thread that works on every frame and does not present */
    struct ps_tasks tasks;
};

#define EACH_TASK(task, sampler)                                                                   \
    for (struct ps_task *task = (sampler)->tasks.items;                                            \
         task < (sampler)->tasks.items + (sampler)->tasks.count; task++)

static int64_t active_ns(struct ps_schedule now, struct ps_schedule before)
{
    return now.running_ns - before.running_ns + now.runnable_ns - before.runnable_ns;
}

static double unless_zero(int64_t value)
{
    return value > 0 ? (double)value : NAN;
}

static void follow(struct ps_task *task)
{
    if (!task || task->is_followed)
        return;
    task->is_followed = true;
    ps_task_read_schedule(task);
    ps_task_read_bytes(task);
    task->last_tick = task->now;
}

static struct ps_thread *add_thread(const struct ps_sampler *sampler, struct ps_sample *sample,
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

static void set_schedule(struct ps_thread *thread, struct ps_schedule now, struct ps_schedule from)
{
    thread->values[PS_THREAD_RUNNING] = (double)ps_max(now.running_ns - from.running_ns, 0);
    thread->values[PS_THREAD_RUNNABLE] = (double)ps_max(now.runnable_ns - from.runnable_ns, 0);
}

static void set_totals(struct ps_sample *sample, struct totals now, struct totals from)
{
    ps_sample_init(sample, (double)now.time_ns);
    sample->values[PS_SPAN] = (double)(now.time_ns - from.time_ns);
    sample->values[PS_OVER_QUOTA] = now.over_quota - from.over_quota;
    if (now.blind_ticks == from.blind_ticks)
        sample->values[PS_FROZEN] = (double)(now.frozen_ns - from.frozen_ns);
}

static struct ps_thread *find_thread(struct ps_sample *sample, int tid)
{
    for (size_t i = 0; i < sample->thread_count; i++) {
        if (sample->threads[i].values[PS_THREAD_ID] == tid)
            return &sample->threads[i];
    }
    return NULL;
}

/* How much a thread has to tell. At 0 it is left out. */
typedef int64_t weigh(const struct ps_sampler *sampler, const struct ps_task *task);

/* The next that the sample lacks: the presenting thread, the main one, and then by weight. */
static struct ps_task *next_heaviest(struct ps_sampler *sampler, struct ps_sample *sample,
                                     weigh *weight_of)
{
    struct ps_task *heaviest = NULL;
    int64_t most = 0;
    EACH_TASK(task, sampler)
    {
        int64_t weight = task->tid == sampler->presenter_tid ? INT64_MAX
                         : task->tid == sampler->pid         ? INT64_MAX - 1
                         : task->tid == sampler->self.tid    ? 0
                                                             : weight_of(sampler, task);
        if (weight > most && !find_thread(sample, task->tid)) {
            heaviest = task;
            most = weight;
        }
    }
    return heaviest;
}

/* Close-ups: what the threads did during one slow frame. */

#define FIRST_INTERIM_NS PS_SECOND

static void begin_task_frame(struct ps_task *task, struct ps_schedule from)
{
    memset(&task->frame, 0, sizeof(task->frame));
    task->frame.is_set = true;
    task->frame.from = from;
    task->frame.bytes = task->details.bytes;
}

/* The newest present fell after the last tick, so that is where its successor's close-up begins. */
static void begin_frame(struct ps_sampler *sampler)
{
    sampler->frame_from = sampler->last_tick;
    sampler->has_scanned = false;
    sampler->interim_ns = FIRST_INTERIM_NS;
    for (size_t i = 0; i < PS_MOST_COMPILERS; i++)
        sampler->compiled_ns[i] = atomic_load(&sampler->pulse->compilers[i].total_ns);
    EACH_TASK(task, sampler)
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

static void follow_overdue_frame(struct ps_sampler *sampler, int64_t so_far_ns)
{
    if (!sampler->has_scanned && so_far_ns - sampler->usual_ns >= LONG_DELAY_NS / 2) {
        sampler->has_scanned = true;
        ps_tasks_scan(&sampler->tasks);
        EACH_TASK(task, sampler)
        {
            if (!task->frame.is_set)
                begin_task_frame(task, task->now);
        }
    }
    EACH_TASK(task, sampler)
    {
        if (!task->is_followed || !task->frame.is_set || !ps_task_read_state(task))
            continue;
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
    int64_t waited_ns = ps_max(frame_ns - active_ns(task->now, task->frame.from), 0);
    int64_t storage_ns = ps_min(now.storage_ns - from.storage_ns, waited_ns);
    if (now.faults > from.faults || now.bytes > task->frame.bytes)
        storage_ns = ps_max(storage_ns, waited_ns * task->frame.uninterruptible / seen);
    /* Waits for fast storage are so short that the ticks can miss them all. */
    if (!task->frame.asleep)
        storage_ns =
            ps_max(storage_ns, ps_min(waited_ns, (now.bytes - from.bytes) * PS_MOST_NS_PER_BYTE));

    double *values = thread->values;
    values[PS_THREAD_STORAGE] = unless_zero(storage_ns);
    values[PS_THREAD_FAULTS] = unless_zero(now.faults - from.faults);
    values[PS_THREAD_ASLEEP] =
        unless_zero(ps_min(waited_ns * task->frame.asleep / seen, waited_ns - storage_ns));
    values[PS_THREAD_BYTES] = unless_zero(now.bytes - from.bytes);
    if (now.bytes > from.bytes)
        values[PS_THREAD_KERNEL] = (double)(now.kernel_ns - from.kernel_ns);
}

static int64_t weight_in_frame(const struct ps_sampler *sampler, const struct ps_task *task)
{
    int64_t span_ns = sampler->now.time_ns - sampler->frame_from.time_ns;
    int64_t weight = active_ns(task->now, task->frame.from) - ps_max(task->usual_ns, 0) +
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
        struct ps_thread *thread = ns > 0 ? find_thread(sample, atomic_load(&compiler->tid)) : NULL;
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
    struct ps_thread *thread = add_thread(sampler, sample, ended.tid, ended.name);
    thread->values[PS_THREAD_COMPILE] = (double)longest_ns;
    thread->values[PS_THREAD_COMPILE_END] = (double)atomic_load(&longest->end_ns);
}

/* Of a frame that is not over, it covers the time so far and leaves the tally alone. */
static void take_close_up(struct ps_sampler *sampler, int64_t frame_ns, int64_t presented_ns,
                          bool is_over)
{
    struct ps_sample sample;
    set_totals(&sample, sampler->now, sampler->frame_from);
    sample.values[PS_PRESENTED] = (double)presented_ns;
    sample.values[PS_FRAME] = (double)frame_ns;
    sample.values[PS_USUAL_FRAME] = (double)sampler->usual_ns;
    if (sampler->has_scanned) {
        ps_tasks_scan(&sampler->tasks);
        EACH_TASK(task, sampler)
        {
            if (!task->frame.is_set)
                begin_task_frame(task, (struct ps_schedule){0});
        }
    }

    /* A standstill may have begun as early as the rest that it prolonged. */
    int64_t frozen_ns = sampler->now.frozen_ns - sampler->frame_from.frozen_ns;
    int64_t awake_ns = frame_ns - frozen_ns -
                       (frozen_ns ? ps_max(sampler->tick_ns, LONGEST_WAIT_FOR_FRAME_NS) : 0);
    for (struct ps_task *task; sample.thread_count < PS_SAMPLE_THREADS - 1 &&
                               (task = next_heaviest(sampler, &sample, weight_in_frame));) {
        ps_task_read_state(task);
        struct ps_thread *thread = add_thread(sampler, &sample, task->tid, task->name);
        if (!task->frame.is_set)
            continue;
        set_schedule(thread, task->now, task->frame.from);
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
    if (!isnan(sample.values[PS_FROZEN]))
        sampler->sink(sampler->owner, &sample);
}

/* Tallies: what the process did in about a second, which also decides whom to follow. */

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
    set_schedule(thread, task->now, task->tallied);
    thread->values[PS_THREAD_FAULTS] = unless_zero(task->details.faults - before.faults);
    thread->values[PS_THREAD_STORAGE] =
        unless_zero(ps_max(task->details.storage_ns - before.storage_ns, task->slow_storage_ns));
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

static void find_game_thread(struct ps_sampler *sampler)
{
    int64_t most_ns = 0;
    sampler->game_tid = 0;
    EACH_TASK(task, sampler)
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
    EACH_TASK(task, sampler)
    {
        task->has_details = find_thread(busiest, task->tid) != NULL;
        if (task->has_details)
            follow(task);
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

static void keep_to_share(struct ps_sampler *sampler, double span)
{
    double share = (double)(sampler->self.now.running_ns - sampler->self.tallied.running_ns) / span;
    sampler->tick_ns =
        ps_clamp((int64_t)((double)sampler->tick_ns * sqrt(share / sampler->cpu_share)),
                 SHORTEST_TICK_NS, LONGEST_TICK_NS);
}

static void take_tally(struct ps_sampler *sampler)
{
    struct ps_sample sample;
    set_totals(&sample, sampler->now, sampler->tallied);
    sample.values[PS_PRESENTS] = (double)(sampler->now.presents - sampler->tallied.presents);
    count_process(sampler, &sample);
    ps_tasks_scan(&sampler->tasks);
    for (struct ps_task *task; sample.thread_count < FOLLOWED_THREADS &&
                               (task = next_heaviest(sampler, &sample, weight_in_tally));) {
        ps_task_read_state(task);
        ps_task_read_bytes(task);
        tally_thread(add_thread(sampler, &sample, task->tid, task->name), task);
    }
    EACH_TASK(task, sampler)
    learn_usual_work(sampler, task);
    find_game_thread(sampler);
    sampler->has_tallied = true;
    keep_to_share(sampler, sample.values[PS_SPAN]);
    begin_tally(sampler, &sample);
    sampler->tally_due_ns = sampler->now.time_ns + TALLY_NS;
    sample.thread_count = sample.thread_count < TALLY_THREADS ? sample.thread_count : TALLY_THREADS;
    sampler->sink(sampler->owner, &sample);
}

static void begin_tallies(struct ps_sampler *sampler)
{
    struct ps_sample none;
    ps_sample_init(&none, 0);
    count_process(sampler, &none);
    sampler->tally_due_ns = sampler->now.time_ns + FIRST_TALLY_NS;
    begin_tally(sampler, &none);
}

/* Ticks. */

/* These keep the samples under a fifth of the log. A long delay may borrow up to MOST_CREDIT. */
#define FRAMES_PER_TALLY 20
#define FRAMES_PER_CLOSE_UP 24
#define MOST_CREDIT (16 * FRAMES_PER_CLOSE_UP)

/* An engine whose jobs present from any thread has no presenting thread. */
static void find_presenter(struct ps_sampler *sampler)
{
    unsigned changes = atomic_load(&sampler->pulse->presenter_changes);
    int tid = atomic_load(&sampler->pulse->presenter_tid);
    sampler->presenter_tid = changes - sampler->presenter_changes <= 1 ? tid : 0;
    if (sampler->presenter_tid)
        follow(ps_tasks_find(&sampler->tasks, tid));
}

/* A standstill is time in which this thread was neither asleep by choice, nor running, nor
 * runnable. */
static void read_counters(struct ps_sampler *sampler)
{
    int64_t now_ns = ps_now(), planned_ns = ps_max(sampler->due_ns - sampler->slept_from_ns, 0);
    int64_t elapsed_ns = now_ns - sampler->slept_from_ns;
    struct ps_schedule before = sampler->self.now;
    bool is_known = ps_task_read_schedule(&sampler->self);
    int64_t still_ns = elapsed_ns - planned_ns - active_ns(sampler->self.now, before);
    sampler->slept_from_ns = ps_now();

    sampler->last_tick = sampler->now;
    sampler->now.time_ns = now_ns;
    EACH_TASK(task, sampler)
    {
        if (task->is_followed) {
            task->last_tick = task->now;
            ps_task_read_schedule(task);
            still_ns =
                ps_min(still_ns, elapsed_ns - (task->now.running_ns - task->last_tick.running_ns));
        }
    }
    if (ps_is_kept(&sampler->quota)) {
        sampler->now.over_quota = ps_quota_throttled(&sampler->quota);
        still_ns -= (int64_t)ps_or_zero(sampler->now.over_quota - sampler->last_tick.over_quota);
    }
    sampler->now.blind_ticks += !is_known;
    if (is_known && still_ns >= LEAST_STANDSTILL_NS)
        sampler->now.frozen_ns += still_ns;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void learn_frame_time(struct ps_sampler *sampler, int64_t frame_ns)
{
    int64_t sorted[RECENT_FRAMES];
    sampler->recent_ns[sampler->recent_count++ % RECENT_FRAMES] = frame_ns;
    size_t count = (size_t)ps_min(sampler->recent_count, RECENT_FRAMES);
    memcpy(sorted, sampler->recent_ns, sizeof(sorted));
    qsort(sorted, count, sizeof(*sorted), compare_times);
    sampler->usual_ns = sorted[(count - 1) / 2];
}

static int64_t slow_from_ns(const struct ps_sampler *sampler)
{
    return (int64_t)fmax(SLOW_FACTOR * (double)sampler->usual_ns,
                         (double)sampler->usual_ns + PS_LEAST_HITCH_EXCESS);
}

static bool is_slow(const struct ps_sampler *sampler, int64_t frame_ns)
{
    return sampler->usual_ns && frame_ns >= slow_from_ns(sampler);
}

static bool can_afford(const struct ps_sampler *sampler, int64_t frame_ns)
{
    bool is_long = frame_ns - sampler->usual_ns >= LONG_DELAY_NS;
    return sampler->credit - FRAMES_PER_CLOSE_UP >= (is_long ? -MOST_CREDIT : 0);
}

static void look_at_presents(struct ps_sampler *sampler, int64_t presents, int64_t present_ns)
{
    struct ps_pulse *pulse = sampler->pulse;
    int64_t count = presents - sampler->last_tick.presents;
    sampler->now.presents = presents;
    if (count == 0) {
        int64_t so_far_ns = sampler->now.time_ns - present_ns;
        if (!is_slow(sampler, so_far_ns) || !can_afford(sampler, so_far_ns))
            return;
        follow_overdue_frame(sampler, so_far_ns);
        /* The app may be killed before this frame ends. */
        if (so_far_ns >= sampler->interim_ns) {
            take_close_up(sampler, so_far_ns, sampler->now.time_ns, false);
            sampler->interim_ns = 2 * so_far_ns;
        }
        return;
    }
    int64_t longest_end_ns = atomic_load(&pulse->longest_end_ns);
    int64_t longest_ns = atomic_exchange(&pulse->longest_ns, 0);
    if (is_slow(sampler, longest_ns) && can_afford(sampler, longest_ns)) {
        take_close_up(sampler, longest_ns, longest_end_ns, true);
        sampler->credit -= FRAMES_PER_CLOSE_UP;
    }
    if (sampler->present_ns)
        learn_frame_time(sampler, (present_ns - sampler->present_ns) / count);
    sampler->present_ns = present_ns;
    sampler->credit = ps_min(sampler->credit + count, MOST_CREDIT);
    find_presenter(sampler);
    begin_frame(sampler);
}

/* There is nothing to see until the next present is overdue, and then there is. */
static int64_t rest_ns(const struct ps_sampler *sampler)
{
    int64_t now_ns = sampler->now.time_ns;
    int64_t overdue_ns = sampler->present_ns + slow_from_ns(sampler);
    if (now_ns - ps_max(sampler->present_ns, sampler->tallied.time_ns) > AT_REST_NS)
        return LONGEST_TICK_NS;
    if (sampler->now.presents == sampler->last_tick.presents && now_ns >= overdue_ns &&
        now_ns - overdue_ns < LONGEST_TICK_NS && can_afford(sampler, 0))
        return SHORTEST_TICK_NS;
    return ps_max(sampler->tick_ns, ps_min(overdue_ns - now_ns, LONGEST_WAIT_FOR_FRAME_NS));
}

int64_t ps_sampler_tick(struct ps_sampler *sampler)
{
    /* The presents are read first, so that the counters cover all of the frames that they end. */
    int64_t presents = atomic_load(&sampler->pulse->presents);
    int64_t present_ns = atomic_load(&sampler->pulse->present_ns);
    read_counters(sampler);
    look_at_presents(sampler, presents, present_ns);

    int64_t now_ns = sampler->now.time_ns;
    if (now_ns >= sampler->tally_due_ns && presents > sampler->last_tick.presents &&
        presents - sampler->tallied.presents >= FRAMES_PER_TALLY)
        take_tally(sampler);
    sampler->due_ns = now_ns + rest_ns(sampler);
    return sampler->due_ns;
}

struct ps_sampler *ps_sampler_create(struct ps_pulse *pulse, double cpu_share, ps_sample_sink *sink,
                                     void *owner)
{
    struct ps_sampler *sampler = calloc(1, sizeof(*sampler));
    if (!sampler)
        return NULL;
    sampler->pulse = pulse;
    sampler->sink = sink;
    sampler->owner = owner;
    sampler->cpu_share = cpu_share;
    sampler->pid = getpid();
    sampler->tick_ns = SHORTEST_TICK_NS;
    sampler->credit = MOST_CREDIT;
    sampler->quota = ps_quota_open("");
    sampler->self = (struct ps_task){.tid = gettid()};
    ps_tasks_scan(&sampler->tasks);
    follow(&sampler->self);

    sampler->due_ns = sampler->slept_from_ns = ps_now();
    sampler->now = (struct totals){.time_ns = sampler->due_ns,
                                   .presents = atomic_load(&pulse->presents),
                                   .over_quota = ps_quota_throttled(&sampler->quota)};
    begin_tallies(sampler);
    follow(ps_tasks_find(&sampler->tasks, sampler->pid));
    return sampler;
}

void ps_sampler_destroy(struct ps_sampler *sampler)
{
    if (!sampler)
        return;
    if (sampler->now.presents - sampler->tallied.presents >= FRAMES_PER_TALLY)
        take_tally(sampler);
    ps_tasks_close(&sampler->tasks);
    ps_task_unfollow(&sampler->self);
    ps_let_go(&sampler->quota);
    free(sampler);
}
