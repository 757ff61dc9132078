#include "log/reader.h"

#include "support.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_LINE (1 << 20)
#define READ_SIZE (1 << 16)

/*
 * cJSON allocates three times for each member, which would take most of the reading time. While
 * lines are parsed it gets memory from here instead, and from malloc only for an unusual line.
 */
static struct {
    alignas(max_align_t) char bytes[1 << 15];
    size_t used;
    bool overflowed;
} arena;

static void *arena_allocate(size_t size)
{
    size = (size + alignof(max_align_t)) & ~(alignof(max_align_t) - 1);
    if (size > sizeof(arena.bytes) - arena.used) {
        arena.overflowed = true;
        return malloc(size);
    }
    arena.used += size;
    return arena.bytes + arena.used - size;
}

static void arena_free(void *memory)
{
    if ((uintptr_t)memory - (uintptr_t)arena.bytes >= sizeof(arena.bytes))
        free(memory);
}

static bool refuse(struct reader *reader, size_t line, const char *cause)
{
    reader->error = format_text("%s:%zu: %s", reader->records.log->name, line, cause);
    return false;
}

static bool begins_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* Why a first line that is not JSON is not a header. */
static const char *explain_first_line(const char *text, size_t length)
{
    static const char *const causes[][2] = {
        {"\x1f\x8b", "the file is compressed; unpack it, or pipe it in through zcat"},
        {"\x28\xb5\x2f\xfd", "the file is compressed; unpack it, or pipe it in through zstdcat"},
        {"\xff\xfe", "the file is UTF-16; save it as UTF-8"},
        {"\xfe\xff", "the file is UTF-16; save it as UTF-8"},
        {"Application,", "not a presentscope log: it looks like a PresentMon CSV file"},
        {"os,cpu,gpu,", "not a presentscope log: it looks like a MangoHud CSV file"},
        {"[", "not a presentscope log: it is a JSON array; if it holds a log, use jq -c '.[]'"},
    };

    for (size_t i = 0; i < LENGTH(causes); i++) {
        if (begins_with(text, length, causes[i][0]))
            return causes[i][1];
    }
    if (length == 1 && *text == '{')
        return "the JSON is pretty-printed, and a log has one object a line; use jq -c .";
    if (*text == '{' && memmem(text, length, "}\r{", 3))
        return "the lines end in CR alone; save the file with LF or CRLF";
    if (*text == '{')
        return "the header line is damaged or cut short";
    return "not a presentscope log: the line is not a JSON object";
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static bool take_line(struct reader *reader, const char *text, size_t length, bool has_newline)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *start = text, *end = text + length, *parsed = NULL;

    if (++reader->line == 1 && begins_with(text, length, byte_order_mark))
        start += strlen(byte_order_mark);
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    if (start == end)
        return true;
    if (reader->unfinished)
        return refuse(reader, reader->unfinished, "the line is damaged: its JSON does not end");

    bool taken = true;
    arena.used = 0;
    arena.overflowed = false;
    cJSON *object = cJSON_ParseWithLengthOpts(start, end - start, &parsed, false);
    if (cJSON_IsObject(object) && parsed == end) {
        if (!records_take(&reader->records, object))
            taken = refuse(reader, reader->line, reader->records.problem);
    } else if (!reader->records.has_header) {
        taken = refuse(reader, reader->line, explain_first_line(start, end - start));
    } else if (!object && !reader->records.log->complete &&
               (!has_newline || (*start == '{' && end[-1] != '}'))) {
        reader->unfinished = reader->line;
    } else {
        char cause[96];
        snprintf(cause, sizeof(cause), "the line is damaged: not one JSON object, near column %td",
                 parsed - text + 1);
        taken = refuse(reader, reader->line, cause);
    }
    if (arena.overflowed)
        cJSON_Delete(object);
    return taken;
}

static bool take_lines(struct reader *reader, bool is_last)
{
    char *start = reader->buffer, *end = start + reader->buffered;
    bool taken = true;

    cJSON_InitHooks(&(cJSON_Hooks){arena_allocate, arena_free});
    while (taken && start < end) {
        char *newline = memchr(start, '\n', end - start);
        size_t length = (newline ? newline : end) - start;

        if (length > LONGEST_LINE)
            taken = refuse(reader, reader->line + 1, "the line is longer than 1 MiB");
        else if (newline || is_last)
            taken = take_line(reader, start, length, newline != NULL);
        else
            break;
        start += length + (newline != NULL);
    }
    cJSON_InitHooks(NULL);

    reader->buffered = end - start;
    memmove(reader->buffer, start, reader->buffered);
    return taken;
}

void reader_init(struct reader *reader, struct log *log, int descriptor, const char *name)
{
    *log =
        (struct log){.name = make_printable(format_text("%s", name)), .origin = NAN, .last = NAN};
    *reader = (struct reader){
        .records = {.log = log},
        .descriptor = descriptor,
        .buffer = allocate(LONGEST_LINE + READ_SIZE, 1),
    };
}

enum read_result reader_step(struct reader *reader)
{
    ssize_t count = read(reader->descriptor, reader->buffer + reader->buffered, READ_SIZE);

    if (count < 0 && errno == EINTR)
        return READ_MORE;
    if (count < 0) {
        reader->error = format_text("%s: %s", reader->records.log->name, strerror(errno));
        return READ_FAILED;
    }
    if (count == 0)
        return READ_NOTHING;
    reader->buffered += count;
    reader->bytes_read += count;
    return take_lines(reader, false) ? READ_MORE : READ_FAILED;
}

bool reader_end(struct reader *reader)
{
    if (!take_lines(reader, true))
        return false;
    return reader->records.has_header || refuse(reader, 1, "the file is empty");
}

void reader_finish(struct reader *reader)
{
    free(reader->buffer);
    free(reader->error);
}
