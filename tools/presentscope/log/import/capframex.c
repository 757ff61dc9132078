/* CapFrameX's JSON: {"Info": {...}, "Runs": [{"CaptureData": {a list for each column}}]}. */
#include "log/import/formats.h"
#include "log/import/tools.h"
#include "log/members.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_FILE (256 << 20) /* it has to be parsed whole */
#define VALUES_PER_FRAME 16      /* about as many as it has columns */
#define MOST_FACTS 256
#define AGREEMENT (0.2 * NS_PER_MS)

enum column {
    BETWEEN_PRESENTS,
    IN_PRESENT,
    UNTIL_READY,
    UNTIL_DISPLAYED,
    DISPLAY_CHANGE,
    GPU_ACTIVE,
    CPU_ACTIVE,
    PC_LATENCY,
    DURATION_COUNT,
    DROPPED = DURATION_COUNT,
    SYNC_INTERVAL,
    COLUMN_COUNT,
};

/* TimeInSeconds is left alone: CapFrameX rewrites it, one row out of step with the frame times. */
static const char *const names[COLUMN_COUNT] = {
    [BETWEEN_PRESENTS] = "MsBetweenPresents",
    [IN_PRESENT] = "MsInPresentAPI",
    [UNTIL_READY] = "MsUntilRenderComplete",
    [UNTIL_DISPLAYED] = "MsUntilDisplayed",
    [DISPLAY_CHANGE] = "MsBetweenDisplayChange",
    [GPU_ACTIVE] = "GpuActive",
    [CPU_ACTIVE] = "CpuActive",
    [PC_LATENCY] = "PcLatency",
    [DROPPED] = "Dropped",
    [SYNC_INTERVAL] = "SyncInterval",
};

struct document {
    struct intake *intake;
    struct buffer text;
    size_t values, runs, frames;
};

/* NAN for null, and for "NaN", which is written as a string. */
static double number(yyjson_val *item)
{
    struct number in_text;

    if (yyjson_is_str(item)) {
        read_number(&(struct notation){0}, yyjson_get_str(item), &in_text);
        return in_text.value;
    }
    if (yyjson_is_bool(item))
        return yyjson_get_bool(item);
    return yyjson_is_num(item) ? yyjson_get_num(item) : NAN;
}

static void take_values(struct capture *capture, const double *values)
{
    double durations[DURATION_COUNT];

    for (int column = 0; column < DURATION_COUNT; column++)
        durations[column] = checked_duration(capture, 0, column, values[column] * NS_PER_MS,
                                             column == UNTIL_READY ? -INFINITY : 0);

    struct present *present = presents_add(&capture->presents, 0, "", NAN, "");
    present->interval = durations[BETWEEN_PRESENTS];
    present->in_present = unless_zero(durations[IN_PRESENT]);
    present->until_ready = unless_zero(durations[UNTIL_READY]);
    present->display_change = unless_zero(durations[DISPLAY_CHANGE]);
    present->gpu_busy = unless_zero(durations[GPU_ACTIVE]);
    present->cpu_busy = unless_zero(durations[CPU_ACTIVE]);
    present->is_dropped = values[DROPPED] > 0;
    present->until_displayed = present->is_dropped ? NAN : unless_zero(durations[UNTIL_DISPLAYED]);
    present->since_marked_input = unless_zero(durations[PC_LATENCY]) - present->until_displayed;
    present->waits_for_refresh = values[SYNC_INTERVAL] > 0;
}

static bool take_columns(struct document *document, struct capture *capture, yyjson_val *data)
{
    yyjson_arr_iter columns[COLUMN_COUNT];
    size_t rows = yyjson_arr_size(yyjson_obj_get(data, names[BETWEEN_PRESENTS]));

    if (!yyjson_is_arr(yyjson_obj_get(data, names[BETWEEN_PRESENTS])))
        return intake_refuse(capture->intake, 0, "a run has no CaptureData with %s",
                             names[BETWEEN_PRESENTS]);
    document->frames += rows;
    if (!intake_admits(capture->intake, document->frames, "frames"))
        return false;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        yyjson_val *list = yyjson_obj_get(data, names[column]);
        size_t size = yyjson_arr_size(list);

        /* Nothing says which frames its values belong to. */
        if (size && size != rows)
            intake_warn(capture->intake, 0, "%s has %zu values for %zu frames, and is left out",
                        names[column], size, rows);
        columns[column] = yyjson_arr_iter_with(size == rows ? list : NULL);
    }
    while (rows--) {
        double values[COLUMN_COUNT];

        for (int column = 0; column < COLUMN_COUNT; column++)
            values[column] = number(yyjson_arr_iter_next(&columns[column]));
        /* Every frame has a frame time, so a missing one is a bad cell. */
        values[BETWEEN_PRESENTS] = fmax(values[BETWEEN_PRESENTS], -1);
        take_values(capture, values);
    }
    warn_of_bad_cells(capture);
    return true;
}

/*
 * From PresentMon 2.0 to 2.2, CapFrameX stores times from the frame's start under the same names.
 * The display changes then do not follow from the times until display.
 */
