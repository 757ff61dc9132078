#include "runtime/runtime.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/thread.h"
#include "runtime/narrator.h"

#include <string.h>
#include <unistd.h>

/* How long after a capture's end a present that began within it may still be on its way to us. */
#define STRAGGLER_NS (100 * PS_MS)
#define STALL_NS (500 * PS_MS)
#define RETRY_SPACING_NS (200 * PS_MS)
#define IDLE_RETRY_SPACING_NS PS_SECOND
/* A round that comes this much too late shows that the whole process stood still. */
#define STANDSTILL_NS (500 * PS_MS)
/* The worker may be stuck on a lock of the driver's that the exiting thread holds. */
#define LONGEST_DRIVER_WAIT_NS (500 * PS_MS)
#define EXIT_POLL_NS (100 * PS_US)

static struct ps_pass plan_pass(struct ps_runtime *runtime, enum ps_phase phase, bool is_last,
                                int64_t now_ns)
{
    if (now_ns - STANDSTILL_NS > runtime->expected_ns)
        runtime->resumed_ns = now_ns;
    if (phase == PS_FINISHING)
        ps_captures_cut(&runtime->captures, PS_ANY_CAPTURE, "the app exited");
    int64_t known_ns = ps_max(now_ns - STRAGGLER_NS, ps_presents_known_until(&runtime->hub) - 1);
    return (struct ps_pass){
        .phase = phase,
        .ended_capture = ps_captures_ended_by(&runtime->captures, is_last ? PS_NEVER : known_ns),
        .overdue_capture = ps_captures_ended_by(&runtime->captures, now_ns - PS_PATIENCE_NS),
        .resumed_ns = runtime->resumed_ns,
    };
}

/* Returns whether a capture that has ended is still waiting for its frames. */
static bool close_captures(struct ps_runtime *runtime, const struct ps_pass *pass,
                           uint32_t owed_capture)
{
    uint32_t limit = owed_capture <= pass->ended_capture ? owed_capture : pass->ended_capture + 1;
    for (struct ps_capture capture; ps_captures_take(&runtime->captures, limit, &capture);) {
        ps_recorder_close_capture(&runtime->recorder, &capture, &runtime->silence);
        ps_receipt_drop(capture.receipt);
    }
    return ps_captures_ended_by(&runtime->captures, PS_NEVER) != 0;
}

/* Returns whether lines are still on their way. A disk that fails gets one last try at the end. */
static bool tend_writer(struct ps_runtime *runtime, bool is_last)
{
    struct ps_writer *writer = &runtime->writer;
    if (!is_last || !runtime->has_retried)
        ps_writer_retry(writer, is_last ? 0 : RETRY_SPACING_NS);
    runtime->has_retried = is_last;

    atomic_store(&runtime->is_stalled, ps_writer_stall_ns(writer) > STALL_NS);
    if (atomic_load(&runtime->is_stalled))
        PS_WARN_ONCE("writing the log has stalled: frames are counted as lost once 4 MiB wait");
    if (!is_last && ps_writer_is_failing(writer))
        return false;
    return ps_writer_is_busy(writer);
}

static const char *no_effect_on(const struct ps_stream *stream, const struct ps_settings *settings,
                                enum ps_setting_id id)
{
    const char *method = ps_pacing_method_name(stream->pacing.method);
    int choice = id == PS_SETTING_PACING ? ps_choice(settings, id) : PS_PACING_AUTO;
    if (choice == PS_PACING_AUTO)
        return id == PS_SETTING_PACING ? NULL : stream->no_effect[id];
    bool is_capped = settings->value[PS_SETTING_FPS] != 0 && stream->pacing.period_ns;
    return is_capped && strcmp(method, ps_setting_table[id].choices[choice]) != 0
               ? stream->pacing.reason
               : NULL;
}

static void publish_no_effect(struct ps_runtime *runtime)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const char *reason = NULL;
        for (const struct ps_track *track = runtime->hub.tracks;
             track && ps_setting_table[id].is_live; track = track->next) {
            if (!track->last_ticket || atomic_load(&track->closed))
                continue;
            reason = no_effect_on(&track->stream, ps_settings_of(runtime), id);
            if (!reason)
                break;
        }
        if (reason != atomic_load(&runtime->no_effect[id]))
            atomic_store(&runtime->no_effect[id], reason);
    }
    atomic_store(&runtime->no_effect_ns, runtime->recorder.newest_present_ns);
}

