/* The one reader: tells a file's format from its content, and reads it into logs. */
#ifndef PRESENTSCOPE_LOG_READER_H
#define PRESENTSCOPE_LOG_READER_H

#include "log/intake.h"

/* It must not move once it has been started. */
struct reader {
    struct intake intake;
    int descriptor; /* the caller's */
    struct stream *stream;
    struct buffer head;          /* the text so far, until the format is known */
    const struct format *format; /* NULL until then */
    void *state;                 /* the format's */
    bool has_ended;
};

enum read_result {
    READ_MORE,
    READ_NOTHING, /* the end of the input, for now */
    READ_FAILED,  /* the intake has the cause */
};

/* Starts `log` afresh; the caller finishes both. `name` is for messages. */
void reader_init(struct reader *reader, struct log *log, int descriptor, const char *name);

/* Reads once. The log may lag behind what was read, so that every core has work. */
enum read_result reader_advance(struct reader *reader);

/*
 * Reads once, and adds every whole line to the log. It can be called again when a log has grown.
 * Another tool's capture is added all at once, when the input first ends.
 */
enum read_result reader_step(struct reader *reader);

/* The input is over: adds what is left. Returns false on failure. */
bool reader_end(struct reader *reader);

enum content {
    CONTENT_UNKNOWN,
    CONTENT_LOG,
    CONTENT_CAPTURE, /* another tool's */
};

/* In place of reading: tells what the file holds, and gives the log the header if it is ours. */
enum content reader_peek(struct reader *reader);

void reader_finish(struct reader *reader);

#endif