static void drop_display_times_that_disagree(struct capture *capture)
{
    struct presents *presents = &capture->presents;
    size_t pairs = 0, agreeing = 0;

    for (size_t i = 1; i < presents->count; i++) {
        const struct present *row = &presents->items[i];
        double error =
            row->interval + row->until_displayed - row[-1].until_displayed - row->display_change;

        pairs += !isnan(error);
        agreeing += fabs(error) < AGREEMENT;
    }
    if (2 * agreeing >= pairs)
        return;
    intake_warn(capture->intake, 0, "%s disagrees with %s, so the display times are left out",
                names[UNTIL_DISPLAYED], names[DISPLAY_CHANGE]);
    for (size_t i = 0; i < presents->count; i++)
        presents->items[i].until_displayed = NAN;
}

static bool take_run(struct document *document, yyjson_val *info, yyjson_val *run)
{
    struct intake *intake = document->intake;
    struct capture capture = {.intake = intake, .names = names};
    yyjson_val *name, *value;
    size_t position, count;

    if (document->runs++)
        intake_next_log(intake);
    if (intake->error)
        return false;
    intake->log->kind = CAPTURE_CAPFRAMEX;
    intake->log->complete = true;
    yyjson_obj_foreach(info, position, count, name, value)
    {
        if (position == MOST_FACTS)
            break;
        if (yyjson_is_str(value))
            take_fact(&capture, yyjson_get_str(name), yyjson_get_str(value));
    }

    bool fine = take_columns(document, &capture, yyjson_obj_get(run, "CaptureData"));
    if (fine) {
        drop_display_times_that_disagree(&capture);
        fine = presents_to_log(&capture.presents, intake);
    }
    presents_finish(&capture.presents);
    return fine;
}

static bool take_session(struct document *document, yyjson_val *session)
{
    yyjson_val *runs = yyjson_obj_get(session, "Runs"), *run;
    size_t position, count;

    if (yyjson_arr_size(runs) == 0)
        return intake_refuse(document->intake, 0, "the JSON has no \"Runs\" of CapFrameX");
    yyjson_arr_foreach(runs, position, count, run)
    {
        if (!take_run(document, yyjson_obj_get(session, "Info"), run))
            return false;
    }
    return true;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n" BYTE_ORDER_MARK);
}

static bool refuse_json(const struct document *document, const char *at,
                        const yyjson_read_err *error)
{
    size_t line = 1;

    if (error->code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
        fail("out of memory");
    for (const char *text = document->text.bytes; text < at + error->pos; text++)
        line += *text == '\n';
    if (error->code == YYJSON_READ_ERROR_UNEXPECTED_END)
        return intake_refuse(document->intake, line,
                             "the JSON is cut short; CapFrameX writes one column after another, "
                             "so a part of the file has no whole frames");
    return intake_refuse(document->intake, line, "the JSON is damaged: %s", error->msg);
}

/* In place, since a copy for each of many joined files would take quadratic time. */
static bool end(void *state)
{
    static const char padding[YYJSON_PADDING_SIZE];
    struct document *document = state;
    size_t size = document->text.size;
    bool fine = true;

    buffer_add(&document->text, padding, sizeof(padding));
    const char *at = skip_blanks(document->text.bytes), *stop = document->text.bytes + size;
    while (fine && at < stop) {
        yyjson_read_err error;
        yyjson_doc *json = yyjson_read_opts((char *)at, stop - at,
                                            JSON_READ_FLAGS | YYJSON_READ_STOP_WHEN_DONE |
                                                YYJSON_READ_INSITU | YYJSON_READ_ALLOW_INF_AND_NAN,
                                            NULL, &error);

        if (!json)
            return refuse_json(document, at, &error);
        fine = take_session(document, yyjson_doc_get_root(json));
        at = skip_blanks(at + yyjson_doc_get_read_size(json));
        yyjson_doc_free(json);
    }
    return fine;
}

static bool recognises(const char *head, size_t size)
{
    return *skip_blanks(head) == '{' && memmem(head, size, "\"Runs\"", strlen("\"Runs\""));
}

static void *start(struct intake *intake, const char *head, size_t size)
{
    struct document *document = allocate(1, sizeof(*document));

    (void)head, (void)size;
    document->intake = intake;
    return document;
}

static bool take(void *state, const char *text, size_t size)
{
    struct document *document = state;

    if (document->text.size + size > LARGEST_FILE)
        return intake_refuse(document->intake, 0, "CapFrameX's JSON is read only up to 256 MiB");
    /* The parser takes 16 bytes for each value, however short its text. */
    for (size_t i = 0; i < size; i++)
        document->values += text[i] == ',' || text[i] == ':' || text[i] == '[';
    buffer_add(&document->text, text, size);
    return intake_admits(document->intake, document->values / VALUES_PER_FRAME, "values");
}

static void finish(void *state)
{
    struct document *document = state;

    free(document->text.bytes);
    free(document);
}

const struct format capframex_format = {recognises, start, take, NULL, end, finish};
