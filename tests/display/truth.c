/* The truth file: a JSON line for each thing that the display saw or did. */
#include "display.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static int file = -1;

/* At once, since the app may forbid that later. Nor may it take the place of a closed stderr. */
__attribute__((constructor)) static void open_file(void)
{
    const char *path = getenv("SIMULATED_DISPLAY_TRUTH");
    if (!path)
        return;
    int opened = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    file = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    REQUIRE(file >= 0, "SIMULATED_DISPLAY_TRUTH cannot be written");
    close(opened);
}

static bool wanted(void)
{
    return file >= 0;
}

/*
 * Not dprintf, whose half-made buffer an exit on another thread would flush. Nor write, in which
 * the tests plant faults.
 */
__attribute__((format(printf, 1, 2))) static void record(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    if (writev(file, &(struct iovec){line, length}, 1) != length)
        abort();
}

void truth_present(const struct present *present)
{
    static const char *const modes[] = {"immediate", "mailbox", "fifo", "fifo_relaxed"};
    if (!wanted())
        return;
    bool relative = present->timing.flags & VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT;
    record("{\"type\":\"%s\",\"swapchain\":%u,\"height\":%u,\"frame\":%" PRIu64 ",\"id\":%" PRIu64
           ",\"result\":\"%s\",\"mode\":\"%s\",\"shown\":%s,\"stages_asked\":%u,"
           "\"submitted_ns\":%" PRId64 ",\"queue_end_ns\":%" PRId64 ",\"dequeued_ns\":%" PRId64
           ",\"pixel_out_ns\":%" PRId64 ",\"pixel_visible_ns\":%" PRId64 ",\"wait_end_ns\":%" PRId64
           ",\"reportable_ns\":%" PRId64 ",\"target_ns\":%" PRId64 ",\"relative_ns\":%" PRId64
           ",\"refresh_ns\":%" PRId64 "}\n",
           present->finds_queue_full ? "refused" : "present", present->swapchain->number,
           present->swapchain->height, present->frame, present->id,
           vulkan_result_name(present->result), modes[present->mode],
           present->shown ? "true" : "false", present->timing.presentStageQueries,
           present->submitted, present->time[QUEUE_END], present->time[DEQUEUED],
           present->time[PIXEL_OUT], present->time[PIXEL_VISIBLE], wait_end(present),
           present->reportable, relative ? 0 : present->target, relative ? present->target : 0,
           present->swapchain->surface->period);
}

void truth_destroyed(const struct swapchain *swapchain)
{
    if (wanted())
        record("{\"type\":\"destroyed\",\"swapchain\":%u,\"time_ns\":%" PRId64 "}\n",
               swapchain->number, now_ns());
}

void truth_calibration(void)
{
    if (thread_has_presented() && wanted())
        record("{\"type\":\"presenter_calibrated\",\"time_ns\":%" PRId64 "}\n", now_ns());
}

void truth_faked_wait(void)
{
    if (wanted())
        record("{\"type\":\"faked_wait\",\"time_ns\":%" PRId64 "}\n", now_ns());
}

void truth_work(uint32_t queue, int64_t begin, int64_t end)
{
    if (wanted())
        record("{\"type\":\"work\",\"queue\":%u,\"begin_ns\":%" PRId64 ",\"end_ns\":%" PRId64 "}\n",
               queue, begin, end);
}
