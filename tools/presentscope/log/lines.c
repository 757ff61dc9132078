#include "log/lines.h"

#include "log/batch.h"
#include "log/records.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define BATCH_SIZE (256 << 10)
#define MOST_BATCHES 16 /* beyond this, the thread that adds the frames cannot keep up */
#define LINES_PER_SAMPLE 8
#define HEADER_START "{\"type\":\"header\""
#define RTSS_WORDS " benchmark completed"
#define AFTERBURNER_WORDS "Hardware monitoring log"

struct lines {
    struct intake *intake;
    struct records records;
    struct buffer text; /* not yet in a batch */
    size_t whole;       /* how much of it is whole lines */
    size_t newlines;    /* in all the text so far */

    /* A ring, in which `started - taken` batches are under way. */
    struct batch batches[MOST_BATCHES];
    size_t batch_count, started, taken;

    size_t lines_before; /* the lines of the batches that were taken */
    size_t unfinished;   /* a line that stops in mid-object, which only a log's last may do; or 0 */
};

static bool begins_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static const char *skip_blanks(const char *start, const char *end)
{
    if (begins_with(start, end - start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    while (start < end && is_blank(*start))
        start++;
    return start;
}

/* NULL only for text that is not JSON. */
static yyjson_doc *parse(const char *text, size_t length, yyjson_read_flag flags, size_t *error_at)
{
    yyjson_read_err error = {0};
    yyjson_doc *json =
        yyjson_read_opts((char *)text, length, JSON_READ_FLAGS | flags, NULL, &error);

    if (error.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
        fail("out of memory");
    if (error_at)
        *error_at = error.pos;
    return json;
}

/* Why a first line that is not JSON is not a header. */
static const char *explain_first_line(const char *text, size_t length)
{
    static const char *const causes[][2] = {
        {"PK\x03\x04", "the file is a zip archive or a workbook; unpack it, or save it as CSV"},
        {"\xfd\x37zXZ", "the file is compressed with xz; pipe it in through xzcat"},
        {"BZh", "the file is compressed with bzip2; pipe it in through bzcat"},
        {"0.1% Min FPS", "this is MangoHud's summary, which has no frames; give the log beside it"},
        {"TimeStamp",
         "this looks like FrameView's summary, which has no frames; give a log beside it"},
        {"Timestamp (Elapsed", "this log of the NVIDIA app has no FPS; give the performance log"},
        {"Application", "the table has no frame times: no MsBetweenPresents or FrameTime column"},
        {"[", "not a presentscope log: it is a JSON array; if it holds a log, use jq -c '.[]'"},
    };

    for (size_t i = 0; i < LENGTH(causes); i++) {
        if (begins_with(text, length, causes[i][0]))
            return causes[i][1];
    }
    if (memmem(text, length, RTSS_WORDS, strlen(RTSS_WORDS)))
        return "this is the summary of a benchmark by RivaTuner Statistics Server (RTSS), which "
               "has no frames";
    if (memmem(text, length, AFTERBURNER_WORDS, strlen(AFTERBURNER_WORDS)))
        return "this Afterburner log has no Framerate column; turn that graph on under Monitoring";
    if (length == 1 && *text == '{')
        return "the JSON is pretty-printed, and a log has one object a line; use jq -c .";
    if (*text == '{' && memmem(text, length, "}\r{", 3))
        return "the lines end in CR alone; save the file with LF or CRLF";
    if (*text == '{')
        return "the header line is damaged or cut short";
    return "not a presentscope log, nor a capture of PresentMon, FrameView, OCAT, CapFrameX, "
           "MangoHud, Afterburner, the NVIDIA app or Mesa's overlay";
}

static void leave_out_unfinished(struct lines *lines)
{
    if (lines->unfinished)
        intake_warn(lines->intake, lines->unfinished,
                    "the last line is cut short and was left out");
    lines->unfinished = 0;
}

static bool take_object(struct lines *lines, size_t number, yyjson_val *object)
{
    if (!records_take(&lines->records, object))
        intake_refuse(lines->intake, number, "%s", lines->records.problem.text);
    return !lines->intake->error;
}

/* The slow way, which every line but a sound frame line goes. */
static bool take_text(struct lines *lines, size_t number, const char *text, size_t length,
                      bool has_newline)
{
    const char *end = text + length, *start = skip_blanks(text, end);
    struct intake *intake = lines->intake;
    size_t error_at;
    bool taken = true;

    if (length > LONGEST_LINE)
        return intake_refuse(intake, number, "the line is longer than 1 MiB");
    while (start < end && is_blank(end[-1]))
        end--;
    if (start == end)
        return true;

    yyjson_doc *json = parse(start, end - start, 0, &error_at);
    yyjson_val *object = yyjson_doc_get_root(json);
    if (is_line_of_type(object, "header"))
        leave_out_unfinished(lines);

    if (lines->unfinished)
        taken =
            intake_refuse(intake, lines->unfinished, "the line is damaged: its JSON does not end");
    else if (yyjson_is_obj(object))
        taken = take_object(lines, number, object);
    else if (!lines->records.has_header)
        taken = intake_refuse(intake, number, "%s", explain_first_line(start, end - start));
    else if (!json && !intake->log->complete && (!has_newline || (*start == '{' && end[-1] != '}')))
        lines->unfinished = number;
    else
        taken = intake_refuse(intake, number,
                              "the line is damaged: not one JSON object, near column %zu",
                              (size_t)(start - text) + error_at + 1);
    yyjson_doc_free(json);
    return taken;
}

/* Where cat has put a log after one that lacks its last newline, a line holds a part of each. */
static bool take_line(struct lines *lines, size_t number, const char *text, size_t length,
                      bool has_newline)
{
    const char *joint = length > 1 && length <= LONGEST_LINE
                            ? memmem(text + 1, length - 1, HEADER_START, strlen(HEADER_START))
                            : NULL;
    yyjson_doc *whole = joint ? parse(text, length, 0, NULL) : NULL;
    size_t before = joint && !whole ? (size_t)(joint - text) : 0;

    yyjson_doc_free(whole);
    if (!take_text(lines, number, text, before, false))
        return false;
    return take_text(lines, number, text + before, length - before, has_newline);
}

static bool take_read_line(struct lines *lines, struct line *line)
{
    size_t number = lines->lines_before + line->number;

    if (!line->is_read || lines->unfinished || line->length > LONGEST_LINE ||
        records_need_reasons(&lines->records, &line->frame))
        return take_line(lines, number, line->text, line->length, true);
    line->is_read = false;
    return records_take_frame(&lines->records, &line->frame) ||
           intake_refuse(lines->intake, number, "%s", lines->records.problem.text);
}

/* Takes the oldest batches, until no more than `left` are under way. */
static bool take_batches(struct lines *lines, size_t left)
{
    while (lines->started - lines->taken > left) {
        struct batch *batch = &lines->batches[lines->taken++ % lines->batch_count];

        batch_wait(batch);
        for (size_t i = 0; i < batch->count; i++) {
            if (!take_read_line(lines, &batch->lines[i]))
                return false;
        }
        lines->lines_before += batch->newlines;
        batch_clear(batch);
    }
    return true;
}

static bool start_batch(struct lines *lines, bool on_a_thread)
{
    if (lines->whole == 0)
        return true;
    if (!take_batches(lines, lines->batch_count - 1))
        return false;

    struct batch *batch = &lines->batches[lines->started++ % lines->batch_count];
    struct buffer rest = batch->text;
    buffer_add(&rest, lines->text.bytes + lines->whole, lines->text.size - lines->whole);
    batch->text = lines->text;
    batch->text.size = lines->whole;
    lines->text = rest;
    lines->whole = 0;
    batch_start(batch, on_a_thread);
    return true;
}

static bool catch_up(void *state)
{
    if (!start_batch(state, false))
        return false;
    return take_batches(state, 0);
}

static bool take_rest(struct lines *lines)
{
    if (!catch_up(lines))
        return false;
    return take_line(lines, lines->lines_before + 1, lines->text.bytes, lines->text.size, false);
}

/* A sample takes the memory of several frames, however short its line is. */
static size_t weight_so_far(const struct lines *lines)
{
    const struct machine *machine = lines->intake->log->machine;
    size_t weight = lines->newlines;

    for (int kind = 0; machine && kind < PS_SAMPLE_KINDS; kind++)
        weight += (LINES_PER_SAMPLE - 1) * machine->samples[kind].count;
    return weight;
}

static bool take(void *state, const char *text, size_t size)
{
    struct lines *lines = state;

    for (const char *at = text; (at = memchr(at, '\n', text + size - at)); lines->newlines++)
        lines->whole = lines->text.size + (++at - text);
    if (!intake_admits(lines->intake, weight_so_far(lines), "lines"))
        return false;
    buffer_add(&lines->text, text, size);
    if (lines->text.size - lines->whole > LONGEST_LINE)
        return take_rest(lines); /* which refuses it */
    return lines->whole < BATCH_SIZE || start_batch(lines, lines->batch_count > 1);
}

static bool end(void *state)
{
    struct lines *lines = state;

    if (!take_rest(lines))
        return false;
    leave_out_unfinished(lines);
    return lines->records.has_header || intake_refuse(lines->intake, 1, "the file is empty");
}

static bool recognises(const char *head, size_t size)
{
    const char *start = skip_blanks(head, head + size);
    yyjson_doc *json = parse(start, head + size - start, YYJSON_READ_STOP_WHEN_DONE, NULL);
    bool has_header = is_line_of_type(yyjson_doc_get_root(json), "header");

    yyjson_doc_free(json);
    return has_header;
}

static void *start(struct intake *intake, const char *head, size_t size)
{
    struct lines *lines = allocate(1, sizeof(*lines));
    cpu_set_t cores;
    size_t count =
        sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : MOST_BATCHES;

    (void)head, (void)size;
    lines->intake = lines->records.intake = intake;
    /* With one more than there are cores, none stands idle while a batch is being taken. */
    lines->batch_count = count == 1 ? 1 : count < MOST_BATCHES ? count + 1 : MOST_BATCHES;
    buffer_add(&lines->text, "", 0);
    return lines;
}

static void finish(void *state)
{
    struct lines *lines = state;

    for (size_t i = 0; i < lines->batch_count; i++)
        batch_finish(&lines->batches[i]);
    records_finish(&lines->records);
    free(lines->text.bytes);
    free(lines);
}

const struct format lines_format = {recognises, start, take, catch_up, end, finish};
