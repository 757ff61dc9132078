/* What a frame line says by itself. This is nearly all the work of reading, for any thread. */
#ifndef PRESENTSCOPE_LOG_FRAME_LINE_H
#define PRESENTSCOPE_LOG_FRAME_LINE_H

#include "log/log.h"
#include "log/members.h"

struct frame_line {
    struct frame frame; /* its holder finishes it, or hands it to a log */
    double swapchain;
    bool has_present_mode, has_reason, has_gpu_reason, is_generated;
};

/* Lines nearly always repeat their order of members, so each thread remembers the last line's. */
struct member_order {
    unsigned char members[64];
};

const char *field_key(enum field field); /* NULL for one that no frame line has */

/* Returns false, with nothing to finish, when the line cannot be used. */
bool read_frame_line(struct frame_line *line, yyjson_val *object, struct member_order *order,
                     struct problem *problem);

#endif
