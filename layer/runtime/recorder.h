/*
 * The one subscriber that writes logs. It gives each capture a recording. As the flight recorder it
 * also keeps the last seconds, and makes recordings of them on request, around long frames, and in
 * the black box. The worker only, unless noted.
 */
#ifndef PS_RUNTIME_RECORDER_H
#define PS_RUNTIME_RECORDER_H

#include "runtime/captures.h"
#include "runtime/recording.h"

#define PS_MOST_KEPT_BYTES (64 << 20)
#define PS_MOST_SAVES 16
#define PS_MOST_VIEWERS 4

struct ps_recorder {
    struct ps_subscriber subscriber;
    struct ps_writer *writer;
    const struct ps_app_names *names;
    struct ps_captures *captures;
    ps_shared_sign *sign;
    int64_t keep_ns, long_frame_ns;
    struct ps_black_box box; /* made with the first swapchain, before the worker starts */

    /* Any thread. */
    _Atomic(struct ps_recording *) requested; /* newest first */
    atomic_uint saves, viewers;               /* from their request until they are destroyed */

    const struct ps_settings *settings;       /* as of the newest note */
    const struct ps_settings *first_settings; /* for the capture that begins with the app */
    struct ps_recording *recordings;          /* oldest first; each until its receipt is final */
    uint32_t begun_capture;                   /* none up to this one gets another recording */
    bool has_box_recording;
    struct ps_past past;
    struct ps_idle idle; /* the newest, which makes no frame a long one */
    int64_t newest_present_ns, calibrated_ns, crowded_out_ns;

    /* The latest automatic save: while it is open, and then where it ended. */
    struct ps_recording *automatic;
    int64_t automatic_from_ns, automatic_until_ns;
    int64_t overdue_ns; /* when a frame was last found to be long overdue */
};

/* The other arguments are borrowed. */
void ps_recorder_init(struct ps_recorder *recorder, struct ps_writer *writer,
                      const struct ps_app_names *names, struct ps_captures *captures,
                      const struct ps_settings *settings, ps_shared_sign *sign);

/* Any thread. Each returns NULL, or why not. The caller holds the receipt, if it wants one. */
const char *ps_recorder_save(struct ps_recorder *recorder, bool is_for_player,
                             struct ps_receipt **receipt);

/* Takes the socket over if it succeeds, and sends it a log that begins `back_ns` ago. */
const char *ps_recorder_add_viewer(struct ps_recorder *recorder, int socket, int64_t back_ns);

/* Whether it needs frames outside a capture. */
bool ps_recorder_is_keeping(const struct ps_recorder *recorder);

/* Before each pass over the hub, so that nothing that they want is forgotten meanwhile. */
void ps_recorder_take_requests(struct ps_recorder *recorder);

/* In the order of the captures. One that was asked for gets a log even if it is empty. */
void ps_recorder_close_capture(struct ps_recorder *recorder, const struct ps_capture *capture,
                               const struct ps_silence *silence);

/* After each pass. Returns whether it needs another round soon. */
bool ps_recorder_work(struct ps_recorder *recorder, const struct ps_hub *hub,
                      const struct ps_silence *silence, bool is_last);

#endif