static struct ps_round work(void *owner, bool wind_up)
{
    struct ps_runtime *runtime = owner;
    enum ps_phase phase = atomic_load(&runtime->phase);
    bool is_last = phase == PS_FINISHING || (wind_up && ps_hub_is_empty(&runtime->hub));
    int64_t now_ns = ps_now();
    struct ps_pass pass = plan_pass(runtime, phase, is_last, now_ns);
    atomic_store(&runtime->unread_notes, 0);
    ps_recorder_take_requests(&runtime->recorder);
    struct ps_progress progress = ps_hub_drain(&runtime->hub, pass);
    bool is_measuring =
        atomic_load(&runtime->captures.running) || atomic_load(&runtime->wants_every_frame);
    int64_t sign_ns =
        ps_silence_follow(&runtime->silence, &runtime->hub, phase, is_measuring, now_ns);
    bool is_closing = close_captures(runtime, &pass, progress.owed_capture);
    bool is_recording =
        ps_recorder_work(&runtime->recorder, &runtime->hub, &runtime->silence, is_last);
    bool is_writing = tend_writer(runtime, is_last) || is_recording;
    publish_no_effect(runtime);

    /* A capture's log ends sooner if a later frame shows that none of its own is still to come. */
    bool wants_every_frame = ps_recorder_is_keeping(&runtime->recorder) ||
                             (is_closing && atomic_load(&runtime->waiters));
    if (wants_every_frame != atomic_load(&runtime->wants_every_frame))
        atomic_store(&runtime->wants_every_frame, wants_every_frame);

    bool is_done = is_last && !is_closing && !is_writing;
    if (is_done)
        ps_writer_stop(&runtime->writer);
    if (phase != PS_FINISHING || is_done)
        atomic_store(&runtime->reached_phase, phase);
    runtime->expected_ns = progress.pending ? ps_now() : PS_NEVER;

    /* A capture with a duration gets its last line on time, even if the app has no device left. */
    int64_t due_ns = ps_captures_due_ns(&runtime->captures);
    bool lingers = is_done && wind_up && due_ns != PS_NEVER && atomic_load(&runtime->may_linger);
    if (ps_writer_is_failing(&runtime->writer))
        due_ns = ps_min(due_ns, ps_now() + IDLE_RETRY_SPACING_NS);
    return (struct ps_round){
        .new_events = progress.new_events,
        .due_ns = ps_min(due_ns, sign_ns),
        .is_followed = progress.is_followed || is_closing,
        /* During a silence, the next sign of life is soon enough to see how a write went. */
        .is_busy =
            progress.pending || is_closing || is_recording || (is_writing && sign_ns == PS_NEVER),
        .is_urgent = (is_closing || is_writing) && atomic_load(&runtime->waiters),
        .is_awaited = phase == PS_FINISHING && !is_done,
        .is_wound_up = is_done && wind_up && !lingers,
        .is_stalled = atomic_load(&runtime->is_stalled) || lingers,
    };
}

void ps_runtime_init(struct ps_runtime *runtime, const struct ps_settings *settings)
{
    *runtime = (struct ps_runtime){.pid = getpid(), .expected_ns = PS_NEVER};
    pthread_mutex_init(&runtime->names_lock, NULL);
    pthread_mutex_init(&runtime->change_lock, NULL);
    ps_snapshots_init(&runtime->snapshots, settings);
    settings = ps_settings_of(runtime);
    ps_captures_init(&runtime->captures, settings);
    ps_writer_init(&runtime->writer);
    ps_recorder_init(&runtime->recorder, &runtime->writer, &runtime->names, &runtime->captures,
                     settings, &runtime->sign);
    runtime->wants_every_frame = runtime->recorder.keep_ns != 0;
    ps_silence_init(&runtime->silence);
    ps_subscribe(&runtime->hub.subscribers, &runtime->silence.subscriber);
    ps_subscribe(&runtime->hub.subscribers, &runtime->recorder.subscriber);
    ps_worker_init(&runtime->worker, work, runtime);
}

