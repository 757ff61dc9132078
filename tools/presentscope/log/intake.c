#include "log/intake.h"

#include "log/publishing.h"

#include <stdarg.h>
#include <stdlib.h>

#define MOST_LOGS 10000

static void start_log(struct intake *intake)
{
    *intake->log = (struct log){
        .name = publishable_path(intake->name),
        .pid = NAN,
        .ram_kib = NAN,
        .monotonic = NAN,
        .boottime = NAN,
        .realtime = NAN,
        .origin = NAN,
        .last = NAN,
        .last_sign_of_life = NAN,
    };
}

void intake_init(struct intake *intake, struct log *log, const char *name)
{
    *intake = (struct intake){
        .name = make_printable(format_text("%s", name)), .log = log, .most_records = SIZE_MAX};
    start_log(intake);
}

void intake_finish(struct intake *intake)
{
    for (size_t i = 0; i < intake->warning_count; i++)
        free(intake->warnings[i]);
    free(intake->warnings);
    free(intake->error);
    free(intake->name);
    logs_finish(&intake->earlier);
}

void intake_next_log(struct intake *intake)
{
    logs_add(&intake->earlier, intake->log);
    start_log(intake);
    if (intake->earlier.count >= MOST_LOGS)
        intake_refuse(intake, 0, "the file holds more than %d runs, which is the limit", MOST_LOGS);
}

bool intake_admits(struct intake *intake, size_t count, const char *what)
{
    return count <= intake->most_records ||
           intake_refuse(intake, 0,
                         "the file expands to more %s than the limit for its size; if it is a "
                         "real capture, unpack it first",
                         what);
}

static char *message(const struct intake *intake, size_t line, const char *format,
                     va_list arguments)
{
    char cause[1024];

    vsnprintf(cause, sizeof(cause), format, arguments);
    return line ? format_text("%s:%zu: %s", intake->name, line, cause)
                : format_text("%s: %s", intake->name, cause);
}

bool intake_refuse(struct intake *intake, size_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!intake->error)
        intake->error = message(intake, line, format, arguments);
    va_end(arguments);
    return false;
}

void intake_warn(struct intake *intake, size_t line, const char *format, ...)
{
    va_list arguments;

    intake->warnings = grow(intake->warnings, intake->warning_count, sizeof(*intake->warnings));
    va_start(arguments, format);
    intake->warnings[intake->warning_count++] = message(intake, line, format, arguments);
    va_end(arguments);
}

char *keep_text(const char *text)
{
    return text && *text ? make_printable(format_text("%.*s", LONGEST_TEXT, text)) : NULL;
}

struct swapchain *add_swapchain(struct log *log, double id, const struct swapchain *replaced)
{
    size_t window = replaced ? replaced->window : log->window_count;

    if (!replaced) {
        log->windows = grow(log->windows, log->window_count, sizeof(*log->windows));
        log->windows[log->window_count++] = (struct window){.first = log->swapchain_count};
    }
    log->swapchains = grow(log->swapchains, log->swapchain_count, sizeof(*log->swapchains));
    log->swapchains[log->swapchain_count] = (struct swapchain){
        .id = id,
        .window = window,
        .pid = NAN,
        .width = NAN,
        .height = NAN,
        .image_count = NAN,
        .create_begin = NAN,
        .create_end = NAN,
        .stage = PS_STAGE_NONE,
        .last_present = NAN,
        .refresh = NAN,
        .pacing_period = NAN,
    };
    return &log->swapchains[log->swapchain_count++];
}

void add_frame(struct log *log, struct swapchain *swapchain, const struct frame *frame)
{
    log->frames = grow(log->frames, log->frame_count, sizeof(*log->frames));

    struct frame *added = &log->frames[log->frame_count++];
    *added = *frame;
    added->swapchain = swapchain - log->swapchains;
    added->refresh_mode = swapchain->refresh_mode;
    frame_set(added, REFRESH, swapchain->refresh);
    frame_set(added, PACING_PERIOD, swapchain->pacing_period);
    frame_set(added, LOST_BEFORE, swapchain->lost_pending);

    swapchain->lost_pending = 0;
    swapchain->next_number = number_after(frame);
    swapchain->last_present = frame->present_begin;
    log->origin = fmin(log->origin, frame->present_begin);
    log->last = fmax(log->last, frame->present_begin);
}
