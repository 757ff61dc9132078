#include "runtime/recorder.h"

#include "base/say.h"
#include "core/user_notes.h"

/* Frames are kept a little longer than promised, for a request that is on its way. */
#define SLACK_NS PS_SECOND
#define AFTER_LONG_FRAME_NS (2 * PS_SECOND)
#define CALIBRATION_SPACING_NS (333 * PS_MS)

static const char no_memory[] = "there was no memory for it";

static atomic_uint *count_of(struct ps_recorder *recorder, int socket)
{
    return socket < 0 ? &recorder->saves : &recorder->viewers;
}

static const char *create(struct ps_recorder *recorder, struct ps_span span, int socket,
                          const char *reason, struct ps_replay **replay)
{
    unsigned most = socket < 0 ? PS_MOST_SAVES : PS_MOST_VIEWERS;
    bool has_room = atomic_fetch_add(count_of(recorder, socket), 1) < most;
    *replay = has_room ? ps_replay_create(span, socket, reason) : NULL;
    if (*replay)
        return NULL;
    atomic_fetch_sub(count_of(recorder, socket), 1);
    return has_room     ? no_memory
           : socket < 0 ? "too many saves are still being written"
                        : "too many viewers are connected";
}

static void request(struct ps_recorder *recorder, struct ps_replay *replay)
{
    replay->next = atomic_load(&recorder->requested);
    while (!atomic_compare_exchange_weak(&recorder->requested, &replay->next, replay))
        continue;
}

const char *ps_recorder_save(struct ps_recorder *recorder, bool is_for_player,
                             struct ps_receipt **receipt)
{
    if (!recorder->keep_ns)
        return "no frames are kept in memory; start the app with PRESENTSCOPE_KEEP=30 or "
               "PRESENTSCOPE_CAPTURE=manual";
    int64_t now_ns = ps_now();
    struct ps_replay *replay;
    const char *fault = create(recorder, (struct ps_span){now_ns - recorder->keep_ns, now_ns}, -1,
                               "it was saved", &replay);
    if (fault)
        return fault;
    replay->is_for_player = is_for_player;
    if (receipt)
        *receipt = ps_receipt_share(replay->receipt);
    request(recorder, replay);
    return NULL;
}

const char *ps_recorder_add_viewer(struct ps_recorder *recorder, int socket, int64_t back_ns)
{
    struct ps_replay *replay;
    const char *fault = create(recorder, (struct ps_span){ps_now() - back_ns, PS_NEVER}, socket,
                               "the app stopped presenting", &replay);
    if (!fault)
        request(recorder, replay);
    return fault;
}

static void begin(struct ps_recorder *recorder, struct ps_replay *replay)
{
    if (replay->socket < 0 && recorder->crowded_out_ns > ps_max(replay->span.begin_ns, 0))
        replay->reason = "it was saved, without the older frames that did not fit in memory";
    ps_replay_begin(replay, &recorder->past, recorder->writer, recorder->names, recorder->settings);
    replay->next = recorder->replays;
    recorder->replays = replay;
}

void ps_recorder_take_requests(struct ps_recorder *recorder)
{
    for (struct ps_replay *replay = atomic_exchange(&recorder->requested, NULL), *next; replay;
         replay = next) {
        next = replay->next;
        /* An app that hangs or has paused is saved with the seconds before it did. */
        int64_t newest_ns = recorder->newest_present_ns;
        if (replay->socket < 0 && newest_ns && newest_ns < replay->span.end_ns - SLACK_NS)
            replay->span.begin_ns = newest_ns - recorder->keep_ns;
        begin(recorder, replay);
    }
}

/* A replay holds back the entries that it has not written, until memory runs out. */
static void forget(struct ps_recorder *recorder, int64_t before_ns)
{
    struct ps_past *past = &recorder->past;
    while (past->oldest) {
        bool is_crowded = past->bytes > PS_MOST_KEPT_BYTES;
        if (!is_crowded && past->oldest->time_ns >= before_ns)
            return;
        for (struct ps_replay *replay = recorder->replays; replay; replay = replay->next) {
            if (replay->cursor == past->oldest && !is_crowded)
                return;
            if (replay->cursor == past->oldest)
                ps_replay_step(replay);
        }
        if (is_crowded)
            recorder->crowded_out_ns = past->oldest->time_ns;
        ps_past_drop_oldest(past);
    }
}

static void offer(struct ps_recorder *recorder, const struct ps_entry *entry)
{
    for (struct ps_replay *replay = recorder->replays; replay; replay = replay->next) {
        if (replay->log && !replay->cursor)
            replay->cursor = entry;
    }
    forget(recorder, INT64_MIN);
}

static bool is_keeping(const struct ps_recorder *recorder)
{
    return recorder->keep_ns || recorder->replays;
}

/* Where the longer of the frame's times, between presents and on screen, began and ended. */
static struct ps_span longer_interval(struct ps_recorder *recorder, const struct ps_stream *stream,
                                      const struct ps_resolved_frame *resolved)
{
    const struct ps_kept_stream *before = ps_past_stream(&recorder->past, stream);
    int64_t present_ns = resolved->frame.present.begin_ns;
    if (!before)
        return (struct ps_span){stream->facts.replaces ? stream->facts.create_begin_ns : present_ns,
                                present_ns};
    if (before->next_number != resolved->frame.number)
        return (struct ps_span){present_ns, present_ns};
    bool is_longer_on_screen =
        before->shown_ns && resolved->outcome.status == PS_DISPLAYED &&
        resolved->shown_ns - before->shown_ns > present_ns - before->present_ns;
    return is_longer_on_screen ? (struct ps_span){before->shown_ns, resolved->shown_ns}
                               : (struct ps_span){before->present_ns, present_ns};
}

