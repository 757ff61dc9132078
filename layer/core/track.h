/*
 * One swapchain's frames on their way to the subscribers.
 *
 *     presenting thread --- events ---> worker
 *     source -------------- reports --> worker
 *
 * Before a present, the presenting thread takes a ticket; afterwards it pushes the frame. Whenever
 * the source learns what became of that frame, it files a report under the ticket. Neither waits.
 * When the ring is full there is no ticket, and the present is only counted.
 *
 * The swapchain creates the track. From ps_hub_adopt on the hub owns it, and frees it once it is
 * closed and empty.
 */
#ifndef PS_CORE_TRACK_H
#define PS_CORE_TRACK_H

#include "base/hot.h"
#include "base/memory.h"
#include "base/time.h"
#include "core/annotator.h"
#include "core/subscriber.h"

#include <pthread.h>
#include <stdalign.h>

#define PS_TRACK_EVENTS 4096
/* Frames leave the rest of the ring to the other events. */
#define PS_TRACK_FRAMES (PS_TRACK_EVENTS - 64)

/* How long a frame waits for its report, unless it is paced. */
#define PS_PATIENCE_NS (2 * PS_SECOND)

#define PS_LATE_REASON "no result came in time; the window may be hidden"
#define PS_DESTROYED_REASON "the swapchain was destroyed before the result came"

enum ps_event_kind {
    PS_EVENT_FRAME,
    PS_EVENT_LOSS,
    PS_EVENT_REFRESH,
    PS_EVENT_PACING,
    PS_EVENT_NO_EFFECT,
};

struct ps_event {
    enum ps_event_kind kind;
    bool has_stalls;
    union {
        struct {
            struct ps_frame frame;
            struct ps_stalls stalls;
        };
        uint64_t lost;
        struct ps_refresh refresh;
        struct ps_pacing pacing;
        struct {
            enum ps_setting_id setting;
            const char *reason;
        } no_effect;
    };
};

/* Two numbers in one word, which threads can share. */
#define PS_PAIR(high, low) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define PS_PAIR_HIGH(pair) ((uint32_t)((pair) >> 32))
#define PS_PAIR_LOW(pair) ((uint32_t)(pair))

/* An outcome whose times are still in the source's own domain. */
struct ps_report {
    struct ps_outcome outcome;
    struct ps_domain domain;
};

struct ps_box;
struct ps_source;
struct ps_gpu;

/* What the worker calls to have reports filed, with the track's lock. Each call is optional. */
struct ps_source_feed {
    struct ps_source *source;
    /* Tickets up to this one can wait no longer. */
    void (*poll)(struct ps_source *source, uint64_t overdue_ticket);
    /* Perhaps repeatedly: ends the source's own threads. */
    void (*retire)(struct ps_source *source);
    /* At most once, when the app begins to exit: waits briefly for the last reports. */
    void (*linger)(struct ps_source *source);
};

/* What it calls for GPU times, without the lock. The track holds a reference to `gpu`. */
struct ps_gpu_feed {
    struct ps_gpu *gpu;
    /* Reads finished batches, and returns the newest calibration. */
    struct ps_calibration (*poll)(struct ps_gpu *gpu);
    /* Returns false while the result may still change. */
    bool (*work)(struct ps_gpu *gpu, const struct ps_batch_range *range, struct ps_gpu_work *work);
    void (*release)(struct ps_gpu *gpu);
};

struct ps_track {
    /* Constant once the track is adopted. */
    struct ps_event *events; /* NULL without memory: then every present is lost */
    struct ps_report *reports;
    _Atomic uint64_t *reported; /* the ticket of each report */
    struct ps_box *box;         /* the black box, which learns of each present at once; or NULL */
    bool reports_need_app;      /* they arrive only during the app's calls */
    const char *silence_reason; /* if set, the likely reason when no report at all has come */
    struct ps_gpu_feed gpu_feed;
    struct ps_annotator *annotators;
    struct ps_subscriber *subscribers; /* those that subscribe to this swapchain alone */

    /* Written by the presenting thread. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t head;
    _Atomic uint64_t newest_ticket; /* a pair: its capture, and the ticket */
    _Atomic uint64_t lost;          /* a pair: a capture, and its presents without a ticket */
    _Atomic int64_t patience_ns;
    atomic_bool steers_starts; /* its results are wanted soon */
    uint64_t tickets, known_tail;
    bool has_lost;

    /* Written by the worker and the source. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t tail;
    _Atomic uint64_t newest_report, newest_shown; /* tickets, for the queue limit to wait on */

    /*
     * Held by the app while it retires the swapchain, and by the worker while it uses these, which
     * is never across a subscriber's call.
     */
    pthread_mutex_t lock;
    struct ps_source_feed source_feed; /* empty once closed */
    struct ps_clock_set clocks;
    bool is_being_replaced; /* so no call to the driver may name the swapchain */
    atomic_bool closed;

    /* The worker's. The facts are constant, once the first present has set `replaces`. */
    struct ps_stream stream;
    struct ps_track *next;
    uint64_t seen_head, last_ticket;
    uint32_t written_off_ticket;
    int64_t previous_shown_ns;
    struct ps_report last_shown; /* of the newest frame that was displayed */
};

/* Returns NULL when out of memory. */
struct ps_track *ps_track_create(void);
void ps_track_destroy(struct ps_track *track);

/* The worker. Takes the page faults that would otherwise fall on the app's first presents. */
void ps_track_prefault(const struct ps_track *track);

/* The presenting thread. A ticket, unless it is 0, must be followed by a frame. Stalls may be NULL.
 */
uint64_t ps_track_take_ticket(struct ps_track *track, uint32_t capture);
void ps_track_push_frame(struct ps_track *track, const struct ps_frame *frame,
                         const struct ps_stalls *stalls);

/* The presenting thread. Returns false when there is no room. */
bool ps_track_push_change(struct ps_track *track, const struct ps_event *event);

/* One thread at a time. Only the first report for a ticket counts, and none for ticket 0. */
void ps_track_report(struct ps_track *track, uint64_t ticket, const struct ps_report *report);
void ps_track_report_unknown(struct ps_track *track, uint64_t ticket, const char *reason);

/* Starts to load the place of a report that is about to be filed. */
static inline void ps_track_prefetch_report(const struct ps_track *track, uint64_t ticket)
{
    if (track->reports) {
        PS_PREFETCH(&track->reported[ticket % PS_TRACK_EVENTS], 1);
        PS_PREFETCH(&track->reports[ticket % PS_TRACK_EVENTS], PS_LINES(sizeof(*track->reports)));
    }
}

/* Any thread. Why a report has not come. */
static inline const char *ps_track_why_late(const struct ps_track *track, const char *usual)
{
    return track->silence_reason && !atomic_load(&track->newest_report) ? track->silence_reason
                                                                        : usual;
}

/* Any thread may ask whether there is one; only the worker may read it. */
const struct ps_report *ps_track_find_report(const struct ps_track *track, uint64_t ticket);

static inline const struct ps_event *ps_track_event(const struct ps_track *track, uint64_t position)
{
    return &track->events[position % PS_TRACK_EVENTS];
}

#endif
