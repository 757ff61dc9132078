/* Ring, resolution and subscribers, with no driver and no threads. */
#include "core/hub.h"

#include "check.h"

#define REFRESH_NS (10 * PS_MS)

struct listener {
    struct ps_subscriber subscriber;
    uint64_t frames, lost[4], ended, notes;
    struct ps_resolved_frame first, last;
    struct ps_refresh refresh;
    const char *loss_reason;
};

static struct ps_hub hub;
static struct ps_track *track;
static struct listener everything, own;
static uint64_t presents;
static int64_t clock_ns;

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct listener *listener = (struct listener *)subscriber;
    CHECK(listener->frames == 0 || resolved->frame.number > listener->last.frame.number);
    CHECK_EQUAL(pthread_mutex_trylock(&track->lock), 0);
    pthread_mutex_unlock(&track->lock);
    if (listener->frames++ == 0)
        listener->first = *resolved;
    listener->last = *resolved;
    listener->refresh = stream->refresh;
}

static void on_loss(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                    const struct ps_loss *loss)
{
    (void)stream;
    ((struct listener *)subscriber)->lost[loss->capture] += loss->count;
    ((struct listener *)subscriber)->loss_reason = loss->reason;
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    ((struct listener *)subscriber)->ended++;
}

static void on_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct listener *listener = (struct listener *)subscriber;
    listener->notes++;
    CHECK_EQUAL(note->time_ns, listener->notes);
}

static void start(void)
{
    static const struct ps_subscriber_ops ops = {
        .frame = on_frame, .loss = on_loss, .stream_ended = on_stream_ended, .note = on_note};
    everything = own = (struct listener){.subscriber.ops = &ops};
    hub = (struct ps_hub){.tracks = NULL};
    presents = 0;
    clock_ns = PS_SECOND;
    track = ps_track_create();
    track->reports_need_app = true;
    track->stream.facts.stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT);
    ps_subscribe(&hub.subscribers, &everything.subscriber);
    ps_subscribe(&track->subscribers, &own.subscriber);
    ps_hub_adopt(&hub, track);
    ps_track_push_change(track, &(struct ps_event){.kind = PS_EVENT_REFRESH,
                                                   .refresh = {REFRESH_NS, PS_REFRESH_FIXED}});
}

static struct ps_progress drain(uint32_t ended_capture, uint32_t overdue_capture)
{
    return ps_hub_drain(
        &hub, (struct ps_pass){.ended_capture = ended_capture, .overdue_capture = overdue_capture});
}

static void stop(void)
{
    atomic_store(&track->closed, true);
    drain(0, 0);
    CHECK(ps_hub_is_empty(&hub));
    CHECK(everything.ended == 1 && own.ended == 1);
    CHECK_EQUAL(own.frames, everything.frames);
}

static void finish_present(uint32_t capture, enum ps_present_mode mode)
{
    struct ps_frame frame = {
        .number = presents, .present = {clock_ns, clock_ns}, .capture = capture, .mode = mode};
    ps_track_push_frame(track, &frame, NULL);
}

static uint64_t present(uint32_t capture, enum ps_present_mode mode)
{
    uint64_t ticket = ps_track_take_ticket(track, capture);
    if (ticket)
        finish_present(capture, mode);
    presents++;
    clock_ns += PS_MS;
    return ticket;
}

static void show(uint64_t ticket, int64_t shown_ns)
{
    ps_track_report(track, ticket,
                    &(struct ps_report){.outcome.status = PS_DISPLAYED,
                                        .outcome.stage_ns[PS_STAGE_PIXEL_OUT] = shown_ns,
                                        .domain = PS_MONOTONIC});
}

static void frames_come_in_order_whatever_the_order_of_reports(void)
{
    start();
    uint64_t first = present(1, PS_MODE_FIFO), second = present(1, PS_MODE_FIFO);
    show(second, clock_ns + 2 * REFRESH_NS);
    drain(0, 0);
    CHECK_EQUAL(everything.frames, 0);
    show(first, clock_ns + REFRESH_NS);
    drain(0, 0);
    CHECK_EQUAL(everything.frames, 2);
    CHECK_EQUAL(everything.first.shown_ns, clock_ns + REFRESH_NS);
    CHECK_EQUAL(everything.refresh.duration_ns, REFRESH_NS);
    stop();
}

