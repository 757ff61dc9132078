/* What the lines of a log mean: turns each, in order, into changes to a struct log. */
#ifndef PRESENTSCOPE_LOG_RECORDS_H
#define PRESENTSCOPE_LOG_RECORDS_H

#include "log/frame_line.h"
#include "log/intake.h"

/* For the main thread only. It starts as zeros and an intake. */
struct records {
    struct intake *intake;
    bool has_header;
    double frames;    /* the frame lines of this log so far */
    bool has_outcome; /* the log's `ended` comes from an outcome line */
    void *swapchains; /* a tsearch() tree, by id */
    struct known_swapchain *recent;
    struct member_order order;
    struct problem problem;
};

/* Any thread may ask this. */
bool is_line_of_type(yyjson_val *line, const char *type);

/* Both return false, with the cause in `problem`, when the line cannot be used. */
bool records_take(struct records *records, yyjson_val *line);
bool records_take_frame(struct records *records, struct frame_line *line); /* takes its frame */

/* Whether the line has to go through records_take(), for a reason that is the first of its kind. */
bool records_need_reasons(struct records *records, const struct frame_line *line);

void records_finish(struct records *records);

#endif
