#include "log/records.h"

#include "log/note_lines.h"
#include "log/stacks_line.h"
#include "log/system_line.h"

#include <presentscope/log_fields.h>
#include <presentscope/names.h>
#include <presentscope/settings.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* No error of a clock's conversion comes near this, so times further apart contradict each other.
 */
#define CONTRADICTION NS_PER_S

static double number(struct records *records, yyjson_val *line, const char *name)
{
    return whole_number(&records->problem, yyjson_obj_get(line, name), name, 0);
}

static double required_number(struct records *records, yyjson_val *line, const char *name)
{
    return required(&records->problem, number(records, line, name), name);
}

static char *text(yyjson_val *line, const char *name)
{
    return keep_text(yyjson_get_str(yyjson_obj_get(line, name)));
}

static void read_text(struct records *records, yyjson_val *line, const char *name, char **place)
{
    (void)records;
    *place = text(line, name);
}

static void read_number(struct records *records, yyjson_val *line, const char *name, double *place)
{
    *place = number(records, line, name);
}

#define READ(key, place)                                                                           \
    _Generic(place, char * : read_text, double : read_number)(records, line, key, &place);
#define READ_OF_LOG(line, key, type, place, ...) READ(#key, log->place)
#define READ_OF_SWAPCHAIN(line, key, type, place, ...) READ(#key, swapchain->place)

static void keep_first(char **kept, yyjson_val *line, const char *name)
{
    if (!*kept)
        *kept = text(line, name);
}

static void take_header(struct records *records, yyjson_val *line)
{
    double format = required_number(records, line, PS_KEY(header, format));

    if (format < 1)
        refuse(&records->problem, "there is no format 0");
    if (format > PS_LOG_FORMAT)
        refuse(&records->problem,
               "the log has format %.0f, newer than format %d, which this version reads; "
               "update presentscope",
               format, PS_LOG_FORMAT);
    if (records->problem.text[0])
        return;
    if (records->has_header) {
        intake_next_log(records->intake);
        records_finish(records);
    }
    records->has_header = true;

    struct log *log = records->intake->log;
    yyjson_val *settings = yyjson_obj_get(line, PS_KEY(header, settings));
    yyjson_val *realtime = yyjson_obj_get(line, PS_KEY(header, realtime_ns));
    PS_HEADER_FIELDS(READ_OF_LOG, PS_FIELD_SKIP)
    machine_of(&log->machine)->is_translated = ps_engine_translates(log->engine);
    take_first_settings(log, settings);
    log->label = text(settings, "label");
    log->timed_input = yyjson_is_true(yyjson_obj_get(settings, "input"));
    log->watched = yyjson_get_len(yyjson_obj_get(settings, "watch")) > 0;
    log->realtime = yyjson_is_num(realtime) ? yyjson_get_num(realtime) : NAN;
}

/* What the reader alone keeps of a swapchain. */
struct known_swapchain {
    double id;
    size_t index;        /* among the log's */
    bool follows_frames; /* it replaces one that is in the log, so capture was on when it began */
    double unexplained;  /* skipped frame numbers, less those reported lost */
    struct generated_run generated;
};

static int compare_ids(const void *a, const void *b)
{
    double first = ((const struct known_swapchain *)a)->id;
    double second = ((const struct known_swapchain *)b)->id;

    return (first > second) - (first < second);
}

static struct known_swapchain *find_swapchain(struct records *records, double id)
{
    if (records->recent && records->recent->id == id)
        return records->recent;

    struct known_swapchain wanted = {.id = id};
    struct known_swapchain **found =
        isnan(id) ? NULL : tfind(&wanted, &records->swapchains, compare_ids);
    records->recent = found ? *found : NULL;
    return records->recent;
}

/* Afterwards `recent` is the same swapchain. */
static struct swapchain *owner(struct records *records, double id)
{
    const struct known_swapchain *known = find_swapchain(records, id);

    if (!known)
        refuse(&records->problem, "swapchain %.0f has no \"swapchain\" line before this one", id);
    return known ? &records->intake->log->swapchains[known->index] : NULL;
}

