#include "log/records.h"

#include "support.h"

#include <presentscope/log_fields.h>
#include <presentscope/names.h>
#include <presentscope/settings.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_TEXT 400

/* A frame line's members: its fields, then these. */
enum member {
    MEMBER_BEGIN = FIELD_COUNT,
    MEMBER_LATENCY,
    MEMBER_SWAPCHAIN,
    MEMBER_STATUS,
    MEMBER_REASON,
    MEMBER_GPU_REASON,
    MEMBER_PRESENT_MODE,
    MEMBER_COUNT,
};

static const char *const member_names[MEMBER_COUNT] = {
    [PRESENT_END] = PS_KEY(frame, present_end_ns),
    [WAIT_END] = PS_KEY(frame, wait_end_ns),
    [DEQUEUED] = PS_KEY(frame, dequeued_ns),
    [PIXEL_OUT] = PS_KEY(frame, pixel_out_ns),
    [PIXEL_VISIBLE] = PS_KEY(frame, pixel_visible_ns),
    [ACQUIRE_BEGIN] = PS_KEY(frame, acquire_begin_ns),
    [ACQUIRE_END] = PS_KEY(frame, acquire_end_ns),
    [QUEUE_END] = PS_KEY(frame, queue_end_ns),
    [GPU_BEGIN] = PS_KEY(frame, gpu_begin_ns),
    [GPU_END] = PS_KEY(frame, gpu_end_ns),
    [TARGET] = PS_KEY(frame, target_ns),
    [FRAME_NUMBER] = PS_KEY(frame, frame),
    [CLOCK_ERROR] = PS_KEY(frame, error_ns),
    [GPU_BUSY] = PS_KEY(frame, gpu_busy_ns),
    [HELD] = PS_KEY(frame, held_ns),
    [WAIT_HELD] = PS_KEY(frame, wait_held_ns),
    [SYNC] = PS_KEY(frame, sync_ns),
    [COMPILE] = PS_KEY(frame, compile_ns),
    [COMPILE_COUNT] = PS_KEY(frame, compile_count),
    [OTHER_COMPILE] = PS_KEY(frame, other_compile_ns),
    [MEMBER_BEGIN] = PS_KEY(frame, present_begin_ns),
    [MEMBER_LATENCY] = PS_KEY(frame, latency_ns),
    [MEMBER_SWAPCHAIN] = PS_KEY(frame, swapchain),
    [MEMBER_STATUS] = PS_KEY(frame, status),
    [MEMBER_REASON] = PS_KEY(frame, reason),
    [MEMBER_GPU_REASON] = PS_KEY(frame, gpu_reason),
    [MEMBER_PRESENT_MODE] = PS_KEY(frame, present_mode),
    [GPU_UNTIMED] = PS_KEY(frame, gpu_untimed),
    [PRESENT_WAIT] = PS_KEY(frame, present_wait_ns),
};

/* Keeps the first cause, so that a line can be read to its end and judged once. */
PRINTF(2) static void refuse(struct records *records, const char *format, ...)
{
    va_list arguments;

    if (records->problem[0])
        return;
    va_start(arguments, format);
    vsnprintf(records->problem, sizeof(records->problem), format, arguments);
    va_end(arguments);
}

static const cJSON *member(const cJSON *line, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(line, name);
}

static double whole_number(struct records *records, const cJSON *item, double least)
{
    if (!item || item->type == cJSON_NULL)
        return NAN;

    double value = item->valuedouble;
    if (item->type != cJSON_Number)
        refuse(records, "\"%s\" is not a number", item->string);
    else if (value < least || value > LARGEST_VALUE)
        refuse(records, "\"%s\" is out of range: %g", item->string, value);
    else if (value != (double)(int64_t)value)
        refuse(records, "\"%s\" is not a whole number: %.15g", item->string, value);
    else
        return value;
    return NAN;
}

static double number(struct records *records, const cJSON *line, const char *name)
{
    return whole_number(records, member(line, name), 0);
}

static double required(struct records *records, double value, const char *name)
{
    if (isnan(value))
        refuse(records, "\"%s\" is missing", name);
    return value;
}

static char *text(const cJSON *item)
{
    const char *value = cJSON_GetStringValue(item);

    return value && *value ? make_printable(format_text("%.*s", LONGEST_TEXT, value)) : NULL;
}

static void keep_first(char **kept, const cJSON *item)
{
    if (item && !*kept)
        *kept = text(item);
}

