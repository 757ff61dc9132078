/* Makes a whole log of what a black box holds. It uses no file. */
#ifndef PRESENTSCOPE_LOG_BOX_LOG_H
#define PRESENTSCOPE_LOG_BOX_LOG_H

#include "base/support.h"

#include <presentscope/black_box.h>

struct box_log {
    struct buffer text; /* the caller's; empty if the box has no frame */
    bool contains_save; /* it has all that the box's automatic save has */
};

/* The box may be damaged, but all of its `text_size` is there. The oldest frames give way. */
struct box_log log_of_box(const struct ps_box *box, int64_t most_bytes);

#endif
