#include "reading.h"

#include "check.h"
#include "log/reader.h"
#include "random_log.h"

#include <sys/mman.h>

void read_random_log(struct log *log, struct random *random, size_t count, struct frame *frames)
{
    FILE *file = fdopen(memfd_create("log", 0), "w+");
    struct reader reader;

    CHECK(file);
    write_random_log(file, random, count, frames);
    CHECK(fseek(file, 0, SEEK_SET) == 0);
    reader_init(&reader, log, fileno(file), "random");
    while (reader_advance(&reader) == READ_MORE)
        continue;
    CHECK_TEXT(reader_end(&reader) ? "" : reader.intake.error, "");
    CHECK_EQUAL(log->frame_count, count);
    reader_finish(&reader);
    fclose(file);
}