void ps_runtime_adopt(struct ps_runtime *runtime, struct ps_track *track,
                      const struct ps_app_names *names)
{
    pthread_mutex_lock(&runtime->names_lock);
    if (!atomic_load(&runtime->has_presenter)) {
        runtime->names = *names;
        if (runtime->recorder.keep_ns && ps_settings_of(runtime)->dir[0] && !ps_is_sandboxed())
            ps_black_box_create(&runtime->recorder.box, ps_settings_of(runtime));
    }
    atomic_store(&runtime->has_presenter, true);
    pthread_mutex_unlock(&runtime->names_lock);

    track->box = runtime->recorder.box.mapped;
    if (track->box)
        atomic_store(&track->box->is_device_lost, false);
    ps_narrate(track);
    ps_hub_adopt(&runtime->hub, track);
    ps_worker_retain(&runtime->worker);
}

void ps_runtime_close(struct ps_runtime *runtime, struct ps_track *track)
{
    atomic_store(&track->closed, true);
    ps_worker_release(&runtime->worker);
}

static pthread_key_t thread_end;
static bool has_thread_end;

static void stop_lingering(void *owner)
{
    struct ps_runtime *runtime = owner;
    atomic_store(&runtime->may_linger, false);
    if (!runtime->is_inherited)
        ps_worker_wake(&runtime->worker);
}

static void create_thread_end(void)
{
    has_thread_end = pthread_key_create(&thread_end, stop_lingering) == 0;
}

/* A process that ends by pthread_exit lives while any thread does, so ours must not be the last. */
static bool can_tell_thread_end(struct ps_runtime *runtime)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_end);
    return has_thread_end && pthread_setspecific(thread_end, runtime) == 0;
}

void ps_runtime_rest_if_unused(struct ps_runtime *runtime)
{
    if (atomic_load(&runtime->phase) != PS_RUNNING)
        return;
    atomic_store(&runtime->may_linger,
                 atomic_load(&runtime->captures.duration_ns) && can_tell_thread_end(runtime));
    ps_worker_stop_if_unused(&runtime->worker);
}

void ps_runtime_summon(struct ps_runtime *runtime)
{
    /* Before the first swapchain there are no names for a header; the request waits for it. */
    if (!atomic_load(&runtime->has_presenter) || atomic_load(&runtime->phase) != PS_RUNNING)
        return;
    ps_worker_summon(&runtime->worker);
}

static bool has_reached(const struct ps_runtime *runtime, enum ps_phase phase)
{
    return atomic_load(&runtime->reached_phase) >= phase;
}

void ps_runtime_leave_driver(struct ps_runtime *runtime)
{
    atomic_store(&runtime->phase, PS_LEAVING_DRIVER);
    ps_worker_wake(&runtime->worker);
    for (int64_t limit_ns = ps_now() + LONGEST_DRIVER_WAIT_NS;
         atomic_load(&runtime->worker.is_running) && !has_reached(runtime, PS_LEAVING_DRIVER) &&
         ps_now() < limit_ns;)
        ps_sleep_until(ps_now() + EXIT_POLL_NS);
}

void ps_runtime_finish(struct ps_runtime *runtime)
{
    /* A child of _Fork or clone has run no fork handler, and lacks the black box. */
    if (!atomic_load(&runtime->has_presenter) || runtime->pid != getpid())
        return;
    bool is_stuck =
        atomic_load(&runtime->worker.is_running) && !has_reached(runtime, PS_LEAVING_DRIVER);
    int64_t limit_ns = ps_now() + (is_stuck ? LONGEST_DRIVER_WAIT_NS : PS_LONGEST_APP_WAIT_NS);
    atomic_store(&runtime->phase, PS_FINISHING);
    ps_worker_force_round(&runtime->worker);
    while (!has_reached(runtime, PS_FINISHING) && ps_now() < limit_ns) {
        ps_sleep_until(ps_now() + EXIT_POLL_NS);
        if (!atomic_load(&runtime->worker.is_running))
            ps_worker_force_round(&runtime->worker);
    }
    ps_black_box_remove(&runtime->recorder.box);
}
