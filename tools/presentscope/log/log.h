/*
 * A log in memory. Every number is a double in nanoseconds, and NAN when the log does not have
 * it, so a formula over a missing value gives a missing value. Strings are printable UTF-8, NULL
 * when absent, and belong to the log.
 */
#ifndef PRESENTSCOPE_LOG_LOG_H
#define PRESENTSCOPE_LOG_LOG_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum status {
    STATUS_DISPLAYED,
    STATUS_DISCARDED,
    STATUS_UNKNOWN,
    STATUS_COUNT,
};

/* Where latency ends, from worst to best. */
enum stage {
    STAGE_NONE,
    STAGE_WAIT_END,
    STAGE_DEQUEUED,
    STAGE_PIXEL_OUT,
    STAGE_PIXEL_VISIBLE,
    STAGE_COUNT,
};

enum refresh_mode {
    REFRESH_UNKNOWN,
    REFRESH_FIXED,
    REFRESH_VARIABLE,
    REFRESH_MODE_COUNT,
};

enum present_mode {
    MODE_UNKNOWN,
    MODE_IMMEDIATE,
    MODE_MAILBOX,
    MODE_FIFO,
    MODE_FIFO_RELAXED,
    MODE_FIFO_LATEST_READY,
    MODE_SHARED_DEMAND_REFRESH,
    MODE_SHARED_CONTINUOUS_REFRESH,
    MODE_COUNT,
};

extern const char *const status_names[STATUS_COUNT];
extern const char *const stage_names[STAGE_COUNT];
extern const char *const refresh_mode_names[REFRESH_MODE_COUNT];
extern const char *const present_mode_names[MODE_COUNT];

enum field {
    /* Instants. The four stages are in the order of enum stage. */
    PRESENT_END,
    WAIT_END,
    DEQUEUED,
    PIXEL_OUT,
    PIXEL_VISIBLE,
    ACQUIRE_BEGIN,
    ACQUIRE_END,
    QUEUE_END,
    GPU_BEGIN,
    GPU_END,
    TARGET,
    /* Durations and counts. */
    FRAME_NUMBER,
    CLOCK_ERROR,
    GPU_BUSY,
    HELD,
    WAIT_HELD,
    SYNC,
    COMPILE,
    COMPILE_COUNT,
    OTHER_COMPILE,
    /* From the lines before the frame's own. */
    REFRESH,
    PACING_PERIOD,
    LOST_BEFORE,
    FIELD_COUNT,
};

struct frame {
    double present_begin;
    double latency;
    int32_t packed[FIELD_COUNT]; /* see frame_get() */
    uint32_t swapchain;          /* an index into the log's swapchains */
    unsigned status : 2;
    unsigned stage : 3;
    unsigned refresh_mode : 2;
    unsigned present_mode : 4;
    bool paced_by_sleep : 1; /* TARGET is then when its present was due, not its display */
    bool follows : 1;        /* no present of its window lies between it and the frame before it */
};

/* Consecutive frames of one window. It points into a log. */
struct span {
    const struct frame *frames;
    size_t count;
};

struct swapchain {
    double id;
    size_t window; /* an index into the log's windows */
    char *source, *reason, *stages, *gpu, *driver, *window_system, *app_present_mode;
    char *pacing_method, *pacing_reason;
    char *unknown_reason, *lost_reason, *gpu_reason; /* the first that the log gives */
    double width, height, image_count, create_begin, create_end;
    enum stage stage;
    enum present_mode present_mode;

    /* What holds for its next frame. */
    double next_number, refresh, pacing_period, lost_pending;
    enum refresh_mode refresh_mode;

    /* Set by log_arrange(). */
    struct span span;
    double lost;
};

/* Swapchains that replace one another. */
struct window {
    struct span span;
    double lost;
    size_t first, last; /* indexes of its first swapchain and its last that has frames */
};

struct log {
    char *name; /* its path, for messages */
    char *app, *app_title, *engine, *version, *run_id, *os, *kernel, *cpu;
    char *settings; /* those that were changed, in words */
    double pid, ram_kib, monotonic, boottime, realtime;
    double origin;  /* the first present: second 0 of the log */
    double missing; /* frame lines that the layer wrote and the file no longer has */
    bool complete, simulated;

    struct frame *frames;
    struct swapchain *swapchains;
    struct window *windows;
    size_t frame_count, swapchain_count, window_count;
};

/*
 * A field is kept in 32 bits, instants as offsets from present_begin. Below 2^30 ns, about a
 * second, it is exact. Above, it is 25 bits and a shift, which is within a microsecond up to 33 s.
 * present_begin and latency, which the headline figures come from, are never packed.
 */
#define PACKED_EXACT (1 << 30)
#define PACKED_ABSENT INT32_MIN
#define LARGEST_VALUE 0x1p61

double unpack_large(int32_t packed);
void frame_set(struct frame *frame, enum field field, double value); /* present_begin first */

static inline double frame_get(const struct frame *frame, enum field field)
{
    int32_t packed = frame->packed[field];

    if (packed == PACKED_ABSENT)
        return NAN;
    double value = packed > -PACKED_EXACT && packed < PACKED_EXACT ? packed : unpack_large(packed);
    return field <= TARGET ? frame->present_begin + value : value;
}

/* Groups the frames by window and swapchain, keeping those presented in [from, to] seconds. */
void log_arrange(struct log *log, double from, double to);

/* The window with the most frames, or NULL when the log has no swapchain. */
const struct window *log_main_window(const struct log *log);

void log_finish(struct log *log);

#endif
