/* The one reader: splits a stream into lines, parses each and adds it to a log. */
#ifndef PRESENTSCOPE_LOG_READER_H
#define PRESENTSCOPE_LOG_READER_H

#include "log/records.h"

struct reader {
    struct records records;
    int descriptor; /* the caller's */
    char *buffer;
    size_t buffered, bytes_read;
    size_t line;       /* lines taken so far */
    size_t unfinished; /* a line that stops in mid-object, which only the last may do; or 0 */
    char *error;       /* "file:line: cause", once reading has failed */
};

enum read_result {
    READ_MORE,
    READ_NOTHING, /* the end of the input, for now */
    READ_FAILED,
};

/* Starts `log` afresh; the caller finishes both. `name` is for messages. */
void reader_init(struct reader *reader, struct log *log, int descriptor, const char *name);

/* Reads once, and takes every whole line. It can be called again when a file has grown. */
enum read_result reader_step(struct reader *reader);

/* The input is over: takes a last line that has no newline. Returns false on failure. */
bool reader_end(struct reader *reader);

void reader_finish(struct reader *reader);

#endif
