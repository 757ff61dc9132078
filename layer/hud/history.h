/*
 * The last seconds of one swapchain's frames, and what the command's analysis says of them. The
 * worker only. A zeroed history is empty; its owner sets the machine's two facts.
 */
#ifndef PS_HUD_HISTORY_H
#define PS_HUD_HISTORY_H

#include "analysis/culprit.h"
#include "analysis/summary.h"
#include "core/frame.h"
#include "core/note.h"

#define PS_HISTORY_NS (4 * NS_PER_S)

/* Unlike a hitch, it points into nothing. */
struct ps_last_hitch {
    double end, duration; /* 0 until there has been one */
    struct culprit culprit;
    char thread[PS_THREAD_NAME_SIZE]; /* the one to blame, or empty */
};

struct ps_history {
    struct frame *frames;
    size_t count, room;
    struct machine machine;
    struct surroundings before;
    double whole_from;              /* a hitch that ends before this may have lost frames */
    struct ps_last_hitch old_hitch; /* the last such one, as it was when whole */
    uint64_t next_frame;
    struct generated_run generated;
    double response, response_end; /* the newest answer's latency, and when it was shown */

    /* Set by ps_history_analyse(). Only their figures and their hitches' times stay valid. */
    struct summary all, last_second;
    struct ps_last_hitch last_hitch;
    double all_due; /* the present from which `all` is out of date */
};

/* Frames come in order. When some are left out, the history starts afresh. */
void ps_history_add(struct ps_history *history, const struct ps_stream *stream,
                    const struct ps_resolved_frame *resolved);

/* Samples of a kind come in order. */
void ps_history_add_sample(struct ps_history *history, const struct ps_sample *sample);

/* So do profiles. It takes this one over. */
void ps_history_add_profile(struct ps_history *history, struct ps_profile *profile);

/* Keeps those that bear on hitches. */
void ps_history_add_note(struct ps_history *history, const struct ps_note *note);

void ps_history_analyse(struct ps_history *history);

/* Leaves it empty, with the machine's facts. */
void ps_history_clear(struct ps_history *history);

static inline struct span ps_history_span(const struct ps_history *history)
{
    return (struct span){history->frames, history->count, &history->machine};
}

#endif