static char *describe_stages(yyjson_val *stages)
{
    char words[LONGEST_TEXT] = "";
    size_t position, count;
    yyjson_val *stage;

    yyjson_arr_foreach(stages, position, count, stage)
    {
        if (yyjson_is_str(stage))
            append(words, sizeof(words), "%s%s", words[0] ? ", " : "", yyjson_get_str(stage));
    }
    return keep_text(words);
}

static void forget_swapchain(void *known)
{
    generated_run_finish(&((struct known_swapchain *)known)->generated);
    free(known);
}

static void take_swapchain(struct records *records, yyjson_val *line)
{
    struct log *log = records->intake->log;
    double id = required_number(records, line, PS_KEY(swapchain, swapchain));
    const struct known_swapchain *replaced =
        find_swapchain(records, number(records, line, PS_KEY(swapchain, replaces)));

    if (find_swapchain(records, id))
        refuse(&records->problem, "swapchain %.0f is described twice", id);
    if (records->problem.text[0])
        return;

    /* The app has got over the loss of its device. */
    if (records->has_outcome)
        log->ended = ENDED_UNKNOWN;
    records->has_outcome = false;

    struct known_swapchain *known = allocate(1, sizeof(*known));
    *known = (struct known_swapchain){id, log->swapchain_count, .follows_frames = replaced};
    if (!tsearch(known, &records->swapchains, compare_ids))
        fail("out of memory");

    struct swapchain *swapchain =
        add_swapchain(log, id, replaced ? &log->swapchains[replaced->index] : NULL);
    PS_SWAPCHAIN_FIELDS(READ_OF_SWAPCHAIN, PS_FIELD_SKIP)
    swapchain->generates_unseen =
        yyjson_is_true(yyjson_obj_get(line, PS_KEY(swapchain, generates_unseen)));
    swapchain->stages = describe_stages(yyjson_obj_get(line, PS_KEY(swapchain, stages)));
    swapchain->present_mode = choice(yyjson_obj_get(line, PS_KEY(swapchain, present_mode)),
                                     ps_present_mode_names, PS_MODE_COUNT, PS_MODE_UNKNOWN);
    swapchain->stage = choice(yyjson_obj_get(line, PS_KEY(swapchain, display_stage)),
                              ps_stage_names, PS_STAGE_COUNT, PS_STAGE_NONE);
    if (swapchain->stage == PS_STAGE_QUEUE_END)
        swapchain->stage = PS_STAGE_NONE;
    if (swapchain->driver && strcasestr(swapchain->driver, "simulated"))
        log->simulated = true;
    else if (ps_is_software_renderer(swapchain->gpu))
        log->machine->has_software_gpu = true;
}

/* A log may give the latency, the stage's time or both, and need not name the stage. */
static void settle_latency(struct records *records, struct frame *frame,
                           struct swapchain *swapchain)
{
    if (swapchain->stage == PS_STAGE_NONE) {
        unsigned stages = 0;

        for (int stage = 0; stage < PS_STAGE_COUNT; stage++)
            stages |= isnan(frame_get(frame, stage)) ? 0 : PS_STAGE_BIT(stage);
        swapchain->stage = ps_display_stage(stages);
    }
    frame->stage = swapchain->stage;
    if (frame->stage != PS_STAGE_NONE) {
        double from_times = frame_get(frame, frame->stage) - frame->present_begin;

        if (fabs(frame->latency - from_times) > CONTRADICTION)
            refuse(&records->problem,
                   "a time is wrong: \"%s\" is %.3f s, but \"%s\" is %.3f s after the present",
                   PS_KEY(frame, latency_ns), frame->latency / NS_PER_S, field_key(frame->stage),
                   from_times / NS_PER_S);
        if (isnan(frame->latency))
            frame->latency = from_times;
    }
    if (frame->status == PS_DISCARDED)
        frame->latency = NAN;
}