/* The index of the item's word. One that a later version adds gives `otherwise`. */
static int choice(const cJSON *item, const char *const *words, size_t count, int otherwise)
{
    int index = item ? find_word(cJSON_GetStringValue(item), words, count) : -1;

    return index < 0 ? otherwise : index;
}

static char *describe_settings(const cJSON *settings)
{
    char words[LONGEST_TEXT] = "";

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        const cJSON *item = member(settings, setting->key);
        const char *value = cJSON_GetStringValue(item), *comma = words[0] ? ", " : "";

        if (id == PS_SETTING_LOG)
            continue;
        if (cJSON_IsTrue(item))
            append(words, sizeof(words), "%s%s", comma, setting->key);
        else if (cJSON_IsNumber(item) && item->valuedouble != setting->preset)
            append(words, sizeof(words), "%s%s=%g", comma, setting->key, item->valuedouble);
        else if (value && setting->choices && strcmp(value, setting->choices[(int)setting->preset]))
            append(words, sizeof(words), "%s%s=%s", comma, setting->key, value);
    }
    return words[0] ? make_printable(format_text("%s", words)) : NULL;
}

static void take_header(struct records *records, const cJSON *line)
{
    struct log *log = records->log;
    double format =
        required(records, whole_number(records, member(line, PS_KEY(header, format)), 1), "format");

    if (records->has_header)
        refuse(records, "a second header: two logs were joined; give each as a file of its own");
    if (format > PS_LOG_FORMAT)
        refuse(records,
               "the log has format %.0f, newer than format %d, which this version reads; "
               "update presentscope",
               format, PS_LOG_FORMAT);
    if (records->problem[0])
        return;

    records->has_header = true;
    log->app = text(member(line, PS_KEY(header, app)));
    log->app_title = text(member(line, PS_KEY(header, app_title)));
    log->engine = text(member(line, PS_KEY(header, engine)));
    log->version = text(member(line, PS_KEY(header, version)));
    log->run_id = text(member(line, PS_KEY(header, run_id)));
    log->os = text(member(line, PS_KEY(header, os)));
    log->kernel = text(member(line, PS_KEY(header, kernel)));
    log->cpu = text(member(line, PS_KEY(header, cpu)));
    log->settings = describe_settings(member(line, PS_KEY(header, settings)));
    log->label = text(member(member(line, PS_KEY(header, settings)), "label"));
    log->pid = number(records, line, PS_KEY(header, pid));
    log->ram_kib = number(records, line, PS_KEY(header, ram_kib));
    log->monotonic = number(records, line, PS_KEY(header, monotonic_ns));
    log->boottime = number(records, line, PS_KEY(header, boottime_ns));
    log->realtime = cJSON_GetNumberValue(member(line, PS_KEY(header, realtime_ns)));
}

static struct swapchain *find_swapchain(const struct records *records, double id)
{
    const struct log *log = records->log;

    for (size_t i = id <= records->highest_swapchain ? log->swapchain_count : 0; i-- > 0;) {
        if (log->swapchains[i].id == id)
            return &log->swapchains[i];
    }
    return NULL;
}

static struct swapchain *owner(struct records *records, const cJSON *item)
{
    double id = required(records, whole_number(records, item, 0), "swapchain");
    struct swapchain *swapchain = find_swapchain(records, id);

    if (!swapchain)
        refuse(records, "swapchain %.0f has no \"swapchain\" line before this one", id);
    return swapchain;
}

static char *describe_stages(const cJSON *stages)
{
    char words[LONGEST_TEXT] = "";
    const cJSON *stage;

    cJSON_ArrayForEach(stage, stages)
    {
        if (cJSON_IsString(stage))
            append(words, sizeof(words), "%s%s", words[0] ? ", " : "", stage->valuestring);
    }
    return words[0] ? make_printable(format_text("%s", words)) : NULL;
}

