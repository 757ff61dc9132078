/* How the reader tells a run's end, and its last sign of life. */
#include "check.h"
#include "log/reader.h"

#include <sys/mman.h>
#include <unistd.h>

/* Times are in seconds. */
#define S "000000000"
#define SWAPCHAIN(id) "{\"type\":\"swapchain\",\"swapchain\":" #id "}\n"
#define FRAME(number, time)                                                                        \
    "{\"type\":\"frame\",\"swapchain\":1,\"frame\":" #number ",\"status\":\"unknown\","            \
    "\"present_begin_ns\":" #time S ",\"present_end_ns\":" #time S "}\n"
#define ALIVE(time, silence)                                                                       \
    "{\"type\":\"alive\",\"time_ns\":" #time S ",\"silent_ns\":" #silence S "}\n"
#define OUTCOME(word) "{\"type\":\"outcome\",\"ended\":\"" word "\"}\n"
#define END(time, key, text)                                                                       \
    "{\"type\":\"end\",\"monotonic_ns\":" #time S ",\"" #key "\":\"" text "\"}\n"

static const struct {
    const char *lines; /* after a frame at second 10 */
    enum run_end ended;
    int last_sign;
    bool complete;
} cases[] = {
    {"", ENDED_UNKNOWN, 10, false},
    {ALIVE(11, 1), ENDED_UNKNOWN, 11, false},
    {ALIVE(23, 13), ENDED_HANG, 23, false},
    {ALIVE(23, 12) FRAME(1, 11), ENDED_HANG, 23, false},
    {ALIVE(23, 13) FRAME(1, 24), ENDED_UNKNOWN, 24, false},
    {ALIVE(23, 13) OUTCOME("crash"), ENDED_CRASH, 23, false},
    {ALIVE(23, 13) END(24, ended, "exit"), ENDED_EXIT, 24, true},
    {ALIVE(23, 13) END(99, ended, "unknown"), ENDED_HANG, 23, true},
    {OUTCOME("crash") FRAME(1, 11) ALIVE(23, 12) END(24, ended, "exit"), ENDED_CRASH, 24, true},
    {OUTCOME("crash") SWAPCHAIN(2) END(24, ended, "exit"), ENDED_EXIT, 24, true},
    {END(11, ended, "limit"), ENDED_LIMIT, 10, false},
    {END(11, ended, "a later version's"), ENDED_UNKNOWN, 10, true},
    {END(11, reason, "the app exited"), ENDED_EXIT, 11, true},
    {END(23, reason, "it was stopped"), ENDED_STOPPED, 23, true},
    {END(11, reason, "its duration was over"), ENDED_STOPPED, 11, true},
    {END(11, reason, "it was saved around a long frame"), ENDED_STOPPED, 11, true},
    {END(10, reason, "the log reached PRESENTSCOPE_MAX_LOG"), ENDED_LIMIT, 10, false},
    {END(10, reason, "the disk is nearly full"), ENDED_LIMIT, 10, false},
};

static void read_text(struct log *log, const char *start, const char *rest)
{
    int descriptor = memfd_create("log", 0);
    struct reader reader;

    CHECK(dprintf(descriptor, "%s%s", start, rest) > 0 && lseek(descriptor, 0, SEEK_SET) == 0);
    reader_init(&reader, log, descriptor, "log");
    while (reader_advance(&reader) == READ_MORE)
        continue;
    CHECK_TEXT(reader_end(&reader) ? "" : reader.intake.error, "");
    reader_finish(&reader);
    close(descriptor);
}

int main(void)
{
    struct log log;

    for (size_t i = 0; i < LENGTH(cases); i++) {
        fputs(cases[i].lines, stderr);
        read_text(&log, "{\"type\":\"header\",\"format\":1}\n" SWAPCHAIN(1) FRAME(0, 10),
                  cases[i].lines);
        CHECK_TEXT(run_end_names[log.ended], run_end_names[cases[i].ended]);
        CHECK_EQUAL(log.last_sign_of_life, cases[i].last_sign * NS_PER_S);
        CHECK_EQUAL(log.complete, cases[i].complete);
        log_finish(&log);
    }
    read_text(&log, "Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents\n",
              "game.exe,1,0x1,1.000,16\ngame.exe,1,0x1,1.016,16\n");
    CHECK(log.frame_count && log.ended == ENDED_UNKNOWN && isnan(log.last_sign_of_life));
    log_finish(&log);
}
