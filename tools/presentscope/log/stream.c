#include "log/stream.h"

#include "base/support.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MAGIC_SIZE 4
#define GZIP_WINDOW (16 + MAX_WBITS)

/* Real captures shrink to a twentieth at best, and to no fewer than 8 bytes for each line. */
#define MOST_EXPANSION 100
#define FREE_MIB 16
#define LEAST_BYTES_PER_RECORD 2
#define FREE_RECORDS 250000

enum coding {
    UNDECIDED, /* at the start, and after each compressed part: cat may have joined any kinds */
    AS_IT_IS,
    GZIP,
    ZSTD,
    UTF16,
};

/* Undoes one coding. A file takes two of them, since UTF-16 may be compressed too. */
struct stream {
    struct stream *source; /* or NULL, to read the descriptor */
    int descriptor;
    enum coding coding;
    bool is_compressed;    /* in any part so far */
    uint64_t taken, given; /* bytes */
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t utf16;
    char problem[160];
    char *next; /* the part of `input` that is not yet used */
    size_t left;
    char input[1 << 16];
};

static struct stream *new_stream(struct stream *source, int descriptor)
{
    struct stream *stream = allocate(1, sizeof(*stream));

    stream->source = source;
    stream->descriptor = descriptor;
    stream->next = stream->input;
    return stream;
}

struct stream *stream_open(int descriptor)
{
    return new_stream(new_stream(NULL, descriptor), -1);
}

void stream_close(struct stream *stream)
{
    if (stream->source)
        stream_close(stream->source);
    if (stream->coding == GZIP)
        inflateEnd(&stream->gzip);
    if (stream->coding == UTF16)
        iconv_close(stream->utf16);
    ZSTD_freeDStream(stream->zstd);
    free(stream);
}

const char *stream_problem(const struct stream *stream)
{
    return stream->problem[0] || !stream->source ? stream->problem : stream_problem(stream->source);
}

bool stream_is_cut_short(const struct stream *stream)
{
    return stream->coding == GZIP || stream->coding == ZSTD ||
           (stream->source && stream_is_cut_short(stream->source));
}

static uint64_t file_bytes(const struct stream *stream)
{
    return stream->source ? file_bytes(stream->source) : stream->taken;
}

size_t stream_most_records(const struct stream *stream)
{
    if (!stream->is_compressed)
        return stream->source ? stream_most_records(stream->source) : SIZE_MAX;
    return FREE_RECORDS + file_bytes(stream) / LEAST_BYTES_PER_RECORD;
}

static ssize_t damaged(struct stream *stream, const char *what, const char *cause)
{
    append(stream->problem, sizeof(stream->problem), "the %s is damaged: %s", what, cause);
    return -1;
}

static ssize_t read_source(struct stream *stream, char *bytes, size_t size)
{
    if (stream->source)
        return stream_read(stream->source, bytes, size);

    ssize_t count = TEMP_FAILURE_RETRY(read(stream->descriptor, bytes, size));
    if (count < 0)
        append(stream->problem, sizeof(stream->problem), "%s", strerror(errno));
    else
        stream->taken += count;
    return count;
}

static ssize_t read_more(struct stream *stream)
{
    stream->next = memmove(stream->input, stream->next, stream->left);

    ssize_t count =
        read_source(stream, stream->input + stream->left, sizeof(stream->input) - stream->left);
    stream->left += count > 0 ? count : 0;
    return count;
}

static bool comes_next(const struct stream *stream, const char *magic)
{
    return stream->left >= strlen(magic) && memcmp(stream->next, magic, strlen(magic)) == 0;
}

static void choose_coding(struct stream *stream)
{
    if (comes_next(stream, "\x1f\x8b")) {
        stream->coding = GZIP;
        stream->gzip = (z_stream){0};
        if (inflateInit2(&stream->gzip, GZIP_WINDOW) != Z_OK)
            fail("out of memory");
    } else if (comes_next(stream, "\x28\xb5\x2f\xfd") || comes_next(stream, "\x50\x2a\x4d\x18")) {
        /* The second is a frame to be skipped, with which pzstd begins. */
        stream->coding = ZSTD;
        stream->zstd = stream->zstd ? stream->zstd : ZSTD_createDStream();
        if (!stream->zstd)
            fail("out of memory");
    } else if (comes_next(stream, "\xff\xfe") || comes_next(stream, "\xfe\xff")) {
        stream->coding = UTF16;
        stream->utf16 = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)stream->utf16 == -1)
            fail("cannot read UTF-16: %s; save the file as UTF-8", strerror(errno));
    } else {
        stream->coding = AS_IT_IS;
    }
    stream->is_compressed |= stream->coding == GZIP || stream->coding == ZSTD;
}

