/*
 * The flight recorder: the subscriber that keeps the last seconds in memory, and makes logs of them
 * on request and around long frames. The worker only, unless noted.
 */
#ifndef PS_RUNTIME_RECORDER_H
#define PS_RUNTIME_RECORDER_H

#include "runtime/replay.h"
#include "runtime/sign.h"

#define PS_MOST_KEPT_BYTES (64 << 20)
#define PS_MOST_SAVES 16
#define PS_MOST_VIEWERS 4

struct ps_recorder {
    struct ps_subscriber subscriber;
    struct ps_writer *writer;
    const struct ps_app_names *names;
    ps_shared_sign *sign;
    int64_t keep_ns, long_frame_ns;

    /* Any thread. */
    _Atomic(struct ps_replay *) requested; /* newest first */
    atomic_uint saves, viewers;            /* from their request until they are destroyed */

    const struct ps_settings *settings; /* as of the newest note */
    struct ps_past past;
    struct ps_replay *replays;
    int64_t newest_present_ns, calibrated_ns, crowded_out_ns;

    /* The latest automatic save: while it is open, and then where it ended. */
    struct ps_replay *automatic;
    int64_t automatic_from_ns, automatic_until_ns;
};

/* The other arguments are borrowed. */
void ps_recorder_init(struct ps_recorder *recorder, struct ps_writer *writer,
                      const struct ps_app_names *names, const struct ps_settings *settings,
                      ps_shared_sign *sign);

/* Any thread. Each returns NULL, or why not. The caller holds the receipt, if it wants one. */
const char *ps_recorder_save(struct ps_recorder *recorder, bool is_for_player,
                             struct ps_receipt **receipt);

/* Takes the socket over if it succeeds, and sends it a log that begins `back_ns` ago. */
const char *ps_recorder_add_viewer(struct ps_recorder *recorder, int socket, int64_t back_ns);

/* Before each pass over the hub, so that nothing that they want is forgotten meanwhile. */
void ps_recorder_take_requests(struct ps_recorder *recorder);

/* After each pass. Returns whether it needs another round soon. */
bool ps_recorder_work(struct ps_recorder *recorder, const struct ps_hub *hub,
                      const struct ps_silence *silence, bool is_last);

#endif
