/* The UTF-8 text of a file that may be compressed with gzip or zstd, or saved as UTF-16. */
#ifndef PRESENTSCOPE_LOG_STREAM_H
#define PRESENTSCOPE_LOG_STREAM_H

#include <stdbool.h>
#include <sys/types.h>

struct stream;

/* The descriptor stays the caller's. */
struct stream *stream_open(int descriptor);
void stream_close(struct stream *stream);

/*
 * Like read(), with `size` at least 4. After 0 it can be called again when the file has grown.
 * After -1, stream_problem() gives the cause.
 */
ssize_t stream_read(struct stream *stream, char *text, size_t size);
const char *stream_problem(const struct stream *stream);

/*
 * How many lines or frames the input so far may hold. Each takes a hundred times the memory of its
 * shortest text, so the limit on a compressed file's text is not enough.
 */
size_t stream_most_records(const struct stream *stream);

/* Whether the input has ended in the middle of compressed data. */
bool stream_is_cut_short(const struct stream *stream);

#endif
