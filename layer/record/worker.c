#include "record/worker.h"

#include "base/config.h"
#include "base/hot.h"
#include "base/thread.h"
#include "base/time.h"
#include "gpu/gpu.h"
#include "log/file.h"
#include "log/lines.h"
#include "record/capture.h"
#include "record/recorder.h"
#include "sources/source.h"

#include <semaphore.h>
#include <stdlib.h>

#define SHORTEST_PERIOD_NS PS_MS
#define LONGEST_PERIOD_NS (50 * PS_MS)
#define EVENTS_PER_PASS 64
#define FLUSH_PERIOD_NS (90 * PS_MS)
#define LINGER_NS (250 * PS_MS)
#define STALL_NS (500 * PS_MS)
#define LONGEST_APP_WAIT_NS (2 * PS_SECOND)
#define MOST_CLOSED_TRACKS 4

PS_HOT_DATA static unsigned generation;

PS_HOT_DATA static struct worker {
    /* Read on every present, so kept apart from all that changes. */
    alignas(PS_CACHE_LINE) atomic_bool asleep;

    alignas(PS_CACHE_LINE) sem_t wake;
    atomic_bool exiting;
    _Atomic(struct ps_track *) adopted; /* newest first */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool ready, has_thread, stop_wanted, stopped, stalled;
    uint32_t swapchains, open_tracks;

    /* Its holder is "the worker" to the recorder and the log. The exit handlers take over by it. */
    pthread_mutex_t role;
    struct ps_track *tracks;
    int64_t flushed_ns;
} worker = {.lock = PTHREAD_MUTEX_INITIALIZER, .role = PTHREAD_MUTEX_INITIALIZER};

struct progress {
    uint64_t new_events;
    bool pending, unfinished;
};

static void collect_adopted(void)
{
    struct ps_track **end = &worker.tracks;
    while (*end)
        end = &(*end)->next;
    for (struct ps_track *track = atomic_exchange(&worker.adopted, NULL), *next; track;
         track = next) {
        next = track->next;
        ps_track_prefault(track);
        track->next = *end;
        *end = track;
    }
}

static struct progress record_tracks(enum ps_record_mode mode)
{
    struct progress progress = {0};
    unsigned closed_tracks = 0;

    collect_adopted();
    for (struct ps_track **link = &worker.tracks, *track; (track = *link);) {
        uint64_t head = atomic_load(&track->head);
        progress.new_events += head - track->seen_head;
        track->seen_head = head;

        bool closed = atomic_load(&track->closed);
        enum ps_track_state state = ps_record(track, mode);
        if (closed && state == PS_TRACK_FINISHED) {
            *link = track->next;
            ps_gpu_release(track->gpu);
            ps_track_destroy(track);
            continue;
        }
        /* An app that keeps recreating its swapchain during a stall must not fill the memory. */
        if (closed && state == PS_TRACK_BLOCKED && ++closed_tracks > MOST_CLOSED_TRACKS)
            ps_track_drop_frames(track);
        progress.pending |= state == PS_TRACK_PENDING || state == PS_TRACK_BLOCKED;
        progress.unfinished |= track->last_sequence < atomic_load(&track->captured);
        link = &track->next;
    }
    return progress;
}

/* Returns whether the worker must come back for the log's sake. */
static bool tend_log(const struct progress *progress, int64_t now_ns)
{
    bool ending = ps_lines_need_end() && now_ns >= ps_capture_end_ns();
    if (ending && !progress->unfinished && now_ns - ps_capture_end_ns() > LINGER_NS &&
        ps_log_has_room())
        ps_line_end();
    if (now_ns - worker.flushed_ns >= FLUSH_PERIOD_NS && ps_log_flush())
        worker.flushed_ns = now_ns;
    if (ps_log_stall_ns() > STALL_NS)
        PS_WARN_ONCE(
            "writing the log has stalled: frames are counted as lost once the buffers fill");
    return (ending && !progress->unfinished) || ps_log_stall_ns();
}

/*
 * Returns whether the worker may sleep until it is woken. The flag goes up one pass ahead, so that
 * a present either sees it or is seen by that pass. This spares each present a memory fence.
 */
static bool fall_asleep(bool is_idle)
{
    bool was_drowsy = atomic_load(&worker.asleep);
    if (was_drowsy != is_idle)
        atomic_store(&worker.asleep, is_idle);
    return was_drowsy && is_idle;
}

/* Returns whether the thread is to end. Sets `hurry` while an app's thread waits for that. */
static bool try_to_stop(bool *hurry)
{
    pthread_mutex_lock(&worker.lock);
    worker.stalled = ps_log_stall_ns() > STALL_NS;
    *hurry = worker.stop_wanted && !worker.stalled;
    bool wanted = worker.stop_wanted && !worker.tracks && !atomic_load(&worker.adopted);
    pthread_mutex_unlock(&worker.lock);

    /* Closing may block on the disk, and an app that creates a swapchain must not wait for it. */
    bool closed = wanted && ps_log_try_close();

    pthread_mutex_lock(&worker.lock);
    bool stopped = worker.stopped = closed && worker.stop_wanted && !atomic_load(&worker.adopted);
    pthread_cond_broadcast(&worker.changed);
    pthread_mutex_unlock(&worker.lock);
    return stopped;
}

static void rest(bool until_woken, int64_t until_ns)
{
    if (until_woken) {
        sem_wait(&worker.wake);
    } else {
        struct timespec until = ps_timespec(until_ns);
        sem_clockwait(&worker.wake, CLOCK_MONOTONIC, &until);
    }
}

