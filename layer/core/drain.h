/*
 * Takes a track's frames in order, joins each with its report and GPU work, and publishes it. The
 * worker only.
 */
#ifndef PS_CORE_DRAIN_H
#define PS_CORE_DRAIN_H

#include "core/track.h"

enum ps_phase {
    PS_RUNNING,
    PS_LEAVING_DRIVER, /* the process is exiting, so the driver may no longer be called */
    PS_FINISHING,      /* and this is the last chance to publish */
};

/* What holds for one pass over the tracks. */
struct ps_pass {
    enum ps_phase phase;
    struct ps_subscriber *subscribers;
    uint32_t ended_capture;   /* no present will join this capture, or an earlier one */
    uint32_t overdue_capture; /* and the frames of this one can wait no longer */
    int64_t resumed_ns;       /* when the whole process last went on after standing still */
};

enum ps_track_state {
    PS_TRACK_AT_REST,  /* nothing will change before the app's next call */
    PS_TRACK_PENDING,  /* come back soon */
    PS_TRACK_FINISHED, /* every present is accounted for, and there will be no more */
};

#define PS_NO_CAPTURE UINT32_MAX

struct ps_drained {
    enum ps_track_state state;
    uint32_t owed_capture; /* the oldest ended one with presents unpublished, or PS_NO_CAPTURE */
};

struct ps_drained ps_drain(struct ps_track *track, const struct ps_pass *pass);

#endif