/* Long frames that come close together share a save, so that a bad minute is not a hundred logs. */
static void save_around(struct ps_recorder *recorder, struct ps_span frame)
{
    struct ps_mark_note mark = {{NULL, PS_NOTE_MARK, frame.begin_ns, sizeof(mark)}, "long frame"};
    struct ps_replay *replay = recorder->automatic;
    int64_t until_ns = frame.end_ns + AFTER_LONG_FRAME_NS;

    if (replay && frame.end_ns <= replay->span.end_ns &&
        frame.end_ns - recorder->automatic_from_ns < recorder->keep_ns) {
        replay->span.end_ns = ps_max(replay->span.end_ns, until_ns);
    } else {
        /* Of what the last one has, only enough is repeated to show what led to this frame. */
        int64_t from_ns =
            ps_max(frame.begin_ns - recorder->keep_ns,
                   ps_min(recorder->automatic_until_ns, frame.begin_ns - AFTER_LONG_FRAME_NS));
        const char *fault = create(recorder, (struct ps_span){from_ns, until_ns}, -1,
                                   "it was saved around a long frame", &replay);
        if (fault) {
            PS_WARN_ONCE("a long frame was not saved: %s", fault);
            return;
        }
        begin(recorder, replay);
        recorder->automatic = replay->log ? replay : NULL;
        recorder->automatic_from_ns = frame.end_ns;
    }
    recorder->automatic_until_ns = replay->span.end_ns;
    offer(recorder, ps_past_add_note(&recorder->past, &mark.note));
}

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    if (!is_keeping(recorder))
        return;
    struct ps_span interval = longer_interval(recorder, stream, resolved);
    if (recorder->long_frame_ns && interval.end_ns - interval.begin_ns > recorder->long_frame_ns)
        save_around(recorder, interval);
    offer(recorder, ps_past_add_frame(&recorder->past, stream, resolved));
    recorder->newest_present_ns =
        ps_max(recorder->newest_present_ns, resolved->frame.present.begin_ns);
    forget(recorder, resolved->frame.present.begin_ns - recorder->keep_ns - SLACK_NS);
}

static void on_calibration(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                           const struct ps_calibration *calibration)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    int64_t taken_ns = calibration->sample.monotonic_ns;
    if (!is_keeping(recorder) || taken_ns - recorder->calibrated_ns < CALIBRATION_SPACING_NS)
        return;
    recorder->calibrated_ns = taken_ns;
    offer(recorder, ps_past_add_calibration(&recorder->past, stream, calibration));
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    offer(recorder, ps_past_end_stream(&recorder->past, stream));
}

static void on_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    if (note->kind == PS_NOTE_SETTING)
        recorder->settings = ((const struct ps_setting_note *)note)->after;
    if (is_keeping(recorder))
        offer(recorder, ps_past_add_note(&recorder->past, note));
}

void ps_recorder_init(struct ps_recorder *recorder, struct ps_writer *writer,
                      const struct ps_app_names *names, const struct ps_settings *settings,
                      ps_shared_sign *sign)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .calibration = on_calibration,
                                                 .stream_ended = on_stream_ended,
                                                 .note = on_note};
    int64_t keep_ns = (int64_t)(settings->value[PS_SETTING_KEEP] * (double)PS_SECOND);
    int64_t long_frame_ns = (int64_t)(settings->value[PS_SETTING_SAVE_OVER] * (double)PS_MS);
    if (long_frame_ns && !keep_ns)
        PS_WARN_ONCE("PRESENTSCOPE_SAVE_OVER has no effect with PRESENTSCOPE_KEEP=0");
    *recorder = (struct ps_recorder){.subscriber.ops = &ops,
                                     .writer = writer,
                                     .names = names,
                                     .sign = sign,
                                     .keep_ns = keep_ns,
                                     .long_frame_ns = keep_ns ? long_frame_ns : 0,
                                     .settings = settings};
}

static void retire(struct ps_recorder *recorder, struct ps_replay *replay)
{
    const struct ps_receipt *receipt = replay->receipt;
    if (replay->socket < 0) {
        ps_sign_raise_for(recorder->sign, receipt->fault ? PS_SIGN_FAILED : PS_SIGN_SAVED,
                          replay->is_for_player);
        /* Each further one would leave another stub on the full disk. */
        if (atomic_load(&recorder->writer->is_disk_low))
            recorder->long_frame_ns = 0;
    }
    atomic_fetch_sub(count_of(recorder, replay->socket), 1);
    ps_replay_destroy(replay);
}

bool ps_recorder_work(struct ps_recorder *recorder, const struct ps_hub *hub,
                      const struct ps_silence *silence, bool is_last)
{
    bool is_busy = atomic_load(&recorder->requested) != NULL;
    for (struct ps_replay **link = &recorder->replays, *replay; (replay = *link);) {
        if (replay->log)
            ps_replay_advance(replay, &recorder->past, hub, silence, is_last);
        if (!replay->log && replay == recorder->automatic)
            recorder->automatic = NULL;
        if (!replay->log && atomic_load(&replay->receipt->is_final)) {
            *link = replay->next;
            retire(recorder, replay);
        } else {
            is_busy |= replay->log || !atomic_load(&replay->writer->is_failing);
            link = &replay->next;
        }
    }
    if (!is_keeping(recorder))
        ps_past_clear(&recorder->past);
    return is_busy;
}
