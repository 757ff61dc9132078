/*
 * One who is shown resolved frames. Every call comes from the worker, with no lock held, and in
 * order for each swapchain. A subscriber never waits and cannot refuse a frame: one that falls
 * behind deals with that alone. What it is shown is valid only during the call.
 */
#ifndef PS_CORE_SUBSCRIBER_H
#define PS_CORE_SUBSCRIBER_H

#include "clock/clock.h"
#include "core/frame.h"
#include "core/note.h"

/* The first member of the subscriber's own structure. */
struct ps_subscriber {
    const struct ps_subscriber_ops *ops;
    struct ps_subscriber *next;
};

/* Each is optional. */
struct ps_subscriber_ops {
    void (*frame)(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                  const struct ps_resolved_frame *resolved);
    void (*loss)(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                 const struct ps_loss *loss);

    /* The newest sample of a clock that the swapchain's times come from. It may be repeated. */
    void (*calibration)(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                        const struct ps_calibration *calibration);

    /* The last call about this swapchain. One that subscribes to it alone may free itself here. */
    void (*stream_ended)(struct ps_subscriber *subscriber, const struct ps_stream *stream);

    /* It may come before frames that are older. */
    void (*note)(struct ps_subscriber *subscriber, const struct ps_note *note);
};

/* The caller has the list to itself. */
static inline void ps_subscribe(struct ps_subscriber **list, struct ps_subscriber *subscriber)
{
    subscriber->next = *list;
    *list = subscriber;
}

/* Makes one of those calls to each subscriber of a list. */
#define PS_PUBLISH(list, call, ...)                                                                \
    for (struct ps_subscriber *each = (list), *after; each; each = after) {                        \
        after = each->next;                                                                        \
        if (each->ops->call)                                                                       \
            each->ops->call(each, __VA_ARGS__);                                                    \
    }

#endif
