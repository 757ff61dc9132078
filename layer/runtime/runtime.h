/*
 * The one object behind the hooks. It owns the settings, the captures, the hub with every
 * swapchain's track, the logs, and the worker and writer threads. Nothing here knows Vulkan. Any
 * thread may call these; each member's header says which threads may use it.
 */
#ifndef PS_RUNTIME_RUNTIME_H
#define PS_RUNTIME_RUNTIME_H

#include "core/hub.h"
#include "runtime/focus.h"
#include "runtime/recorder.h"
#include "runtime/snapshots.h"
#include "runtime/worker.h"

struct ps_runtime {
    /* What each present reads runs from the end of `captures` to the start of `snapshots`. */
    struct ps_captures captures;
    bool is_inherited;             /* this is a fork's child: only forward its calls */
    atomic_bool wants_every_frame; /* outside a capture too; the worker sets it */
    ps_shared_sign sign;
    struct ps_worker worker;
    struct ps_snapshots snapshots;

    pid_t pid;

    /* For runtime/actions.h. */
    atomic_uint unread_notes, unnamed_marks;
    pthread_mutex_t change_lock;
    int windows[PS_FOCUS_KINDS];       /* under that lock: how many listeners say each */
    _Atomic enum ps_hud_size last_hud; /* before it was last changed while it was shown */
    atomic_uint waiters;               /* how many clients are waiting for an answer */

    /* Set with the first swapchain, before the worker starts. */
    pthread_mutex_t names_lock;
    struct ps_app_names names;
    atomic_bool has_presenter;

    /* The exiting thread sets `phase`; the worker answers when it has done what that asks. */
    _Atomic enum ps_phase phase, reached_phase;
    atomic_bool is_stalled;
    atomic_bool may_linger; /* the thread that destroyed the last device has not ended */

    /* For `ctl`: why each live setting does nothing in any window, or NULL. The worker sets it. */
    _Atomic(const char *) no_effect[PS_SETTING_COUNT];
    _Atomic int64_t no_effect_ns; /* that holds for the presents up to this one */

    /* The worker's. */
    struct ps_hub hub;
    struct ps_silence silence;
    struct ps_writer writer;
    struct ps_recorder recorder;
    int64_t expected_ns, resumed_ns;
    bool has_retried;
};

/* A runtime lasts as long as its process. */
void ps_runtime_init(struct ps_runtime *runtime, const struct ps_settings *settings);

static inline const struct ps_settings *ps_settings_of(const struct ps_runtime *runtime)
{
    return ps_snapshots_current(&runtime->snapshots);
}

/* Whether frames are resolved and published outside a capture too. */
static inline bool ps_measures_always(const struct ps_runtime *runtime,
                                      const struct ps_settings *settings)
{
    return atomic_load_explicit(&runtime->wants_every_frame, memory_order_relaxed) ||
           settings->value[PS_SETTING_HUD] > 0;
}

/* Takes the track over. The first swapchain's names go in the logs' headers. */
void ps_runtime_adopt(struct ps_runtime *runtime, struct ps_track *track,
                      const struct ps_app_names *names);

/* The caller may not touch the track again. */
void ps_runtime_close(struct ps_runtime *runtime, struct ps_track *track);

/* Puts the logs on disk and ends the threads, unless a swapchain is left or the disk has stalled.
 */
void ps_runtime_rest_if_unused(struct ps_runtime *runtime);

/* After a request to the worker, which may have ended with the last device. */
void ps_runtime_summon(struct ps_runtime *runtime);

/*
 * The two steps of exit: after the first, our threads no longer call the driver; after the second,
 * the logs have ended. Each waits a bounded time for the worker, and for no lock or allocation, as
 * a signal handler may have called exit while this thread held one.
 */
void ps_runtime_leave_driver(struct ps_runtime *runtime);
void ps_runtime_finish(struct ps_runtime *runtime);

#endif
