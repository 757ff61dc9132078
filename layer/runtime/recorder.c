#include "runtime/recorder.h"

#include "base/say.h"
#include "core/user_notes.h"

/* Frames are kept a little longer than promised, for a request that is on its way. */
#define SLACK_NS PS_LONGEST_PLAYED_FRAME_NS
#define CALIBRATION_SPACING_NS (333 * PS_MS)

#define EACH_RECORDING(each, recorder)                                                             \
    for (struct ps_recording *each = (recorder)->recordings; each; each = each->next)

static void begin(struct ps_recorder *recorder, struct ps_recording *recording,
                  const struct ps_settings *settings)
{
    if (recording->awaits_fitting && recorder->crowded_out_ns > ps_max(recording->span.begin_ns, 0))
        recording->plan.receipt->shortfall = recording->reason =
            "it was saved, without the older frames that did not fit in memory";
    ps_recording_begin(recording, &recorder->past, recorder->writer, recorder->names, settings);
    struct ps_recording **end = &recorder->recordings;
    while (*end)
        end = &(*end)->next;
    recording->next = NULL;
    *end = recording;
}

/* Captures. */

static struct ps_recording *find_capture(const struct ps_recorder *recorder, uint32_t number)
{
    EACH_RECORDING(each, recorder)
    {
        if (each->plan.capture == number)
            return each;
    }
    return NULL;
}

static void begin_capture(struct ps_recorder *recorder, const struct ps_capture *capture)
{
    struct ps_recording *recording = ps_recording_create(
        PS_FOR_CAPTURE, (struct ps_span){capture->begin_ns, PS_NEVER}, NULL, capture->receipt);
    if (!recording) {
        ps_warn_out_of_memory();
        ps_receipt_settle(ps_receipt_share(capture->receipt), "there was no memory for the log");
        return;
    }
    recording->plan.capture = capture->number;
    recording->plan.needs_presents = !capture->settings;
    recording->is_for_player = capture->is_for_player;
    begin(recorder, recording, capture->settings ? capture->settings : recorder->first_settings);
}

/* Each gets one try, since a log that had missed its first frames would pass for a whole one. */
static void begin_captures_up_to(struct ps_recorder *recorder, uint32_t number)
{
    for (struct ps_capture capture; recorder->begun_capture < number;) {
        if (ps_captures_find(recorder->captures, ++recorder->begun_capture, &capture))
            begin_capture(recorder, &capture);
    }
}

static struct ps_log *log_of_capture(struct ps_recorder *recorder, uint32_t number)
{
    begin_captures_up_to(recorder, number);
    const struct ps_recording *recording = number ? find_capture(recorder, number) : NULL;
    return recording ? recording->log : NULL;
}

void ps_recorder_close_capture(struct ps_recorder *recorder, const struct ps_capture *capture,
                               const struct ps_silence *silence)
{
    if (recorder->begun_capture < capture->number) {
        recorder->begun_capture = capture->number;
        begin_capture(recorder, capture);
    }
    struct ps_recording *recording = find_capture(recorder, capture->number);
    if (!recording || !recording->log)
        return;
    recording->span.end_ns = capture->end_ns;
    recording->reason = capture->reason;
    recording->is_for_player = capture->is_for_player;
    ps_recording_close(recording, silence);
}

/* Saves and viewers. */

static atomic_uint *count_of(struct ps_recorder *recorder, enum ps_purpose purpose)
{
    return purpose == PS_FOR_VIEWER ? &recorder->viewers : &recorder->saves;
}

static const char *create(struct ps_recorder *recorder, enum ps_purpose purpose,
                          struct ps_span span, const char *reason, struct ps_recording **recording)
{
    bool is_viewer = purpose == PS_FOR_VIEWER;
    bool has_room = atomic_fetch_add(count_of(recorder, purpose), 1) <
                    (is_viewer ? PS_MOST_VIEWERS : PS_MOST_SAVES);
    *recording = has_room ? ps_recording_create(purpose, span, reason, NULL) : NULL;
    if (*recording)
        return NULL;
    atomic_fetch_sub(count_of(recorder, purpose), 1);
    return has_room    ? "there was no memory for it"
           : is_viewer ? "too many viewers are connected"
                       : "too many saves are still being written";
}

