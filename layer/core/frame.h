/*
 * What is known about swapchains and frames, as plain values. A time of 0 is absent. Every `reason`
 * that is a pointer points to a string constant.
 */
#ifndef PS_CORE_FRAME_H
#define PS_CORE_FRAME_H

#include "base/names.h"

#include <presentscope/settings.h>
#include <presentscope/vocabulary.h>

#include <stdint.h>

struct ps_span {
    int64_t begin_ns, end_ns;
};

#define PS_LAYER_NAMES_SIZE 256

/* Of the other layers' libraries, with commas, the one nearest the app first. */
struct ps_layer_names {
    char above[PS_LAYER_NAMES_SIZE], beneath[PS_LAYER_NAMES_SIZE];
};

struct ps_swapchain_facts {
    uint32_t number;
    /* The window's previous swapchain, and the capture that its last present belonged to. */
    uint32_t replaces, replaced_in_capture;
    const char *source, *window_system, *gpu_reason;
    char reason[1024];
    char gpu[PS_NAME_SIZE], driver[PS_NAME_SIZE];
    struct ps_layer_names layers;
    bool generates_unseen;            /* a layer beneath adds frames */
    unsigned stages, inferred_stages; /* all, and those of them that an annotator adds */
    bool times_replaced_frames;       /* a time from its source is no proof of display */
    bool hides_tearing;               /* it passes on a compositor's times without their flags */
    enum ps_estimate estimate; /* what its display times are, unless a frame says otherwise */
    uint32_t width, height, image_count;
    enum ps_present_mode present_mode, app_present_mode;
    int64_t create_begin_ns, create_end_ns;
};

struct ps_refresh {
    int64_t duration_ns;
    enum ps_refresh_mode mode;
};

/* Those that give the driver a target come first, best first. */
enum ps_pacing_method {
    PS_PACE_ABSOLUTE,
    PS_PACE_RELATIVE,
    PS_PACE_DISPLAY_TIMING,
    PS_PACE_SLEEP,
    PS_PACE_LATE_SLEEP,
    PS_PACE_APP,
    PS_PACE_OFF,
};

static inline const char *ps_pacing_method_name(enum ps_pacing_method method)
{
    static const char *const names[] = {
        "absolute", "relative", "display_timing", "sleep", "late_sleep", "app", "off"};
    return names[method];
}

struct ps_pacing {
    const char *reason; /* NULL on a swapchain that was never capped */
    int64_t period_ns;
    enum ps_pacing_method method;
    uint32_t attempt; /* changes whenever pacing starts afresh */
};

/* A swapchain as it stood when a frame was presented. */
struct ps_stream {
    struct ps_swapchain_facts facts;
    struct ps_refresh refresh;
    struct ps_pacing pacing;
    const char *no_effect[PS_SETTING_COUNT]; /* why each setting does nothing here, or NULL */
};

/* Where a present stands among the device's GPU batches, which are numbered from 1. */
struct ps_batch_range {
    uint64_t last_batch;     /* the batch whose end makes the image ready */
    uint64_t previous_batch; /* the same for the frame before */
    uint32_t untimed;
};

enum ps_target_kind {
    PS_TARGET_NONE,
    PS_TARGET_INSTANT,        /* the driver is to show the frame then */
    PS_TARGET_AFTER_PREVIOUS, /* or this long after it showed the previous one */
    PS_TARGET_DEADLINE,       /* we hold the app until then */
    PS_TARGET_PRESENT,        /* we held the present itself until then */
};

/* What PRESENTSCOPE_LOW_LATENCY timed a frame's start for. */
enum ps_start_rule {
    PS_START_FREELY,
    PS_START_FOR_REFRESH,
    PS_START_FOR_RANGE,
    PS_START_FOR_GPU,
    PS_START_RULES,
};

static inline const char *ps_start_rule_name(enum ps_start_rule rule)
{
    static const char *const names[] = {NULL, "refresh", "range", "gpu"};
    return names[rule];
}

enum ps_submission {
    PS_SUBMITTED,
    PS_SUBMISSION_FAILED,  /* the image may or may not be shown */
    PS_SUBMISSION_REFUSED, /* it is certainly not shown */
};

/* Frame generation puts up to this many presents between two of the app's own frames. */
#define PS_MOST_GENERATED_FRAMES 5

/* The app's side of a frame. */
struct ps_frame {
    uint64_t number;
    struct ps_span present, acquire;
    uint64_t app_id;
    uint64_t reflex_id; /* of the game's frame, if it was announced out of band */
    int64_t target_ns;  /* as `target_kind` says */
    int64_t held_ns, wait_held_ns;
    int64_t late_held_ns;       /* the part of `held_ns` that came just before this present */
    int64_t aim_ns;             /* the refresh that it was started for */
    int64_t unheld_ns;          /* the latency of such frames without a `start_rule` */
    const char *untimed_reason; /* set when no report will come */
    const char *result;         /* the name of any result but plain success */
    struct ps_batch_range gpu;
    int64_t marker_ns[PS_MARKER_COUNT];
    uint32_t capture;    /* the capture that it belongs to, counted from 1, or 0 */
    uint8_t mode;        /* enum ps_present_mode */
    uint8_t submission;  /* enum ps_submission */
    uint8_t target_kind; /* enum ps_target_kind */
    uint8_t start_rule;  /* enum ps_start_rule */
    bool is_generated;   /* the game did not render it */
};

/* The display's side of a frame. */
struct ps_outcome {
    int64_t stage_ns[PS_STAGE_COUNT];
    const char *reason;
    int32_t error_ns;
    uint8_t status; /* enum ps_status */
    bool has_presentation_flags;
    uint16_t presentation_flags;
    uint8_t estimate; /* enum ps_estimate, of the display stage's time */
    uint8_t scanout;  /* enum ps_scanout */
    uint8_t tearing;  /* enum ps_tearing */
};

struct ps_gpu_work {
    struct ps_span span;
    int64_t busy_ns, error_ns;
    int64_t queued_ns; /* so much later, it could have been submitted and have ended no later */
    const char *reason;
};

enum ps_stall_kind {
    PS_STALL_SYNC,
    PS_STALL_COMPILE,
    PS_STALL_PRESENT_WAIT,
    PS_STALL_KINDS,
};

struct ps_stall {
    int64_t ns, count;
};

struct ps_stalls {
    struct ps_stall own[PS_STALL_KINDS], other[PS_STALL_KINDS];
};

/* The events that a frame was the first able to use. */
struct ps_input {
    int64_t time_ns, last_ns; /* the earliest and the latest */
    enum ps_input_kind kind;  /* of the earliest */
    int64_t press_ns;         /* the earliest key or button that went down */
    int64_t click_ns;         /* the latest mouse button that did */
    int64_t error_ns;
    int64_t response_to_ns; /* this frame's pixels are the first to answer the press at that time */
    bool is_focus_lost;     /* the window had the focus once, and not at this present */
};

/* A frame about which no more will be learned. All of its instants are CLOCK_MONOTONIC. */
struct ps_resolved_frame {
    struct ps_frame frame;
    struct ps_outcome outcome;
    struct ps_gpu_work gpu;
    struct ps_stalls stalls;
    struct ps_input input;
    int64_t shown_ns; /* the time of the swapchain's display stage */
    int64_t due_ns;   /* its target, as an instant */
};

/* Presents of which only the number is known. */
struct ps_loss {
    uint32_t capture, count;
    const char *reason;
};

#endif
