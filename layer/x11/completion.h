/* What a completion event of the Present extension proves about a frame. A plain function. */
#ifndef PS_X11_COMPLETION_H
#define PS_X11_COMPLETION_H

#include "core/frame.h"
#include "x11/survey.h"

struct ps_x11_completion {
    uint32_t serial;
    uint8_t mode;     /* xcb_present_complete_mode_t */
    int64_t time_ns;  /* the server's */
    int64_t heard_ns; /* when we read the event */
};

extern const char ps_x11_unmapped_reason[];

/* Xwayland learns nothing of the display, so there a completion only ends the wait in the queue. */
static inline enum ps_stage ps_x11_stage(const struct ps_x11_survey *survey)
{
    return survey->is_xwayland ? PS_STAGE_DEQUEUED : PS_STAGE_PIXEL_OUT;
}

struct ps_outcome ps_x11_judge(const struct ps_x11_completion *completion,
                               const struct ps_x11_survey *survey, enum ps_present_mode mode,
                               int64_t presented_ns);

#endif
