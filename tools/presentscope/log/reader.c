#include "log/reader.h"

#include "log/import/formats.h"
#include "log/lines.h"
#include "log/stream.h"

#include <presentscope/log_files.h>
#include <stdlib.h>
#include <string.h>

#define READ_SIZE (1 << 16)
#define HEAD_SIZE (1 << 16) /* a table's column names, or CapFrameX's "Runs", lie within it */

static const struct format *const formats[] = {&lines_format, &capframex_format, &table_format};

void reader_init(struct reader *reader, struct log *log, int descriptor, const char *name)
{
    *reader = (struct reader){.descriptor = descriptor, .stream = stream_open(descriptor)};
    intake_init(&reader->intake, log, name);
    buffer_add(&reader->head, "", 0);
}

static const struct format *find_format(const struct buffer *head)
{
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (formats[i]->recognises(head->bytes, head->size))
            return formats[i];
    }
    return NULL;
}

static bool start_format(struct reader *reader, const struct format *format)
{
    reader->format = format ? format : &lines_format;
    reader->state = reader->format->start(&reader->intake, reader->head.bytes, reader->head.size);
    return reader->format->take(reader->state, reader->head.bytes, reader->head.size);
}

static bool take(struct reader *reader, const char *text, size_t size)
{
    struct buffer *head = &reader->head;

    if (reader->format)
        return reader->format->take(reader->state, text, size);
    buffer_add(head, text, size);
    /* A log of ours may be coming through a pipe slowly, and is known by its first line. */
    if (head->size < HEAD_SIZE && !lines_format.recognises(head->bytes, head->size))
        return true;
    return start_format(reader, find_format(head));
}

static ssize_t read_text(struct reader *reader, char text[READ_SIZE])
{
    ssize_t count = stream_read(reader->stream, text, READ_SIZE);

    if (count < 0)
        intake_refuse(&reader->intake, 0, "%s", stream_problem(reader->stream));
    reader->intake.most_records = stream_most_records(reader->stream);
    return count;
}

enum read_result reader_advance(struct reader *reader)
{
    char text[READ_SIZE];
    ssize_t count = reader->has_ended ? 0 : read_text(reader, text);

    if (count <= 0)
        return count < 0 ? READ_FAILED : READ_NOTHING;
    return take(reader, text, count) ? READ_MORE : READ_FAILED;
}

/* An app that is still there has not ended, however long it has presented nothing. */
static void doubt_hang(struct reader *reader)
{
    struct log *log = reader->intake.log;

    if (log->ended == ENDED_HANG && !log->complete && ps_is_file_claimed(reader->descriptor))
        log->ended = ENDED_UNKNOWN;
}

enum read_result reader_step(struct reader *reader)
{
    enum read_result result = reader_advance(reader);
    bool fine = result != READ_FAILED;

    if (fine && reader->format && reader->format->catch_up)
        fine = reader->format->catch_up(reader->state);
    else if (result == READ_NOTHING && (reader->format || find_format(&reader->head)))
        fine = reader_end(reader);
    doubt_hang(reader);
    return fine ? result : READ_FAILED;
}

bool reader_end(struct reader *reader)
{
    struct intake *intake = &reader->intake;

    if (reader->has_ended)
        return !intake->error;
    reader->has_ended = true;
    intake->is_cut_short = stream_is_cut_short(reader->stream);
    if (intake->is_cut_short && reader->head.size == 0)
        return intake_refuse(intake, 0, "the compressed data is cut short before its first line");
    if (intake->is_cut_short)
        intake_warn(intake, 0, "the compressed data is cut short");
    if (!reader->format && !start_format(reader, find_format(&reader->head)))
        return false;
    bool fine = reader->format->end(reader->state);
    doubt_hang(reader);
    return fine;
}

enum content reader_peek(struct reader *reader)
{
    struct buffer *head = &reader->head;
    char text[READ_SIZE];

    while (head->size < HEAD_SIZE && !lines_format.recognises(head->bytes, head->size)) {
        ssize_t count = read_text(reader, text);

        if (count <= 0)
            break;
        buffer_add(head, text, count);
    }

    const struct format *format = find_format(head);
    if (format != &lines_format)
        return format ? CONTENT_CAPTURE : CONTENT_UNKNOWN;
    const char *newline = strchr(head->bytes + strcspn(head->bytes, "{"), '\n');
    head->size = newline ? (size_t)(newline - head->bytes) : head->size;
    reader_end(reader);
    return CONTENT_LOG;
}

void reader_finish(struct reader *reader)
{
    if (reader->format)
        reader->format->finish(reader->state);
    stream_close(reader->stream);
    intake_finish(&reader->intake);
    free(reader->head.bytes);
}