static void request(struct ps_recorder *recorder, struct ps_recording *recording)
{
    recording->next = atomic_load(&recorder->requested);
    while (!atomic_compare_exchange_weak(&recorder->requested, &recording->next, recording))
        continue;
}

const char *ps_recorder_save(struct ps_recorder *recorder, bool is_for_player,
                             struct ps_receipt **receipt)
{
    if (!recorder->keep_ns)
        return "no frames are kept in memory; start the app with PRESENTSCOPE_KEEP=30 or "
               "PRESENTSCOPE_CAPTURE=manual";
    int64_t now_ns = ps_now();
    struct ps_recording *save;
    const char *fault =
        create(recorder, PS_FOR_SAVE, (struct ps_span){now_ns - recorder->keep_ns, now_ns},
               "it was saved", &save);
    if (fault)
        return fault;
    save->is_for_player = is_for_player;
    if (receipt)
        *receipt = ps_receipt_share(save->plan.receipt);
    request(recorder, save);
    return NULL;
}

const char *ps_recorder_add_viewer(struct ps_recorder *recorder, int socket, int64_t back_ns)
{
    struct ps_recording *viewer;
    const char *fault =
        create(recorder, PS_FOR_VIEWER, (struct ps_span){ps_now() - back_ns, PS_NEVER},
               "the app stopped presenting", &viewer);
    if (fault)
        return fault;
    viewer->plan.socket = socket;
    request(recorder, viewer);
    return NULL;
}

static void begin_box(struct ps_recorder *recorder)
{
    struct ps_recording *recording =
        ps_recording_create(PS_FOR_BLACK_BOX, (struct ps_span){0, PS_NEVER}, NULL, NULL);
    recorder->has_box_recording = true;
    if (!recording) {
        ps_warn_out_of_memory();
        return;
    }
    recording->plan.box = &recorder->box;
    begin(recorder, recording, recorder->settings);
}

void ps_recorder_take_requests(struct ps_recorder *recorder)
{
    if (recorder->box.mapped && !recorder->has_box_recording)
        begin_box(recorder);
    /* The one that begins with the app waits for its first frame, and for the settings by then. */
    uint32_t running = atomic_load(&recorder->captures->running);
    struct ps_capture capture;
    if (running > recorder->begun_capture &&
        ps_captures_find(recorder->captures, running, &capture) && capture.settings)
        begin_captures_up_to(recorder, running);

    for (struct ps_recording *each = atomic_exchange(&recorder->requested, NULL), *next; each;
         each = next) {
        next = each->next;
        if (each->purpose == PS_FOR_SAVE)
            each->span.begin_ns = ps_past_start_of(&recorder->past, each->span);
        begin(recorder, each, recorder->settings);
    }
}

/* The past. */

static bool follows_past(const struct ps_recording *recording)
{
    return recording->log && recording->purpose != PS_FOR_CAPTURE;
}

bool ps_recorder_is_keeping(const struct ps_recorder *recorder)
{
    return recorder->keep_ns || atomic_load(&recorder->viewers);
}

/* A recording holds back the entries that it has not written, until memory runs out. */
static void forget(struct ps_recorder *recorder)
{
    struct ps_past *past = &recorder->past;
    while (past->oldest) {
        bool is_crowded = past->bytes > PS_MOST_KEPT_BYTES;
        if (!is_crowded &&
            past->oldest->played_ns >= past->played_ns - recorder->keep_ns - SLACK_NS)
            return;
        EACH_RECORDING(each, recorder)
        {
            if (each->cursor == past->oldest && !is_crowded)
                return;
            if (each->cursor == past->oldest)
                ps_recording_step(each);
        }
        if (is_crowded)
            recorder->crowded_out_ns = past->oldest->time_ns;
        ps_past_drop_oldest(past);
    }
}