static void use_input(struct stream *stream, size_t count)
{
    stream->next += count;
    stream->left -= count;
}

static ssize_t decode_gzip(struct stream *stream, char *text, size_t size)
{
    z_stream *gzip = &stream->gzip;

    gzip->next_in = (Bytef *)stream->next;
    gzip->avail_in = stream->left;
    gzip->next_out = (Bytef *)text;
    gzip->avail_out = size;
    int result = inflate(gzip, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR)
        fail("out of memory");
    if (result != Z_OK && result != Z_BUF_ERROR && result != Z_STREAM_END)
        return damaged(stream, "gzip data", gzip->msg ? gzip->msg : zError(result));

    ssize_t count = (ssize_t)(size - gzip->avail_out);
    use_input(stream, stream->left - gzip->avail_in);
    if (result == Z_STREAM_END) {
        inflateEnd(gzip);
        stream->coding = UNDECIDED;
    }
    return count;
}

static ssize_t decode_zstd(struct stream *stream, char *text, size_t size)
{
    ZSTD_inBuffer in = {stream->next, stream->left, 0};
    ZSTD_outBuffer out = {text, size, 0};
    size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        fail("out of memory");
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
        append(
            stream->problem, sizeof(stream->problem),
            "the zstd data needs a window of over 128 MiB; pipe it in through zstdcat --long=31");
        return -1;
    }
    if (ZSTD_isError(result))
        return damaged(stream, "zstd data", ZSTD_getErrorName(result));
    use_input(stream, in.pos);
    if (result == 0)
        stream->coding = UNDECIDED;
    return (ssize_t)out.pos;
}

static ssize_t decode_utf16(struct stream *stream, char *text, size_t size)
{
    size_t room = size;

    if (iconv(stream->utf16, &stream->next, &stream->left, &text, &room) == (size_t)-1 &&
        errno == EILSEQ)
        return damaged(stream, "UTF-16 text", strerror(errno));
    return (ssize_t)(size - room);
}

static ssize_t copy(struct stream *stream, char *text, size_t size)
{
    size_t count = size < stream->left ? size : stream->left;

    memcpy(text, stream->next, count);
    use_input(stream, count);
    return (ssize_t)count;
}

static ssize_t decode(struct stream *stream, char *text, size_t size)
{
    static ssize_t (*const decoders[])(struct stream *, char *, size_t) = {
        [AS_IT_IS] = copy, [GZIP] = decode_gzip, [ZSTD] = decode_zstd, [UTF16] = decode_utf16};

    for (;;) {
        while (stream->coding == UNDECIDED) {
            ssize_t count = stream->left < MAGIC_SIZE ? read_more(stream) : 0;

            if (count < 0 || stream->left == 0)
                return count;
            if (count == 0)
                choose_coding(stream);
        }
        if (stream->coding == AS_IT_IS && stream->left == 0)
            return read_source(stream, text, size);

        ssize_t count = decoders[stream->coding](stream, text, size);
        if (count != 0)
            return count;
        count = stream->coding == UNDECIDED ? 1 : read_more(stream);
        if (count <= 0)
            return count;
    }
}

ssize_t stream_read(struct stream *stream, char *text, size_t size)
{
    ssize_t count = decode(stream, text, size);

    stream->given += count > 0 ? count : 0;
    if (stream->given <= ((uint64_t)FREE_MIB << 20) + MOST_EXPANSION * file_bytes(stream))
        return count;
    stream->problem[0] = '\0';
    append(stream->problem, sizeof(stream->problem),
           "the file expands to more than %d MiB plus %d times its size, which is the limit; "
           "if it is a real capture, unpack it first",
           FREE_MIB, MOST_EXPANSION);
    return -1;
}
