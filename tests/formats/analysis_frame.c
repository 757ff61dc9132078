/* The frame that the layer gives to the analysis is the one that the command reads from its log. */
#include "check.h"
#include "reading.h"

#define FRAMES 500

static void check_same_frame(struct frame given, struct frame read)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        double wanted = field == LOST_BEFORE ? 0 : frame_get(&read, field);

        CHECK_EQUAL(isnan(frame_get(&given, field)), isnan(wanted));
        if (!isnan(wanted))
            CHECK_EQUAL(frame_get(&given, field), wanted);
    }
    CHECK(given.latency == read.latency || (isnan(given.latency) && isnan(read.latency)));
    CHECK_EQUAL(given.present_begin, read.present_begin);

    /* By bytes, so that a new flag cannot be left out. */
    size_t flags = offsetof(struct frame, swapchain) + sizeof(read.swapchain);
    CHECK(memcmp((char *)&given + flags, (char *)&read + flags, sizeof(read) - flags) == 0);
}

int main(void)
{
    static struct frame frames[FRAMES];

    for (uint64_t seed = 0; seed < 20; seed++) {
        struct log log;

        read_random_log(&log, &(struct random){seed}, FRAMES, frames);
        for (size_t i = 0; i < FRAMES; i++) {
            check_same_frame(frames[i], log.frames[i]);
            frame_finish(&frames[i]);
        }
        log_finish(&log);
    }
    return 0;
}