static void offer(struct ps_recorder *recorder, const struct ps_entry *entry)
{
    EACH_RECORDING(each, recorder)
    {
        if (follows_past(each) && !each->cursor)
            each->cursor = entry;
    }
    forget(recorder);
}

/* Automatic saves. */

static void save_until(struct ps_recorder *recorder, int64_t until_ns)
{
    recorder->automatic_until_ns = recorder->automatic->span.end_ns = until_ns;
}

/*
 * Long frames that come close together share a save, so that a bad minute is not a hundred logs.
 * Returns whether there is one.
 */
static bool save_around(struct ps_recorder *recorder, struct ps_span frame, const char *reason)
{
    struct ps_recording *save = recorder->automatic;
    int64_t until_ns = frame.end_ns + PS_AFTER_LONG_FRAME_NS;
    if (save && frame.end_ns <= save->span.end_ns &&
        (save->span.end_ns == PS_NEVER ||
         frame.end_ns - recorder->automatic_from_ns < recorder->keep_ns)) {
        save_until(recorder, ps_max(save->span.end_ns, until_ns));
        return true;
    }
    /* Of what the last one has, only enough is repeated to show what led to this frame. */
    int64_t from_ns =
        ps_max(frame.begin_ns - recorder->keep_ns,
               ps_min(recorder->automatic_until_ns, frame.begin_ns - PS_AFTER_LONG_FRAME_NS));
    const char *fault =
        create(recorder, PS_FOR_AUTOMATIC_SAVE, (struct ps_span){from_ns, until_ns}, reason, &save);
    if (fault) {
        PS_WARN_ONCE("a long frame was not saved: %s", fault);
        return false;
    }
    begin(recorder, save, recorder->settings);
    recorder->automatic = save->log ? save : NULL;
    recorder->automatic_from_ns = frame.end_ns;
    recorder->automatic_until_ns = until_ns;
    return save->log != NULL;
}

static bool save_long_frame(struct ps_recorder *recorder, struct ps_span frame)
{
    struct ps_mark_note mark = {{NULL, PS_NOTE_MARK, frame.begin_ns, sizeof(mark)}, "long frame"};
    if (!save_around(recorder, frame, "it was saved around a long frame"))
        return false;
    /* One that was saved while it was overdue has its mark. */
    if (frame.begin_ns > recorder->overdue_ns)
        offer(recorder, ps_past_add_note(&recorder->past, &mark.note));
    return true;
}

/* A frame that may never come is saved at once, and its save lasts as long as it does. */
static void save_if_overdue(struct ps_recorder *recorder, const struct ps_note *note)
{
    struct ps_span frame = {recorder->newest_present_ns, note->time_ns};
    bool is_saved = false;
    if (note->kind == PS_NOTE_ALIVE && recorder->long_frame_ns) {
        int64_t silent_ns = ((const struct ps_alive_note *)note)->silent_ns;
        frame.begin_ns = note->time_ns - silent_ns;
        is_saved = silent_ns > ps_max(recorder->long_frame_ns, PS_HANG_NS) &&
                   save_long_frame(recorder, frame);
    } else if (note->kind == PS_NOTE_OUTCOME && recorder->keep_ns && frame.begin_ns) {
        is_saved = save_around(recorder, frame, "it was saved when the device was lost");
    }
    if (is_saved) {
        save_until(recorder, PS_NEVER);
        recorder->overdue_ns = note->time_ns;
    }
}