static void take_swapchain(struct records *records, const cJSON *line)
{
    struct log *log = records->log;
    double id = required(records, number(records, line, PS_KEY(swapchain, swapchain)), "swapchain");
    const struct swapchain *replaced =
        find_swapchain(records, number(records, line, PS_KEY(swapchain, replaces)));

    if (find_swapchain(records, id))
        refuse(records, "swapchain %.0f is described twice", id);
    if (records->problem[0])
        return;

    size_t window = replaced ? replaced->window : log->window_count;
    if (!replaced) {
        log->windows = grow(log->windows, log->window_count, sizeof(*log->windows));
        log->windows[log->window_count++] = (struct window){.first = log->swapchain_count};
    }
    records->highest_swapchain = fmax(records->highest_swapchain, id);
    log->swapchains = grow(log->swapchains, log->swapchain_count, sizeof(*log->swapchains));

    struct swapchain *swapchain = &log->swapchains[log->swapchain_count++];
    *swapchain = (struct swapchain){
        .id = id,
        .pid = NAN,
        .window = window,
        .source = text(member(line, PS_KEY(swapchain, source))),
        .reason = text(member(line, PS_KEY(swapchain, reason))),
        .stages = describe_stages(member(line, PS_KEY(swapchain, stages))),
        .gpu = text(member(line, PS_KEY(swapchain, gpu))),
        .driver = text(member(line, PS_KEY(swapchain, driver))),
        .window_system = text(member(line, PS_KEY(swapchain, window_system))),
        .app_present_mode = text(member(line, PS_KEY(swapchain, app_present_mode))),
        .gpu_reason = text(member(line, PS_KEY(swapchain, gpu_reason))),
        .width = number(records, line, PS_KEY(swapchain, width)),
        .height = number(records, line, PS_KEY(swapchain, height)),
        .image_count = number(records, line, PS_KEY(swapchain, image_count)),
        .create_begin = number(records, line, PS_KEY(swapchain, create_begin_ns)),
        .create_end = number(records, line, PS_KEY(swapchain, create_end_ns)),
        .stage = choice(member(line, PS_KEY(swapchain, display_stage)), ps_stage_names,
                        PS_STAGE_COUNT, PS_STAGE_NONE),
        .present_mode = choice(member(line, PS_KEY(swapchain, present_mode)), ps_present_mode_names,
                               PS_MODE_COUNT, PS_MODE_UNKNOWN),
        .refresh = NAN,
        .pacing_period = NAN,
    };
    if (swapchain->stage == PS_STAGE_QUEUE_END)
        swapchain->stage = PS_STAGE_NONE;
    if (swapchain->driver && strcasestr(swapchain->driver, "simulated"))
        log->simulated = true;
}

/* Frame lines nearly always repeat their order of members, so the last line's is tried first. */
static void sort_members(const cJSON *line, const cJSON *members[MEMBER_COUNT])
{
    static struct {
        char name[32];
        int place; /* its index plus 1, or 0 for a member that is not read */
    } last_line[64];
    size_t position = 0;

    for (const cJSON *item = line->child; item; item = item->next, position++) {
        size_t slot = position % LENGTH(last_line);

        if (strcmp(last_line[slot].name, item->string) != 0) {
            *(char *)mempcpy(last_line[slot].name, item->string,
                             strnlen(item->string, sizeof(last_line[slot].name) - 1)) = '\0';
            last_line[slot].place = find_word(item->string, member_names, MEMBER_COUNT) + 1;
        }
        if (last_line[slot].place)
            members[last_line[slot].place - 1] = item;
    }
}

/* A log may give the latency, the stage's time or both, and need not name the stage. */
static void settle_latency(struct frame *frame, struct swapchain *swapchain, const double *values)
{
    if (swapchain->stage == PS_STAGE_NONE) {
        unsigned stages = 0;

        for (int stage = 0; stage < PS_STAGE_COUNT; stage++)
            stages |= isnan(values[stage]) ? 0 : PS_STAGE_BIT(stage);
        swapchain->stage = ps_display_stage(stages);
    }
    frame->stage = swapchain->stage;
    if (isnan(frame->latency) && frame->stage != PS_STAGE_NONE)
        frame->latency = values[frame->stage] - frame->present_begin;
    if (frame->status == PS_DISCARDED)
        frame->latency = NAN;
}