/* The presents of a swapchain are never concurrent, and their clock is monotonic. */
static void check_order(struct records *records, const struct frame *frame,
                        const struct swapchain *swapchain)
{
    double number = frame_get(frame, FRAME_NUMBER);

    if (number < swapchain->next_number)
        refuse(&records->problem, "frame %.0f of swapchain %.0f comes after its frame %.0f", number,
               swapchain->id, swapchain->next_number - 1);
    else if (frame->present_begin < swapchain->last_present)
        refuse(&records->problem,
               "time goes backward: frame %.0f is presented %.6f s before frame %.0f; "
               "mend or delete the line that is wrong",
               number, (swapchain->last_present - frame->present_begin) / NS_PER_S,
               swapchain->next_number - 1);
    else if (frame->present_begin < swapchain->create_begin - CONTRADICTION)
        refuse(&records->problem,
               "time goes backward: frame %.0f is presented %.3f s before its swapchain is made",
               number, (swapchain->create_begin - frame->present_begin) / NS_PER_S);
}

/*
 * A line that was deleted, or whose type was damaged, would otherwise pass unnoticed. Capture may
 * begin at any frame number, so what comes before the log's first frames does not count.
 */
static void count_missing(struct records *records, const struct swapchain *swapchain, double change)
{
    struct known_swapchain *known = records->recent;

    if (change == 0 || (swapchain->next_number == 0 && !known->follows_frames))
        return;
    records->intake->log->missing +=
        fmax(known->unexplained + change, 0) - fmax(known->unexplained, 0);
    known->unexplained += change;
}

/* A frame that was displayed lacks its time if that time's clock could not be calibrated. */
static bool needs_explaining(const struct frame *frame)
{
    return frame->status == PS_UNKNOWN || (frame->status == PS_DISPLAYED && isnan(frame->latency));
}

bool records_need_reasons(struct records *records, const struct frame_line *line)
{
    const struct known_swapchain *known = find_swapchain(records, line->swapchain);
    const struct swapchain *swapchain =
        known ? &records->intake->log->swapchains[known->index] : NULL;

    return !swapchain || (line->has_gpu_reason && !swapchain->gpu_reason) ||
           (line->has_reason && needs_explaining(&line->frame) && !swapchain->unknown_reason);
}

/* Frames from before a silence may follow its signs of life, but a later one ends it. */
static void take_present(struct records *records, const struct frame *frame)
{
    struct log *log = records->intake->log;
    double returned = frame_get(frame, PRESENT_END);

    prolong_idle(&log->machine->idle, frame->present_begin, true);
    if (returned <= log->last_sign_of_life)
        return;
    log->last_sign_of_life = returned;
    if (!records->has_outcome)
        log->ended = ENDED_UNKNOWN;
}

bool records_take_frame(struct records *records, struct frame_line *line)
{
    struct swapchain *swapchain = owner(records, line->swapchain);
    struct frame *frame = &line->frame;

    if (swapchain) {
        check_order(records, frame, swapchain);
        settle_latency(records, frame, swapchain);
    }
    if (!swapchain || records->problem.text[0]) {
        frame_finish(frame);
        return false;
    }
    if (!line->has_present_mode)
        frame->present_mode = swapchain->present_mode;
    frame->paced_by_sleep = swapchain->pacing_method && strstr(swapchain->pacing_method, "sleep");
    count_missing(records, swapchain, frame_get(frame, FRAME_NUMBER) - swapchain->next_number);
    take_present(records, frame);
    double number = frame_get(frame, FRAME_NUMBER), presented = frame->present_begin;
    if (swapchain->generates_unseen)
        frame_set(frame, GENERATED, 0);
    if (join_generated(&records->recent->generated, frame, line->is_generated))
        add_frame(records->intake->log, swapchain, frame);
    swapchain->next_number = number + 1;
    swapchain->last_present = presented;
    records->frames++;
    return true;
}