static void end_overdue_frame(struct ps_recorder *recorder, int64_t end_ns)
{
    if (recorder->automatic && recorder->automatic->span.end_ns == PS_NEVER &&
        end_ns >= recorder->overdue_ns && end_ns != PS_NEVER) {
        save_until(recorder, end_ns + PS_AFTER_LONG_FRAME_NS);
        recorder->automatic_from_ns = end_ns;
    }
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

/* What is published. */

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    const struct ps_frame *frame = &resolved->frame;
    struct ps_log *log = log_of_capture(recorder, frame->capture);
    if (log)
        ps_log_frame(log, stream, resolved);
    recorder->newest_present_ns = ps_max(recorder->newest_present_ns, frame->present.begin_ns);
    if (!ps_recorder_is_keeping(recorder))
        return;

    end_overdue_frame(recorder, frame->present.end_ns);
    struct ps_span interval = longer_interval(recorder, stream, resolved);
    interval.begin_ns = recorder->idle.is_ongoing
                            ? interval.end_ns
                            : ps_max(interval.begin_ns, (int64_t)recorder->idle.end);
    if (recorder->long_frame_ns && interval.end_ns - interval.begin_ns > recorder->long_frame_ns)
        save_long_frame(recorder, interval);
    offer(recorder, ps_past_add_frame(&recorder->past, stream, resolved));
}

static void on_loss(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                    const struct ps_loss *loss)
{
    struct ps_log *log = log_of_capture((struct ps_recorder *)subscriber, loss->capture);
    if (log)
        ps_log_loss(log, stream, loss);
}

static bool is_open_capture(const struct ps_recording *recording)
{
    return recording->log && recording->purpose == PS_FOR_CAPTURE;
}

static void on_calibration(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                           const struct ps_calibration *calibration)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    int64_t taken_ns = calibration->sample.monotonic_ns;
    EACH_RECORDING(each, recorder)
    {
        if (is_open_capture(each))
            ps_log_calibration(each->log, stream, calibration);
    }
    if (!ps_recorder_is_keeping(recorder) ||
        taken_ns - recorder->calibrated_ns < CALIBRATION_SPACING_NS)
        return;
    recorder->calibrated_ns = taken_ns;
    offer(recorder, ps_past_add_calibration(&recorder->past, stream, calibration));
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    EACH_RECORDING(each, recorder)
    {
        if (is_open_capture(each))
            ps_log_stream_ended(each->log, stream);
    }
    offer(recorder, ps_past_end_stream(&recorder->past, stream));
}

static void on_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct ps_recorder *recorder = (struct ps_recorder *)subscriber;
    struct ps_capture capture;
    const struct ps_log *own = ps_captures_find_at(recorder->captures, note->time_ns, &capture)
                                   ? log_of_capture(recorder, capture.number)
                                   : NULL;
    EACH_RECORDING(each, recorder)
    {
        /* A sample that is taken after a capture's end still tells of its last frames. */
        if (is_open_capture(each) && (each->log == own || ps_is_sampled(note)))
            ps_log_note(each->log, note);
    }
    if (note->kind == PS_NOTE_IDLE)
        recorder->idle = ((const struct ps_idle_note *)note)->idle;
    if (note->kind == PS_NOTE_SETTING) {
        recorder->settings = ((const struct ps_setting_note *)note)->after;
        recorder->first_settings = own ? recorder->first_settings : recorder->settings;
    }
    if (ps_recorder_is_keeping(recorder)) {
        save_if_overdue(recorder, note);
        offer(recorder, ps_past_add_note(&recorder->past, note));
    }
}

void ps_recorder_init(struct ps_recorder *recorder, struct ps_writer *writer,
                      const struct ps_app_names *names, struct ps_captures *captures,
                      const struct ps_settings *settings, ps_shared_sign *sign)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .loss = on_loss,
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
                                     .captures = captures,
                                     .sign = sign,
                                     .keep_ns = keep_ns,
                                     .long_frame_ns = keep_ns ? long_frame_ns : 0,
                                     .settings = settings,
                                     .first_settings = settings};
}

/* Each round. */

