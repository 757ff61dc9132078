/*
 * Matches VK_EXT_present_timing's records to the presents that asked for them.
 *
 * A record names its present only if that had a version 2 id. The others are matched by order, so
 * while any of them is outstanding, records must be read in order:
 *
 *     requests   id 7   no id   id 9   no id
 *     records    id 7   id 0    id 9   id 0 (partial: it comes again in the next read)
 *
 * Each request holds a slot of the driver's queue until its complete record has been read, even
 * after we have stopped waiting for it. Counting those keeps us from ever filling the queue.
 *
 * The presenting thread adds requests without a lock. The rest is for one reader at a time.
 */
#ifndef PS_SOURCES_TIMING_REQUESTS_H
#define PS_SOURCES_TIMING_REQUESTS_H

#include "core/track.h"
#include "driver/words.h"

enum ps_request_fate {
    PS_REQUEST_SENT,
    PS_REQUEST_FAILED, /* the present failed, yet may have taken a slot */
    PS_REQUEST_VOID,   /* the present was refused, and took none */
};

struct ps_request {
    /* The presenting thread's until it is added. */
    alignas(PS_CACHE_LINE) uint64_t ticket, id;
    uint64_t app_target;
    uint8_t stages, app_stages;
    bool is_named; /* its record will carry `id` */
    _Atomic uint8_t fate;
};

struct ps_request_progress {
    struct ps_report report;
    int64_t overtaken_ns; /* when a later request was first seen complete */
    bool complete, reported;
};

struct ps_requests {
    struct ps_request *ring;
    struct ps_request_progress *progress;
    uint64_t capacity; /* a power of two */
    unsigned offered_stages;
    bool zero_means_discarded; /* the specification says only that the time is not available */
    struct ps_track *track;

    alignas(PS_CACHE_LINE) _Atomic uint64_t head;

    /* `freed` counts the slots given back; it trails `oldest` by the requests we left behind. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t oldest, freed;
    uint64_t cursor, completed_end;
};

/* Keeps outstanding requests. Needs both roles. Without memory, changes nothing and fails. */
bool ps_requests_resize(struct ps_requests *requests, uint64_t capacity);
void ps_requests_finish(struct ps_requests *requests);

static inline struct ps_request *ps_request_at(const struct ps_requests *requests,
                                               uint64_t position)
{
    return &requests->ring[position & (requests->capacity - 1)];
}

/* The presenting thread. At least the number of slots that the driver has in use. */
static inline uint64_t ps_requests_load(const struct ps_requests *requests)
{
    return atomic_load(&requests->head) - atomic_load(&requests->freed);
}

/* The presenting thread. Starts to load the place of the next request. */
static inline void ps_requests_prefetch(const struct ps_requests *requests)
{
    PS_PREFETCH(ps_request_at(requests, atomic_load(&requests->head)), 1);
}

/* The presenting thread, before the driver sees the present. Returns NULL when the ring is full. */
struct ps_request *ps_requests_add(struct ps_requests *requests, const struct ps_request *request);

/* Starts a read of the driver's queue. Returns whether its records may come out of order. */
bool ps_requests_begin_read(struct ps_requests *requests);

#define PS_NO_REQUEST UINT64_MAX

/* Takes a record in, files its report if it is complete, and returns its request's position. */
uint64_t ps_requests_take(struct ps_requests *requests, const VkPastPresentationTimingEXT *record);

/* Whether ps_requests_end_read is about to give up on any, so that partial records are of use. */
bool ps_requests_has_overdue(const struct ps_requests *requests, uint64_t overdue_ticket);

/* Reports what is known of the requests that are overdue or long overtaken, and makes room. */
void ps_requests_end_read(struct ps_requests *requests, uint64_t overdue_ticket, int64_t now_ns);

#endif
