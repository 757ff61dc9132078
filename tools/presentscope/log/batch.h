/* Some whole lines of a log, whose frame lines can be read on a thread of their own. */
#ifndef PRESENTSCOPE_LOG_BATCH_H
#define PRESENTSCOPE_LOG_BATCH_H

#include "log/frame_line.h"

#include <pthread.h>

struct line {
    const char *text; /* in the batch's, without the newline */
    size_t length;
    size_t number; /* in the batch, from 1 */
    bool is_read;  /* it is a sound frame line, and `frame` is what it says */
    struct frame_line frame;
};

/* It starts as zeros. From batch_start() to batch_wait() it belongs to its thread. */
struct batch {
    struct buffer text;
    struct line *lines; /* without the empty ones */
    size_t count, most, newlines;
    pthread_t thread;
    bool has_thread;
};

void batch_start(struct batch *batch, bool on_a_thread);
void batch_wait(struct batch *batch);

/* Empties it for the next lines, finishing the frames that are still marked as read. */
void batch_clear(struct batch *batch);
void batch_finish(struct batch *batch);

#endif
