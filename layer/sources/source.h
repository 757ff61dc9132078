/*
 * A way of learning when frames were shown. A source belongs to one swapchain, and answers each
 * ticket that it is given with a report to that swapchain's track.
 */
#ifndef PS_SOURCES_SOURCE_H
#define PS_SOURCES_SOURCE_H

#include "driver/present.h"

/* The first member of each source's own structure. The rest of it is the presenting thread's. */
struct ps_source {
    const struct ps_source_ops *ops;
    struct ps_swapchain *swapchain;

    /* As in `ops`, which lie on another page. */
    void (*before_present)(struct ps_source *source, struct ps_present *present);
    void (*after_present)(struct ps_source *source, struct ps_present *present);
    enum ps_source_kind kind;

    unsigned targets;          /* a bit for each enum ps_pacing_method that it can pass on */
    bool reports_need_app;     /* they are read only during the app's calls */
    bool any_thread_may_await; /* so that the worker can, while the app exits */
};

/* Those that return text return NULL on success, else the reason in a string constant. */
struct ps_source_ops {
    enum ps_source_kind kind;

    /* Before and after the swapchain is created: which stages could it give? */
    const char *(*offer)(const struct ps_swapchain_setup *setup, unsigned *stages);
    const char *(*create)(struct ps_swapchain *swapchain, struct ps_source **source);

    /* On the presenting thread, for every present. */
    void (*before_present)(struct ps_source *source, struct ps_present *present);
    void (*after_present)(struct ps_source *source, struct ps_present *present);

    /* With PS_PACE_ABSOLUTE, before that: whether this present can be given an instant. */
    bool (*prepare_instant)(struct ps_source *source, struct ps_present *present);

    /* Optional. On the presenting thread: looks for reports, at most until the deadline. Returns
     * false if no more can come. */
    bool (*await)(struct ps_source *source, int64_t deadline_ns);

    /* Optional. Any thread, with the track's lock. Tickets up to the given one can wait no longer;
     * UINT64_MAX means the last call, which comes from the thread that destroys the swapchain. */
    void (*poll)(struct ps_source *source, uint64_t overdue_ticket);

    /* Optional. With the track's lock, perhaps repeatedly: ends the source's own threads. */
    void (*retire)(struct ps_source *source);

    /* On the app's thread, with the track's lock, after a last `retire` and `poll`. */
    void (*destroy)(struct ps_source *source);
};

#define PS_NO_MEMORY_REASON "there was no memory for it"

/* How long `await` sleeps where nothing signals a result. */
#define PS_AWAIT_NAP_NS (250 * PS_US)

/* How often to ask for the refresh, which drivers know only after the first frames. */
static inline int64_t ps_requery_ns(const struct ps_swapchain *swapchain)
{
    return swapchain->refresh.duration_ns ? 250 * PS_MS : 10 * PS_MS;
}

/* Returns the swapchain's source if it is of this kind, else NULL. */
static inline void *ps_source_as(const struct ps_swapchain *swapchain, enum ps_source_kind kind)
{
    return swapchain && swapchain->source && swapchain->source->kind == kind ? swapchain->source
                                                                             : NULL;
}

extern const struct ps_source_ops ps_present_timing_source, ps_wayland_source, ps_x11_source,
    ps_display_timing_source, ps_present_wait_source;

#endif
