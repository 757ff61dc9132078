#include "runtime/actions.h"

#include "base/names.h"

#include <stdio.h>
#include <stdlib.h>

/* An app may mark without end while there is no swapchain, and so no worker to take the marks. */
#define MOST_UNREAD_NOTES 4096

static const char inherited[] = "this process is the child of a fork";
static const char no_memory[] = "there was no memory for it";

const char *ps_start_capture(struct ps_runtime *runtime, struct ps_receipt **receipt)
{
    if (runtime->is_inherited)
        return inherited;
    /* The lock keeps a change from falling between the header's settings and the capture's start.
     */
    pthread_mutex_lock(&runtime->change_lock);
    const char *fault =
        ps_captures_start(&runtime->captures, ps_settings_of(runtime), !receipt, receipt);
    pthread_mutex_unlock(&runtime->change_lock);
    ps_worker_wake(&runtime->worker);
    return fault;
}

struct ps_receipt *ps_stop_capture(struct ps_runtime *runtime, bool is_for_player)
{
    if (runtime->is_inherited)
        return NULL;
    struct ps_receipt *receipt =
        ps_captures_stop(&runtime->captures, "it was stopped", is_for_player);
    if (receipt)
        ps_runtime_summon(runtime);
    return receipt;
}

const char *ps_toggle_capture(struct ps_runtime *runtime)
{
    if (!ps_captures_are_on(&runtime->captures))
        return ps_start_capture(runtime, NULL);
    ps_receipt_drop(ps_stop_capture(runtime, true));
    return NULL;
}

const char *ps_save_with_receipt(struct ps_runtime *runtime, struct ps_receipt **receipt)
{
    if (runtime->is_inherited)
        return inherited;
    const char *fault = ps_recorder_save(&runtime->recorder, !receipt, receipt);
    if (!fault)
        ps_runtime_summon(runtime);
    return fault;
}

const char *ps_save(struct ps_runtime *runtime)
{
    return ps_save_with_receipt(runtime, NULL);
}

static void post(struct ps_runtime *runtime, struct ps_note *note)
{
    atomic_fetch_add(&runtime->unread_notes, 1);
    ps_hub_post(&runtime->hub, note);
    ps_worker_nudge(&runtime->worker);
}

const char *ps_mark(struct ps_runtime *runtime, const char *text)
{
    int64_t now_ns = ps_now();
    if (runtime->is_inherited)
        return inherited;
    if (!ps_captures_are_on(&runtime->captures) && !ps_keeps_frames(runtime))
        return "no capture is running and no frames are kept, so it would be lost";
    if (atomic_load(&runtime->unread_notes) >= MOST_UNREAD_NOTES)
        return "too many marks are waiting to be logged";
    struct ps_mark_note *mark = calloc(1, sizeof(*mark));
    if (!mark)
        return no_memory;

    mark->note = (struct ps_note){.kind = PS_NOTE_MARK, .time_ns = now_ns, .size = sizeof(*mark)};
    ps_copy_utf8(mark->text, sizeof(mark->text), text);
    if (!mark->text[0]) {
        snprintf(mark->text, sizeof(mark->text), "mark %u",
                 atomic_fetch_add(&runtime->unnamed_marks, 1) + 1);
        ps_sign_raise(&runtime->sign, PS_SIGN_MARKED);
    }
    post(runtime, &mark->note);
    return NULL;
}

const char *ps_set(struct ps_runtime *runtime, enum ps_setting_id id, const char *text)
{
    if (runtime->is_inherited)
        return inherited;
    struct ps_setting_note *change = malloc(sizeof(*change));
    if (!change)
        return no_memory;

    /* The lock keeps the notes in the order of the changes. */
    pthread_mutex_lock(&runtime->change_lock);
    *change = (struct ps_setting_note){
        .note = {.kind = PS_NOTE_SETTING, .time_ns = ps_now(), .size = sizeof(*change)},
        .id = id,
        .before = ps_settings_of(runtime),
    };
    const char *fault = ps_snapshots_change(&runtime->snapshots, id, text);
    change->after = ps_settings_of(runtime);
    if (ps_choice(change->before, PS_SETTING_HUD))
        atomic_store(&runtime->last_hud, ps_choice(change->before, PS_SETTING_HUD));
    if (change->after != change->before)
        post(runtime, &change->note);
    else
        free(change);
    pthread_mutex_unlock(&runtime->change_lock);
    return fault;
}

void ps_report_lost_device(struct ps_runtime *runtime)
{
    if (runtime->is_inherited || !atomic_load(&runtime->has_presenter))
        return;
    struct ps_box *box = runtime->recorder.box.mapped;
    /* Many an app aborts before the worker has had a turn. */
    if (box)
        atomic_store(&box->is_device_lost, true);
    struct ps_outcome_note *loss = malloc(sizeof(*loss));
    if (!loss)
        return;
    *loss = (struct ps_outcome_note){
        {.kind = PS_NOTE_OUTCOME, .time_ns = ps_now(), .size = sizeof(*loss)},
        ENDED_CRASH,
        PS_DEVICE_LOST_REASON,
    };
    post(runtime, &loss->note);
    ps_worker_wake(&runtime->worker);
}
