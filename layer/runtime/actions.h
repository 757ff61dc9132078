/*
 * What a hotkey, the app or `presentscope ctl` can ask of a running layer. Any thread, but not a
 * signal handler. None waits for the disk, the driver or the worker. In a fork's child they do
 * nothing. Those that return a text return NULL, or a constant that says why nothing was done.
 */
#ifndef PS_RUNTIME_ACTIONS_H
#define PS_RUNTIME_ACTIONS_H

#include "core/user_notes.h"
#include "runtime/runtime.h"

/* Starts a capture, or ends the one that is running. This and ps_save raise a sign for the player.
 */
const char *ps_toggle_capture(struct ps_runtime *runtime);

/* Writes the frames that are kept in memory as a log of their own. */
const char *ps_save(struct ps_runtime *runtime);

/* For those who wait for a log. The caller drops the receipt; a stop has none without a capture. */
const char *ps_start_capture(struct ps_runtime *runtime, struct ps_receipt **receipt);
struct ps_receipt *ps_stop_capture(struct ps_runtime *runtime, bool is_for_player);
const char *ps_save_with_receipt(struct ps_runtime *runtime, struct ps_receipt **receipt);

/* The text is copied, mended to UTF-8 and cut to fit. Without one, it is "mark 1", "mark 2"... */
const char *ps_mark(struct ps_runtime *runtime, const char *text);

/* Changes a live setting, given as it would be in the environment, and logs the change. */
const char *ps_set(struct ps_runtime *runtime, enum ps_setting_id id, const char *text);

/* Tells the logs that a call has returned VK_ERROR_DEVICE_LOST, once for each device. */
void ps_report_lost_device(struct ps_runtime *runtime);

/* Whether presents are going to a log just now. It takes no lock. */
static inline bool ps_is_recording(const struct ps_runtime *runtime)
{
    return ps_captures_are_on(&runtime->captures) && !ps_writer_is_failing(&runtime->writer);
}

/* Whether a save would have frames to write. */
static inline bool ps_keeps_frames(const struct ps_runtime *runtime)
{
    return runtime->recorder.keep_ns != 0;
}

/* The latest thing that the player should be told. It takes no lock. */
static inline struct ps_sign ps_latest_sign(const struct ps_runtime *runtime)
{
    return ps_sign_read(&runtime->sign);
}

#endif
