/* A frame as the command would read it from the log, without the log. Any thread may call this. */
#ifndef PS_LOG_ANALYSIS_FRAME_H
#define PS_LOG_ANALYSIS_FRAME_H

#include "analysis/frame.h"
#include "core/frame.h"

/*
 * The caller finishes `frame`. What depends on other frames is left at 0, for the caller to set:
 * `swapchain`, `follows` and LOST_BEFORE.
 */
void ps_analysis_frame(struct frame *frame, const struct ps_stream *stream,
                       const struct ps_resolved_frame *f);

#endif
