/* Joins each of a track's frames with its report and GPU work, and logs it. The worker only. */
#ifndef PS_RECORD_RECORDER_H
#define PS_RECORD_RECORDER_H

#include "record/track.h"

enum ps_record_mode {
    PS_RECORD_NORMAL,
    PS_RECORD_WITHOUT_VULKAN, /* the process is exiting */
    PS_RECORD_LAST,           /* and this is the last chance to write */
};

enum ps_track_state {
    PS_TRACK_AT_REST,  /* nothing will change before the app's next call */
    PS_TRACK_PENDING,  /* come back soon */
    PS_TRACK_BLOCKED,  /* the log has no room */
    PS_TRACK_FINISHED, /* every present is accounted for, and there will be no more */
};

enum ps_track_state ps_record(struct ps_track *track, enum ps_record_mode mode);

#endif