static void *run_worker(void *unused)
{
    int64_t period_ns = SHORTEST_PERIOD_NS, active_ns = ps_now();
    for (;;) {
        pthread_mutex_lock(&worker.role);
        int64_t now_ns = ps_now();
        struct progress progress = record_tracks(
            atomic_load(&worker.exiting) ? PS_RECORD_WITHOUT_VULKAN : PS_RECORD_NORMAL);
        bool busy = tend_log(&progress, now_ns) || progress.pending, hurry;
        bool stopped = try_to_stop(&hurry);
        if (progress.new_events)
            active_ns = now_ns;
        bool asleep = fall_asleep(!stopped && !busy && !hurry && now_ns - active_ns > LINGER_NS &&
                                  ps_log_flush());
        pthread_mutex_unlock(&worker.role);
        if (stopped)
            return unused;

        period_ns =
            period_ns * EVENTS_PER_PASS / ps_max((int64_t)progress.new_events, EVENTS_PER_PASS / 2);
        period_ns = asleep || hurry ? SHORTEST_PERIOD_NS
                                    : ps_clamp(period_ns, SHORTEST_PERIOD_NS, LONGEST_PERIOD_NS);
        rest(asleep, now_ns + period_ns);
    }
}

static bool lock_in_time(pthread_mutex_t *lock)
{
    struct timespec limit = ps_timespec(ps_read_clock(CLOCK_REALTIME) + LONGEST_APP_WAIT_NS);
    return pthread_mutex_timedlock(lock, &limit) == 0;
}

/* Runs before the exit handlers of the drivers, which must not find our threads inside them. */
static void leave_vulkan(void)
{
    if (atomic_exchange(&worker.exiting, true) || !lock_in_time(&worker.role))
        return;
    collect_adopted();
    for (struct ps_track *track = worker.tracks; track; track = track->next) {
        if (!lock_in_time(&track->lock))
            continue;
        if (track->source)
            ps_source_retire(track->source);
        pthread_mutex_unlock(&track->lock);
    }
    pthread_mutex_unlock(&worker.role);
}

/* Runs after the app's own exit handlers, which may still present or clean up. */
__attribute__((destructor)) static void finish_log(void)
{
    if (!atomic_load(&worker.exiting) || !lock_in_time(&worker.role))
        return;
    for (int64_t limit_ns = ps_now() + LONGEST_APP_WAIT_NS; ps_now() < limit_ns;) {
        if (!record_tracks(PS_RECORD_LAST).pending && ps_log_has_room()) {
            ps_line_end();
            if (ps_log_try_close())
                break;
        }
        if (ps_log_stall_ns() > LONGEST_APP_WAIT_NS)
            break;
        ps_sleep_until(ps_now() + 100 * PS_US);
    }
    pthread_mutex_unlock(&worker.role);
}

static void forget_parent(void)
{
    generation++;
    worker = (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .role = PTHREAD_MUTEX_INITIALIZER};
    ps_log_forget();
    ps_lines_forget();
    ps_capture_forget();
}

static void prepare_locked(const struct ps_app_names *names)
{
    static bool has_handlers;
    if (!has_handlers)
        has_handlers = atexit(leave_vulkan) == 0 && pthread_atfork(NULL, NULL, forget_parent) == 0;
    if (worker.ready)
        return;
    sem_init(&worker.wake, 0, 0);
    ps_cond_init(&worker.changed);
    ps_lines_init(names);
    worker.ready = true;
}

static void join_if_stopped_locked(void)
{
    if (worker.stopped) {
        pthread_join(worker.thread, NULL);
        worker.has_thread = worker.stopped = false;
    }
}

void ps_worker_adopt(struct ps_track *track, const struct ps_app_names *names)
{
    pthread_mutex_lock(&worker.lock);
    prepare_locked(names);
    track->facts.number = ++worker.swapchains;
    track->next = atomic_load(&worker.adopted);
    while (!atomic_compare_exchange_weak(&worker.adopted, &track->next, track))
        continue;
    worker.open_tracks++;
    worker.stop_wanted = false;

    join_if_stopped_locked();
    if (!worker.has_thread)
        worker.has_thread = ps_thread_start(&worker.thread, "presentscope", run_worker, NULL);
    if (!worker.has_thread)
        PS_WARN_ONCE("cannot start a thread: most frames will be counted as lost");
    pthread_mutex_unlock(&worker.lock);
    ps_worker_nudge();
}

void ps_worker_close(struct ps_track *track)
{
    atomic_store(&track->closed, true);
    pthread_mutex_lock(&worker.lock);
    worker.open_tracks--;
    pthread_mutex_unlock(&worker.lock);
    sem_post(&worker.wake);
}

void ps_worker_nudge(void)
{
    if (atomic_load(&worker.asleep) && atomic_exchange(&worker.asleep, false))
        sem_post(&worker.wake);
}

void ps_worker_stop_if_unused(void)
{
    pthread_mutex_lock(&worker.lock);
    if (worker.has_thread && worker.open_tracks == 0) {
        int64_t limit_ns = ps_now() + LONGEST_APP_WAIT_NS;
        worker.stop_wanted = true;
        sem_post(&worker.wake);
        while (worker.has_thread && worker.stop_wanted && !worker.stopped && !worker.stalled &&
               ps_cond_wait_until(&worker.changed, &worker.lock, limit_ns))
            continue;
        join_if_stopped_locked();
    }
    pthread_mutex_unlock(&worker.lock);
}

unsigned ps_worker_generation(void)
{
    return generation;
}