static void a_full_ring_counts_each_captures_losses(void)
{
    start();
    for (int i = 0; i < 5000; i++)
        show(present(1, PS_MODE_FIFO), clock_ns);
    for (int i = 0; i < 300; i++)
        CHECK_EQUAL(present(i < 100 ? 2 : i < 120 ? 0 : 3, PS_MODE_FIFO), 0);
    CHECK_EQUAL(drain(2, 0).owed_capture, PS_NO_CAPTURE);
    CHECK_EQUAL(everything.frames + everything.lost[1], 5000);
    CHECK(everything.lost[1] && everything.lost[2] == 100 && everything.lost[3] == 180);
    CHECK(present(3, PS_MODE_FIFO) != 0);
    stop();
    CHECK_EQUAL(everything.lost[3], 180);
}

static void a_freeze_uses_up_no_patience(void)
{
    start();
    uint64_t ticket = present(1, PS_MODE_MAILBOX);
    clock_ns += 60 * PS_SECOND;
    present(1, PS_MODE_MAILBOX);
    drain(0, 0);
    CHECK_EQUAL(everything.frames, 0);
    CHECK(ticket != 0);

    while (clock_ns < 63 * PS_SECOND + 100 * PS_MS)
        present(1, PS_MODE_MAILBOX);
    drain(0, 0);
    CHECK_TEXT(everything.first.outcome.reason, PS_LATE_REASON);
    stop();
}

static void an_ended_capture_is_owed_until_it_is_overdue(void)
{
    start();
    present(1, PS_MODE_FIFO);
    CHECK(ps_track_take_ticket(track, 1) != 0);
    CHECK_EQUAL(drain(1, 0).owed_capture, 1);
    CHECK_EQUAL(drain(1, 1).owed_capture, PS_NO_CAPTURE);
    CHECK(everything.frames == 1 && everything.lost[1] == 1);
    CHECK_TEXT(everything.loss_reason, "the present had not returned when the capture ended");

    finish_present(1, PS_MODE_FIFO);
    stop();
    CHECK(everything.frames == 2 && everything.last.frame.capture == 0 && everything.lost[1] == 1);
}

struct slow_annotator {
    struct ps_annotator annotator;
    bool is_ready, is_released;
};

static bool annotate_when_ready(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                                bool is_overdue)
{
    (void)is_overdue;
    bool is_ready = ((struct slow_annotator *)annotator)->is_ready;
    resolved->input.time_ns = is_ready ? 7 : 0;
    return is_ready;
}

static void note_release(struct ps_annotator *annotator)
{
    ((struct slow_annotator *)annotator)->is_released = true;
}

static void a_frame_waits_for_its_annotator_but_not_for_ever(void)
{
    struct slow_annotator slow = {.annotator = {annotate_when_ready, note_release, NULL}};
    start();
    ps_add_annotator(&track->annotators, &slow.annotator);
    clock_ns = ps_now() + 3600 * PS_SECOND;
    show(present(1, PS_MODE_FIFO), clock_ns);
    CHECK(drain(0, 0).pending && everything.frames == 0);
    slow.is_ready = true;
    drain(0, 0);
    CHECK(everything.frames == 1 && everything.last.input.time_ns == 7);

    slow.is_ready = false;
    clock_ns = ps_now() - PS_PATIENCE_NS;
    show(present(1, PS_MODE_FIFO), clock_ns);
    drain(0, 0);
    CHECK(everything.frames == 2 && everything.last.input.time_ns == 0 && !slow.is_released);
    stop();
    CHECK(slow.is_released);
}

static void notes_come_in_order_and_only_to_those_who_hear_everything(void)
{
    start();
    for (int64_t i = 1; i <= 3; i++) {
        struct ps_note *note = malloc(sizeof(*note));
        *note = (struct ps_note){.kind = PS_NOTE_MARK, .time_ns = i, .size = sizeof(*note)};
        ps_hub_post(&hub, note);
    }
    stop();
    CHECK(everything.notes == 3 && own.notes == 0);
}

static int fate_between(int refreshes)
{
    start();
    int64_t shown_ns = clock_ns + 5 * PS_MS;
    show(present(1, PS_MODE_MAILBOX), shown_ns);
    ps_track_report_unknown(track, present(1, PS_MODE_MAILBOX), "no time");
    drain(0, 0);
    everything.frames = own.frames = 0;
    show(present(1, PS_MODE_MAILBOX), shown_ns + refreshes * REFRESH_NS);
    stop();
    CHECK_EQUAL(everything.first.frame.number, 1);
    return everything.first.outcome.status;
}

int main(void)
{
    frames_come_in_order_whatever_the_order_of_reports();
    a_full_ring_counts_each_captures_losses();
    a_freeze_uses_up_no_patience();
    an_ended_capture_is_owed_until_it_is_overdue();
    a_frame_waits_for_its_annotator_but_not_for_ever();
    notes_come_in_order_and_only_to_those_who_hear_everything();
    CHECK_EQUAL(fate_between(1), PS_DISCARDED);
    CHECK_EQUAL(fate_between(2), PS_UNKNOWN);
}