static void take_frame(struct records *records, yyjson_val *object)
{
    struct frame_line line;

    if (!read_frame_line(&line, object, &records->order, &records->problem))
        return;
    if (!records_take_frame(records, &line))
        return;

    struct swapchain *swapchain = owner(records, line.swapchain);
    if (needs_explaining(&line.frame))
        keep_first(&swapchain->unknown_reason, object, PS_KEY(frame, reason));
    keep_first(&swapchain->gpu_reason, object, PS_KEY(frame, gpu_reason));
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static void take_refresh(struct records *records, yyjson_val *line)
{
    struct swapchain *swapchain =
        owner(records, required_number(records, line, PS_KEY(refresh, swapchain)));

    if (!swapchain)
        return;
    swapchain->refresh = positive(number(records, line, PS_KEY(refresh, duration_ns)));
    swapchain->refresh_mode =
        choice(yyjson_obj_get(line, PS_KEY(refresh, mode)), ps_refresh_mode_names,
               PS_REFRESH_MODE_COUNT, PS_REFRESH_UNKNOWN);
}

static void take_pacing(struct records *records, yyjson_val *line)
{
    struct swapchain *swapchain =
        owner(records, required_number(records, line, PS_KEY(pacing, swapchain)));

    if (!swapchain)
        return;
    free(swapchain->pacing_method);
    free(swapchain->pacing_reason);
    swapchain->pacing_method = text(line, PS_KEY(pacing, method));
    swapchain->pacing_reason = text(line, PS_KEY(pacing, reason));
    swapchain->pacing_period = positive(number(records, line, PS_KEY(pacing, period_ns)));
}

static void take_no_effect(struct records *records, yyjson_val *line)
{
    struct swapchain *swapchain =
        owner(records, required_number(records, line, PS_KEY(no_effect, swapchain)));
    char *name = text(line, PS_KEY(no_effect, setting));
    struct futile_setting *entry = NULL;

    for (size_t i = 0; swapchain && name && i < LENGTH(swapchain->futile); i++) {
        struct futile_setting *other = &swapchain->futile[i];

        if (other->reason ? strcmp(other->name, name) == 0 : !entry)
            entry = other;
    }
    if (!entry) {
        free(name);
        return;
    }
    free(entry->name);
    free(entry->reason);
    *entry = (struct futile_setting){name, text(line, PS_KEY(no_effect, reason))};
}

static void take_lost(struct records *records, yyjson_val *line)
{
    struct swapchain *swapchain =
        owner(records, required_number(records, line, PS_KEY(lost, swapchain)));
    double count = required_number(records, line, PS_KEY(lost, count));

    if (!swapchain || isnan(count))
        return;
    swapchain->lost_pending += count;
    count_missing(records, swapchain, -count);
    keep_first(&swapchain->lost_reason, line, PS_KEY(lost, reason));
}

static void take_alive(struct records *records, yyjson_val *line)
{
    struct log *log = records->intake->log;
    double time = required_number(records, line, PS_KEY(alive, time_ns));
    double silence = required_number(records, line, PS_KEY(alive, silent_ns));

    log->last_sign_of_life = fmax(log->last_sign_of_life, time);
    if (!records->has_outcome && silence >= PS_HANG_NS)
        log->ended = ENDED_HANG;
    /* Signs of life come only while it is not idle. */
    if (log->machine->idle.count)
        log->machine->idle.items[log->machine->idle.count - 1].is_ongoing = false;
}

static void take_idle(struct records *records, yyjson_val *line)
{
    struct log *log = records->intake->log;
    double end = required_number(records, line, PS_KEY(idle, time_ns));
    double length = required_number(records, line, PS_KEY(idle, span_ns));

    if (records->problem.text[0])
        return;
    add_idle(&log->machine->idle,
             (struct ps_idle){end - length, end,
                              yyjson_is_true(yyjson_obj_get(line, PS_KEY(idle, hidden))),
                              yyjson_is_true(yyjson_obj_get(line, PS_KEY(idle, ongoing)))});
    if (!records->has_outcome && !(end < log->last_sign_of_life))
        log->ended = ENDED_UNKNOWN;
    log->last_sign_of_life = fmax(log->last_sign_of_life, end);
}

static void take_outcome(struct records *records, yyjson_val *line)
{
    records->has_outcome = true;
    records->intake->log->ended = choice(yyjson_obj_get(line, PS_KEY(outcome, ended)),
                                         run_end_names, RUN_END_COUNT, ENDED_UNKNOWN);
}

/* Version 0.1 gave only the reason. */
static enum run_end ending_of(yyjson_val *line)
{
    static const struct {
        const char *start;
        enum run_end ended;
    } reasons[] = {
        {"the app exited", ENDED_EXIT},    {"the app stopped presenting", ENDED_EXIT},
        {"it was stopped", ENDED_STOPPED}, {"its duration was over", ENDED_STOPPED},
        {"it was saved", ENDED_STOPPED},   {"another was started", ENDED_STOPPED},
        {"the log reached", ENDED_LIMIT},  {"the disk is nearly full", ENDED_LIMIT},
    };
    yyjson_val *word = yyjson_obj_get(line, PS_KEY(end, ended));
    const char *reason = yyjson_get_str(yyjson_obj_get(line, PS_KEY(end, reason)));

    for (size_t i = 0; !word && reason && i < LENGTH(reasons); i++) {
        if (strncmp(reason, reasons[i].start, strlen(reasons[i].start)) == 0)
            return reasons[i].ended;
    }
    return choice(word, run_end_names, RUN_END_COUNT, ENDED_UNKNOWN);
}

static void take_end(struct records *records, yyjson_val *line)
{
    struct log *log = records->intake->log;
    double end = number(records, line, PS_KEY(end, monotonic_ns));

    if (end < log->last - CONTRADICTION)
        refuse(&records->problem, "time goes backward: the log ends %.3f s before its last present",
               (log->last - end) / NS_PER_S);

    enum run_end ended = ending_of(line);
    if (ended == ENDED_LIMIT || (ended != ENDED_UNKNOWN && !records->has_outcome))
        log->ended = ended;
    /* What ends a log in some other way may have come long after the app had gone. */
    if (ended == ENDED_EXIT || ended == ENDED_STOPPED)
        log->last_sign_of_life = fmax(log->last_sign_of_life, end);
    prolong_idle(&log->machine->idle, log->last_sign_of_life, false);
    log->complete = ended != ENDED_LIMIT;
    log->missing = fmax(number(records, line, PS_KEY(end, frames)) - records->frames, log->missing);
}

bool is_line_of_type(yyjson_val *line, const char *type)
{
    return yyjson_equals_str(yyjson_obj_get(line, "type"), type);
}

bool records_take(struct records *records, yyjson_val *line)
{
    const char *type = yyjson_get_str(yyjson_obj_get(line, "type"));

    if (type && strcmp(type, "header") == 0)
        take_header(records, line);
    else if (!records->has_header)
        refuse(&records->problem,
               "not a presentscope log: it does not begin with a \"header\" line");
    else if (!type)
        refuse(&records->problem, "the line has no \"type\"");
    else if (strcmp(type, "frame") == 0)
        take_frame(records, line);
    else if (strcmp(type, "swapchain") == 0)
        take_swapchain(records, line);
    else if (strcmp(type, "refresh") == 0)
        take_refresh(records, line);
    else if (strcmp(type, "pacing") == 0)
        take_pacing(records, line);
    else if (strcmp(type, "no_effect") == 0)
        take_no_effect(records, line);
    else if (strcmp(type, "mark") == 0)
        take_mark(records->intake->log, line, &records->problem);
    else if (strcmp(type, "setting") == 0)
        take_setting(records->intake->log, line, &records->problem);
    else if (strcmp(type, "system") == 0)
        take_system(records->intake->log, line, &records->problem);
    else if (strcmp(type, "stacks") == 0)
        take_stacks(records->intake->log, line, &records->problem);
    else if (strcmp(type, "compile") == 0)
        take_compile(records->intake->log, line, &records->problem);
    else if (strcmp(type, "lost") == 0)
        take_lost(records, line);
    else if (strcmp(type, "alive") == 0)
        take_alive(records, line);
    else if (strcmp(type, "idle") == 0)
        take_idle(records, line);
    else if (strcmp(type, "outcome") == 0)
        take_outcome(records, line);
    else if (strcmp(type, "end") == 0)
        take_end(records, line);
    return !records->problem.text[0];
}

void records_finish(struct records *records)
{
    tdestroy(records->swapchains, forget_swapchain);
    *records = (struct records){.intake = records->intake};
}