/* A sign comes only once it is true of the file, and nobody should have to ask about a low disk. */
static void tell_player(struct ps_recorder *recorder, struct ps_recording *recording)
{
    enum ps_sign_kind sign = ps_recording_sign(recording);
    bool is_outdated = sign == PS_SIGN_STOPPED && ps_captures_are_on(recorder->captures);
    if (sign && sign != recording->told && !is_outdated)
        ps_sign_raise_for(recorder->sign, sign,
                          recording->is_for_player || sign == PS_SIGN_DISK_LOW);
    recording->told = sign;
}

static void retire(struct ps_recorder *recorder, struct ps_recording *recording)
{
    /* Each further one would take half of what is left. */
    if (recording->purpose == PS_FOR_AUTOMATIC_SAVE && recorder->long_frame_ns &&
        atomic_load(&recorder->writer->is_disk_low)) {
        recorder->long_frame_ns = 0;
        ps_sign_raise(recorder->sign, PS_SIGN_DISK_LOW);
        ps_say(PS_WARN, "no more long frames are saved: %s", ps_disk_is_low);
    }
    if (recording->purpose != PS_FOR_CAPTURE && recording->purpose != PS_FOR_BLACK_BOX)
        atomic_fetch_sub(count_of(recorder, recording->purpose), 1);
    ps_recording_destroy(recording);
}

static void end_capture_if_cut(struct ps_recorder *recorder, const struct ps_recording *recording)
{
    const char *reason = ps_log_is_beyond_repair(recording->log)
                             ? "the log could not be written"
                             : ps_log_cut_reason(recording->log);
    if (reason)
        ps_captures_cut(recorder->captures, recording->plan.capture, reason);
}

static void tend_box(struct ps_recorder *recorder, bool is_last)
{
    struct ps_box *mapped = recorder->box.mapped;
    struct ps_recording *save = recorder->automatic;
    char path[PS_LOG_PATH_SIZE];
    if (save && atomic_load(&save->plan.receipt->has_begun))
        ps_black_box_name_save(&recorder->box, ps_receipt_path(save->plan.receipt, path),
                               save->span.begin_ns);
    else if (save || recorder->newest_present_ns > recorder->automatic_until_ns)
        ps_black_box_name_save(&recorder->box, NULL, 0);

    /* A capture that is running has more of the run, so its log is to stay the newest. */
    if (!ps_captures_are_on(recorder->captures))
        atomic_store(&mapped->date_ns, ps_read_clock(CLOCK_REALTIME_COARSE));
    atomic_store(&mapped->state, is_last ? PS_BOX_DONE : PS_BOX_IN_USE);
}

bool ps_recorder_work(struct ps_recorder *recorder, const struct ps_hub *hub,
                      const struct ps_silence *silence, bool is_last)
{
    struct ps_circumstances now = {&recorder->past, hub, silence, is_last};
    bool is_busy = atomic_load(&recorder->requested) != NULL;
    end_overdue_frame(recorder, silence->left_ns);
    for (struct ps_recording **link = &recorder->recordings, *each; (each = *link);) {
        if (each->log)
            is_busy |= ps_recording_advance(each, &now);
        if (is_open_capture(each))
            end_capture_if_cut(recorder, each);
        if (!each->log && each == recorder->automatic) {
            recorder->automatic = NULL;
            recorder->automatic_until_ns = ps_min(recorder->automatic_until_ns, ps_now());
        }
        bool is_over = !each->log && atomic_load(&each->plan.receipt->is_final);
        tell_player(recorder, each);
        if (is_over) {
            *link = each->next;
            retire(recorder, each);
        } else {
            is_busy |= !each->log && !ps_writer_is_failing(each->plan.writer);
            link = &each->next;
        }
    }
    if (recorder->box.mapped)
        tend_box(recorder, is_last);
    if (!ps_recorder_is_keeping(recorder))
        ps_past_clear(&recorder->past);
    return is_busy;
}