static void take_frame(struct records *records, const cJSON *line)
{
    struct log *log = records->log;
    const cJSON *members[MEMBER_COUNT] = {0};
    double values[MEMBER_BEGIN + 1];

    sort_members(line, members);
    struct swapchain *swapchain = owner(records, members[MEMBER_SWAPCHAIN]);
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = whole_number(records, members[i], 0);
    double latency = whole_number(records, members[MEMBER_LATENCY], -LARGEST_VALUE);
    int status = choice(members[MEMBER_STATUS], ps_status_names, PS_STATUS_COUNT, -1);

    required(records, values[FRAME_NUMBER], member_names[FRAME_NUMBER]);
    required(records, values[MEMBER_BEGIN], member_names[MEMBER_BEGIN]);
    required(records, values[PRESENT_END], member_names[PRESENT_END]);
    if (status < 0)
        refuse(records, "\"status\" must be displayed, discarded or unknown");
    if (values[PRESENT_END] < values[MEMBER_BEGIN])
        refuse(records, "\"present_end_ns\" is before \"present_begin_ns\"");
    if (swapchain && values[FRAME_NUMBER] < swapchain->next_number)
        refuse(records, "frame %.0f of swapchain %.0f comes after its frame %.0f",
               values[FRAME_NUMBER], swapchain->id, swapchain->next_number - 1);
    if (!swapchain || records->problem[0])
        return;

    log->frames = grow(log->frames, log->frame_count, sizeof(*log->frames));
    struct frame *frame = &log->frames[log->frame_count++];
    *frame = (struct frame){
        .present_begin = values[MEMBER_BEGIN],
        .latency = latency,
        .swapchain = swapchain - log->swapchains,
        .status = status,
        .refresh_mode = swapchain->refresh_mode,
        .paced_by_sleep = swapchain->pacing_method && !strcmp(swapchain->pacing_method, "sleep"),
        .present_mode = choice(members[MEMBER_PRESENT_MODE], ps_present_mode_names, PS_MODE_COUNT,
                               swapchain->present_mode),
    };
    values[REFRESH] = swapchain->refresh;
    values[PACING_PERIOD] = swapchain->pacing_period;
    values[LOST_BEFORE] = swapchain->lost_pending;
    for (int field = 0; field < FIELD_COUNT; field++)
        frame_set(frame, field, values[field]);
    settle_latency(frame, swapchain, values);

    if (status == PS_UNKNOWN)
        keep_first(&swapchain->unknown_reason, members[MEMBER_REASON]);
    keep_first(&swapchain->gpu_reason, members[MEMBER_GPU_REASON]);
    records->frames++;
    if (swapchain->next_number > 0)
        records->unexplained += values[FRAME_NUMBER] - swapchain->next_number;
    swapchain->lost_pending = 0;
    swapchain->next_number = values[FRAME_NUMBER] + 1;
    log->origin = fmin(log->origin, frame->present_begin);
    log->last = fmax(log->last, frame->present_begin);
    log->missing = fmax(records->unexplained, 0);
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static void take_refresh(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, PS_KEY(refresh, swapchain)));

    if (!swapchain)
        return;
    swapchain->refresh = positive(number(records, line, PS_KEY(refresh, duration_ns)));
    swapchain->refresh_mode = choice(member(line, PS_KEY(refresh, mode)), ps_refresh_mode_names,
                                     PS_REFRESH_MODE_COUNT, PS_REFRESH_UNKNOWN);
}

static void take_pacing(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, PS_KEY(pacing, swapchain)));

    if (!swapchain)
        return;
    free(swapchain->pacing_method);
    free(swapchain->pacing_reason);
    swapchain->pacing_method = text(member(line, PS_KEY(pacing, method)));
    swapchain->pacing_reason = text(member(line, PS_KEY(pacing, reason)));
    swapchain->pacing_period = positive(number(records, line, PS_KEY(pacing, period_ns)));
}

static void take_lost(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, PS_KEY(lost, swapchain)));
    double count = required(records, number(records, line, PS_KEY(lost, count)), "count");

    if (!swapchain || isnan(count))
        return;
    swapchain->lost_pending += count;
    records->unexplained -= count;
    keep_first(&swapchain->lost_reason, member(line, PS_KEY(lost, reason)));
}

/* A line that was deleted, or whose type was damaged, would otherwise pass unnoticed. */
static void take_end(struct records *records, const cJSON *line)
{
    records->log->complete = true;
    records->log->missing =
        fmax(number(records, line, PS_KEY(end, frames)) - records->frames, records->unexplained);
}

bool records_take(struct records *records, const cJSON *line)
{
    const char *type = cJSON_GetStringValue(member(line, "type"));

    if (type && strcmp(type, "header") == 0)
        take_header(records, line);
    else if (!records->has_header)
        refuse(records, "not a presentscope log: it does not begin with a \"header\" line");
    else if (!type)
        refuse(records, "the line has no \"type\"");
    else if (strcmp(type, "frame") == 0)
        take_frame(records, line);
    else if (strcmp(type, "swapchain") == 0)
        take_swapchain(records, line);
    else if (strcmp(type, "refresh") == 0)
        take_refresh(records, line);
    else if (strcmp(type, "pacing") == 0)
        take_pacing(records, line);
    else if (strcmp(type, "lost") == 0)
        take_lost(records, line);
    else if (strcmp(type, "end") == 0)
        take_end(records, line);
    return !records->problem[0];
}
