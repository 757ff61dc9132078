#include "sources/x11_witness.h"

#include "base/say.h"
#include "base/thread.h"
#include "core/resolve.h"

#include <stdlib.h>

/* The driver has had the event that we wait for, so ours is only as late as our thread. */
#define LONGEST_LAG_NS (250 * PS_MS)
#define LONGEST_LAST_LAG_NS (5 * PS_MS)

struct witness {
    struct ps_annotator annotator;
    const struct ps_track *track;
    enum ps_stage shown; /* the source's */
    bool may_be_bypassed;

    /* The worker's. */
    uint32_t awaited_serial;
    int64_t awaited_ns;
    bool is_silent; /* the last frame had no event, so the next is not waited for */

    pthread_mutex_t lock;
    bool has_ended;
    struct testimony {
        int64_t time_ns;
        const char *reason;
        uint32_t serial;
        uint8_t status, estimate, scanout, tearing;
        bool is_xwayland;
    } heard[PS_TRACK_EVENTS];

    struct ps_x11_feed feed;
};

static void conclude(struct ps_x11_series *series, uint32_t serial, uint64_t ticket,
                     const struct ps_outcome *outcome)
{
    (void)ticket;
    struct witness *witness = series->owner;
    int64_t dequeued_ns = outcome->stage_ns[PS_STAGE_DEQUEUED];
    pthread_mutex_lock(&witness->lock);
    witness->heard[serial % PS_TRACK_EVENTS] = (struct testimony){
        .time_ns = dequeued_ns ? dequeued_ns : outcome->stage_ns[PS_STAGE_PIXEL_OUT],
        .reason = outcome->reason,
        .serial = serial,
        .status = outcome->status,
        .estimate = outcome->estimate,
        .scanout = outcome->scanout,
        .tearing = outcome->tearing,
        .is_xwayland = dequeued_ns != 0,
    };
    pthread_mutex_unlock(&witness->lock);
}

static void add_time(struct ps_resolved_frame *resolved, const struct testimony *heard,
                     enum ps_stage shown)
{
    struct ps_outcome *outcome = &resolved->outcome;
    enum ps_stage stage = heard->is_xwayland ? PS_STAGE_DEQUEUED : PS_STAGE_PIXEL_OUT;
    /* Mesa raises its own times to keep them in order, and to the targets that it sleeps for. */
    outcome->stage_ns[stage] = ps_max(heard->time_ns, outcome->stage_ns[PS_STAGE_QUEUE_END]);
    outcome->estimate = stage == shown ? heard->estimate : PS_NO_ESTIMATE;
    outcome->scanout = heard->scanout;
    outcome->tearing = heard->tearing;

    const char *doubt = ps_doubt_display(&resolved->frame, outcome, stage);
    outcome->reason = stage == shown ? doubt
                                     : "gamescope could not bypass Xwayland for this window, and "
                                       "then gives no display time";
    outcome->status = outcome->reason ? PS_UNKNOWN : PS_DISPLAYED;
}

static void strip(struct ps_outcome *outcome, enum ps_status status, const char *reason)
{
    *outcome =
        (struct ps_outcome){.stage_ns[PS_STAGE_QUEUE_END] = outcome->stage_ns[PS_STAGE_QUEUE_END],
                            .error_ns = outcome->error_ns,
                            .status = (uint8_t)status,
                            .reason = reason};
}

static void testify(struct ps_resolved_frame *resolved, const struct testimony *heard,
                    enum ps_stage shown)
{
    struct ps_outcome *outcome = &resolved->outcome;
    /* In immediate mode, Mesa's own time is that of an earlier vblank. */
    bool needs_event = resolved->frame.mode == PS_MODE_IMMEDIATE;
    /* The next frame's skip overtakes a flip, after which Mesa's times make that look replaced. */
    if (heard->status == PS_DISPLAYED)
        add_time(resolved, heard, shown);
    else if (heard->status == PS_DISCARDED || heard->reason == ps_x11_unmapped_reason ||
             needs_event)
        strip(outcome, heard->status, heard->reason);
}

static bool annotate(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                     bool is_overdue)
{
    struct witness *witness = (struct witness *)annotator;
    uint32_t serial = (uint32_t)resolved->frame.number + 1;
    if (resolved->frame.submission != PS_SUBMITTED ||
        (witness->may_be_bypassed && resolved->outcome.stage_ns[PS_STAGE_PIXEL_OUT]))
        return true;

    pthread_mutex_lock(&witness->lock);
    struct testimony heard = witness->heard[serial % PS_TRACK_EVENTS];
    bool has_ended = witness->has_ended;
    pthread_mutex_unlock(&witness->lock);
    if (heard.serial == serial) {
        witness->is_silent = false;
        testify(resolved, &heard, witness->shown);
        return true;
    }
    if (witness->awaited_serial != serial) {
        witness->awaited_serial = serial;
        witness->awaited_ns = ps_now();
    }
    witness->is_silent |=
        has_ended || is_overdue || ps_now() - witness->awaited_ns > LONGEST_LAG_NS;
    if (witness->is_silent && !witness->may_be_bypassed)
        testify(resolved, &(struct testimony){.reason = "the X server's event for it did not come"},
                witness->shown);
    return witness->is_silent;
}

static void release(struct ps_annotator *annotator)
{
    pthread_mutex_destroy(&((struct witness *)annotator)->lock);
    free(annotator);
}

struct ps_x11_feed *ps_x11_witness_begin(struct ps_swapchain *swapchain)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    if (!setup->device->quirks.x11_counts_serials || ps_x11_deafness(setup))
        return NULL;
    struct witness *witness = ps_alloc_lines(sizeof(*witness));
    if (!witness) {
        ps_warn_out_of_memory();
        return NULL;
    }
    witness->annotator = (struct ps_annotator){.annotate = annotate, .release = release};
    witness->track = swapchain->track;
    witness->shown = ps_display_stage(setup->offer.stages);
    witness->may_be_bypassed = setup->device->quirks.is_under_gamescope;
    pthread_mutex_init(&witness->lock, NULL);
    witness->feed.series.conclude = conclude;
    witness->feed.series.owner = witness;
    ps_add_annotator(&swapchain->track->annotators, &witness->annotator);
    ps_x11_feed_init(&witness->feed, swapchain);
    return &witness->feed;
}

/* The driver can have had an event that our thread has not read yet. */
static void catch_up(const struct witness *witness)
{
    const struct ps_x11_series *series = &witness->feed.series;
    int64_t deadline_ns = ps_now() + LONGEST_LAST_LAG_NS;
    bool is_answered = ps_track_find_report(witness->track, witness->track->tickets);
    while (is_answered && !witness->may_be_bypassed && !atomic_load(&series->fault) &&
           atomic_load(&series->settled) != atomic_load(&series->newest) && ps_now() < deadline_ns)
        ps_sleep_until(ps_now() + PS_AWAIT_NAP_NS);
}

void ps_x11_witness_end(struct ps_x11_feed *feed)
{
    struct witness *witness = feed->series.owner;
    catch_up(witness);
    ps_x11_feed_finish(feed);
    pthread_mutex_lock(&witness->lock);
    witness->has_ended = true;
    pthread_mutex_unlock(&witness->lock);
}
