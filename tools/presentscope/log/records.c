#include "log/records.h"

#include "support.h"

#include <presentscope/names.h>
#include <presentscope/settings.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_TEXT 400

/* A frame line's members: the fields that are packed, then these. */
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
    [PRESENT_END] = "present_end_ns",
    [WAIT_END] = "wait_end_ns",
    [DEQUEUED] = "dequeued_ns",
    [PIXEL_OUT] = "pixel_out_ns",
    [PIXEL_VISIBLE] = "pixel_visible_ns",
    [ACQUIRE_BEGIN] = "acquire_begin_ns",
    [ACQUIRE_END] = "acquire_end_ns",
    [QUEUE_END] = "queue_end_ns",
    [GPU_BEGIN] = "gpu_begin_ns",
    [GPU_END] = "gpu_end_ns",
    [TARGET] = "target_ns",
    [FRAME_NUMBER] = "frame",
    [CLOCK_ERROR] = "error_ns",
    [GPU_BUSY] = "gpu_busy_ns",
    [HELD] = "held_ns",
    [WAIT_HELD] = "wait_held_ns",
    [SYNC] = "sync_ns",
    [COMPILE] = "compile_ns",
    [COMPILE_COUNT] = "compile_count",
    [OTHER_COMPILE] = "other_compile_ns",
    [MEMBER_BEGIN] = "present_begin_ns",
    [MEMBER_LATENCY] = "latency_ns",
    [MEMBER_SWAPCHAIN] = "swapchain",
    [MEMBER_STATUS] = "status",
    [MEMBER_REASON] = "reason",
    [MEMBER_GPU_REASON] = "gpu_reason",
    [MEMBER_PRESENT_MODE] = "present_mode",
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
    double format = required(records, whole_number(records, member(line, "format"), 1), "format");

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
    log->app = text(member(line, "app"));
    log->app_title = text(member(line, "app_title"));
    log->engine = text(member(line, "engine"));
    log->version = text(member(line, "version"));
    log->run_id = text(member(line, "run_id"));
    log->os = text(member(line, "os"));
    log->kernel = text(member(line, "kernel"));
    log->cpu = text(member(line, "cpu"));
    log->settings = describe_settings(member(line, "settings"));
    log->pid = number(records, line, "pid");
    log->ram_kib = number(records, line, "ram_kib");
    log->monotonic = number(records, line, "monotonic_ns");
    log->boottime = number(records, line, "boottime_ns");
    log->realtime = cJSON_GetNumberValue(member(line, "realtime_ns"));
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
    double id = required(records, number(records, line, "swapchain"), "swapchain");
    const struct swapchain *replaced = find_swapchain(records, number(records, line, "replaces"));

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
        .window = window,
        .source = text(member(line, "source")),
        .reason = text(member(line, "reason")),
        .stages = describe_stages(member(line, "stages")),
        .gpu = text(member(line, "gpu")),
        .driver = text(member(line, "driver")),
        .window_system = text(member(line, "window_system")),
        .app_present_mode = text(member(line, "app_present_mode")),
        .gpu_reason = text(member(line, "gpu_reason")),
        .width = number(records, line, "width"),
        .height = number(records, line, "height"),
        .image_count = number(records, line, "image_count"),
        .create_begin = number(records, line, "create_begin_ns"),
        .create_end = number(records, line, "create_end_ns"),
        .stage = choice(member(line, "display_stage"), stage_names, STAGE_COUNT, STAGE_NONE),
        .present_mode =
            choice(member(line, "present_mode"), present_mode_names, MODE_COUNT, MODE_UNKNOWN),
        .refresh = NAN,
        .pacing_period = NAN,
    };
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
    for (int stage = STAGE_COUNT - 1; stage && !swapchain->stage; stage--) {
        if (!isnan(values[WAIT_END + stage - STAGE_WAIT_END]))
            swapchain->stage = stage;
    }
    frame->stage = swapchain->stage;
    if (isnan(frame->latency) && frame->stage)
        frame->latency = values[WAIT_END + frame->stage - STAGE_WAIT_END] - frame->present_begin;
    if (frame->status == STATUS_DISCARDED)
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
    int status = choice(members[MEMBER_STATUS], status_names, STATUS_COUNT, -1);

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
        .present_mode = choice(members[MEMBER_PRESENT_MODE], present_mode_names, MODE_COUNT,
                               swapchain->present_mode),
    };
    values[REFRESH] = swapchain->refresh;
    values[PACING_PERIOD] = swapchain->pacing_period;
    values[LOST_BEFORE] = swapchain->lost_pending;
    for (int field = 0; field < FIELD_COUNT; field++)
        frame_set(frame, field, values[field]);
    settle_latency(frame, swapchain, values);

    if (status == STATUS_UNKNOWN)
        keep_first(&swapchain->unknown_reason, members[MEMBER_REASON]);
    keep_first(&swapchain->gpu_reason, members[MEMBER_GPU_REASON]);
    records->frames++;
    if (swapchain->next_number > 0)
        records->unexplained += values[FRAME_NUMBER] - swapchain->next_number;
    swapchain->lost_pending = 0;
    swapchain->next_number = values[FRAME_NUMBER] + 1;
    log->origin = fmin(log->origin, frame->present_begin);
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static void take_refresh(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, "swapchain"));

    if (!swapchain)
        return;
    swapchain->refresh = positive(number(records, line, "duration_ns"));
    swapchain->refresh_mode =
        choice(member(line, "mode"), refresh_mode_names, REFRESH_MODE_COUNT, REFRESH_UNKNOWN);
}

static void take_pacing(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, "swapchain"));

    if (!swapchain)
        return;
    free(swapchain->pacing_method);
    free(swapchain->pacing_reason);
    swapchain->pacing_method = text(member(line, "method"));
    swapchain->pacing_reason = text(member(line, "reason"));
    swapchain->pacing_period = positive(number(records, line, "period_ns"));
}

static void take_lost(struct records *records, const cJSON *line)
{
    struct swapchain *swapchain = owner(records, member(line, "swapchain"));
    double count = required(records, number(records, line, "count"), "count");

    if (!swapchain || isnan(count))
        return;
    swapchain->lost_pending += count;
    records->unexplained -= count;
    keep_first(&swapchain->lost_reason, member(line, "reason"));
}

/* A line that was deleted, or whose type was damaged, would otherwise pass unnoticed. */
static void take_end(struct records *records, const cJSON *line)
{
    records->log->complete = true;
    records->log->missing =
        fmax(number(records, line, "frames") - records->frames, records->unexplained);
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
