/*
 * Trace-event JSON names no clock, and a system trace counts on CLOCK_BOOTTIME. Perfetto merges
 * the files of a tar archive as its manifest says.
 */
#include "writers/export.h"

#include "base/support.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define BLOCK 512
#define LARGEST_MEMBER 077777777777

static void add_member(FILE *out, const char *name, FILE *contents)
{
    char header[BLOCK] = "", block[BLOCK];
    struct stat status;
    unsigned sum = 0;

    if (fflush(contents) != 0 || fstat(fileno(contents), &status) != 0)
        fail("cannot make %s: %s", name, strerror(errno));
    if (status.st_size > LARGEST_MEMBER)
        fail("%s would be larger than the 8 GiB that an archive can hold", name);
    snprintf(header, 100, "%s", name);
    snprintf(header + 100, 8, "0000644");
    snprintf(header + 124, 12, "%011llo", (unsigned long long)status.st_size & LARGEST_MEMBER);
    memset(header + 148, ' ', 8); /* the checksum's own place counts as blanks */
    header[156] = '0';
    memcpy(header + 257, "ustar\00000", 9);
    for (size_t i = 0; i < BLOCK; i++)
        sum += (unsigned char)header[i];
    snprintf(header + 148, 7, "%06o", sum & 0777777);
    fwrite(header, BLOCK, 1, out);

    rewind(contents);
    for (off_t left = status.st_size; left > 0; left -= BLOCK) {
        memset(block, 0, BLOCK);
        if (fread(block, left < BLOCK ? (size_t)left : BLOCK, 1, contents) != 1)
            fail("cannot read all of %s", name);
        fwrite(block, BLOCK, 1, out);
    }
    fclose(contents);
}

void write_perfetto_archive(FILE *out, const struct log *log, const struct window *windows,
                            size_t count, FILE *system_trace)
{
    static const char end[2 * BLOCK];
    FILE *manifest = tmpfile(), *trace = tmpfile();

    if (!manifest || !trace)
        fail("cannot make a temporary file: %s", strerror(errno));
    fprintf(manifest,
            "{\"perfetto_manifest\":{\"version\":1,\"files\":[{\"path\":\"system.pftrace\"},"
            "{\"path\":\"frames.json\",\"clocks\":{\"sync_to\":{\"file\":\"system.pftrace\","
            "\"clock\":\"BOOTTIME\"},\"offset_ns\":%.0f}}]}}\n",
            log->boottime - log->monotonic);
    write_perfetto_trace(trace, log, windows, count);
    if (ferror(trace))
        fail("cannot write a temporary file: %s", strerror(errno));
    add_member(out, "perfetto_manifest.json", manifest);
    add_member(out, "system.pftrace", system_trace);
    add_member(out, "frames.json", trace);
    fwrite(end, sizeof(end), 1, out);
}
