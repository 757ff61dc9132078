/*
 * One swapchain's frames on their way to the log.
 *
 *     presenting thread --- events ---> worker
 *     source -------------- reports --> worker
 *
 * Before a present, the presenting thread takes a ticket; afterwards it pushes the frame. Whenever
 * the source learns what became of that frame, it files a report under the ticket. Neither waits.
 * When the ring is full there is no ticket, and the worker sees a gap in the sequence.
 *
 * The swapchain creates the track. From ps_worker_adopt on the worker owns it, and frees it once it
 * is closed and empty.
 */
#ifndef PS_RECORD_TRACK_H
#define PS_RECORD_TRACK_H

#include "base/memory.h"
#include "clock/clock.h"
#include "log/records.h"

#include <pthread.h>
#include <stdalign.h>

#define PS_TRACK_EVENTS 4096

#define PS_LATE_REASON "no result came in time; the window may be hidden"
#define PS_DESTROYED_REASON "the swapchain was destroyed before the result came"

struct ps_gpu;
struct ps_source;

struct ps_event {
    enum {
        PS_EVENT_FRAME,
        PS_EVENT_REFRESH,
        PS_EVENT_PACING
    } kind;
    uint64_t sequence; /* counts captured frames from 1; 0 for one that only pacing follows */
    union {
        struct ps_frame frame;
        struct ps_refresh refresh;
        struct ps_pacing_choice pacing;
    };
};

/* An outcome whose times are still in the source's own domain. */
struct ps_report {
    struct ps_outcome outcome;
    struct ps_domain domain;
};

struct ps_track {
    /* Constant, except that the first captured present sets `facts.replaces`. */
    struct ps_event *events; /* NULL without memory: then every present is lost */
    struct ps_report *reports;
    _Atomic uint64_t *reported; /* the ticket of each report */
    struct ps_stalls *stalls;
    struct ps_gpu *gpu;
    bool reports_need_app; /* they arrive only during the app's calls */
    int64_t patience_ns;
    struct ps_swapchain_facts facts;

    /* Written by the presenting thread. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t head, captured;
    uint64_t tickets, known_tail;

    /* Written by the source and the worker, for pacing to read. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t tail, newest_report;
    _Atomic int64_t last_display_ns;

    /* Held by the worker while it uses these, and by the app while it retires the swapchain. */
    pthread_mutex_t lock;
    struct ps_source *source; /* NULL once closed */
    struct ps_clock_set clocks;
    bool parked; /* no Vulkan call may be made on the swapchain */
    atomic_bool closed;

    /* The worker's. */
    struct ps_track *next;
    uint64_t seen_head, last_ticket, last_sequence;
    int64_t previous_display_ns;
    struct ps_refresh refresh;
    struct ps_pacing_choice pacing;
    bool announced, refresh_is_new, pacing_is_new;
};

/* Returns NULL when out of memory. */
struct ps_track *ps_track_create(bool with_stalls);
void ps_track_destroy(struct ps_track *track);

/* The worker. Takes the page faults that would otherwise fall on the app's first presents. */
void ps_track_prefault(const struct ps_track *track);

/* Gives up the frames of a closed track that cannot be written; they will count as lost. */
void ps_track_drop_frames(struct ps_track *track);

/* The presenting thread. A ticket, unless it is 0, must be followed by ps_track_push_frame. */
uint64_t ps_track_take_ticket(struct ps_track *track);
void ps_track_push_frame(struct ps_track *track, uint64_t sequence, const struct ps_frame *frame,
                         const struct ps_stalls *stalls);

/* The presenting thread. Returns false when there is no room. */
bool ps_track_push_change(struct ps_track *track, const struct ps_event *event);

/* One thread at a time. Only the first report for a ticket counts, and none for ticket 0. */
void ps_track_report(struct ps_track *track, uint64_t ticket, const struct ps_report *report);
void ps_track_report_unknown(struct ps_track *track, uint64_t ticket, const char *reason);

/* The worker. */
const struct ps_report *ps_track_find_report(const struct ps_track *track, uint64_t ticket);

#endif
