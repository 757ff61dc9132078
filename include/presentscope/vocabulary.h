/* The words of the log, and the values that they stand for in the layer and in the command. */
#ifndef PRESENTSCOPE_VOCABULARY_H
#define PRESENTSCOPE_VOCABULARY_H

#include <stdbool.h>

enum ps_status {
    PS_UNKNOWN,
    PS_DISPLAYED,
    PS_DISCARDED,
    PS_STATUS_COUNT,
};

/* The first four are the bit positions of VkPresentStageFlagBitsEXT. */
enum ps_stage {
    PS_STAGE_QUEUE_END,
    PS_STAGE_DEQUEUED,
    PS_STAGE_PIXEL_OUT,
    PS_STAGE_PIXEL_VISIBLE,
    PS_STAGE_WAIT_END,
    PS_STAGE_COUNT,
    PS_STAGE_NONE = PS_STAGE_COUNT,
};

#define PS_VULKAN_STAGES 4
#define PS_STAGE_BIT(stage) (1u << (stage))

/* Why the time of a frame's display stage is only an estimate. */
enum ps_estimate {
    PS_NO_ESTIMATE,
    PS_ESTIMATE_COPY,
    PS_ESTIMATE_XWAYLAND,
    PS_ESTIMATE_ARRIVAL,
    PS_ESTIMATE_PREDICTION,
    PS_ESTIMATE_READY,
    PS_ESTIMATE_RELEASE,
    PS_ESTIMATE_COUNT,
};

enum ps_scanout {
    PS_SCANOUT_UNKNOWN,
    PS_SCANOUT_DIRECT,
    PS_SCANOUT_COMPOSITED,
    PS_SCANOUT_COPIED,
    PS_SCANOUT_COUNT,
};

enum ps_tearing {
    PS_TEARING_UNKNOWN,
    PS_WHOLE,
    PS_TORN,
    PS_TEARING_COUNT,
};

enum ps_refresh_mode {
    PS_REFRESH_UNKNOWN,
    PS_REFRESH_FIXED,
    PS_REFRESH_VARIABLE,
    PS_REFRESH_MODE_COUNT,
};

enum ps_present_mode {
    PS_MODE_UNKNOWN,
    PS_MODE_IMMEDIATE,
    PS_MODE_MAILBOX,
    PS_MODE_FIFO,
    PS_MODE_FIFO_RELAXED,
    PS_MODE_FIFO_LATEST_READY,
    PS_MODE_SHARED_DEMAND_REFRESH,
    PS_MODE_SHARED_CONTINUOUS_REFRESH,
    PS_MODE_COUNT,
};

enum ps_input_kind {
    PS_INPUT_KEY,
    PS_INPUT_BUTTON,
    PS_INPUT_MOTION,
    PS_INPUT_GAMEPAD,
    PS_INPUT_KIND_COUNT,
};

/* The app's latency markers. */
enum ps_marker {
    PS_MARKER_INPUT_SAMPLE,
    PS_MARKER_SIMULATION_BEGIN,
    PS_MARKER_SIMULATION_END,
    PS_MARKER_SUBMIT_BEGIN,
    PS_MARKER_SUBMIT_END,
    PS_MARKER_COUNT,
};

/* How a run ended. */
enum run_end {
    ENDED_UNKNOWN,
    ENDED_EXIT,    /* the app ended by itself */
    ENDED_STOPPED, /* the user or a setting ended the capture, or the app while it was presenting */
    ENDED_CRASH,
    ENDED_HANG, /* it had presented nothing for PS_HANG_NS when it was ended */
    ENDED_KILLED,
    ENDED_LIMIT, /* the log was cut, by its size limit or a low disk */
    RUN_END_COUNT,
};

#define PS_HANG_NS 2000000000

extern const char *const run_end_names[RUN_END_COUNT];
extern const char *const ps_input_kind_names[PS_INPUT_KIND_COUNT];
extern const char *const ps_status_names[PS_STATUS_COUNT];
extern const char *const ps_stage_names[PS_STAGE_COUNT + 1];   /* NULL for PS_STAGE_NONE */
extern const char *const ps_estimate_names[PS_ESTIMATE_COUNT]; /* NULL for PS_NO_ESTIMATE */
extern const char *const ps_scanout_names[PS_SCANOUT_COUNT];   /* NULL for PS_SCANOUT_UNKNOWN */
extern const char *const ps_refresh_mode_names[PS_REFRESH_MODE_COUNT];
extern const char *const ps_present_mode_names[PS_MODE_COUNT];

/* The stage at which latency ends, given a mask of those on offer. */
static inline enum ps_stage ps_display_stage(unsigned stages)
{
    for (int stage = PS_STAGE_PIXEL_VISIBLE; stage > PS_STAGE_QUEUE_END; stage--) {
        if (stages & PS_STAGE_BIT(stage))
            return stage;
    }
    return stages & PS_STAGE_BIT(PS_STAGE_WAIT_END) ? PS_STAGE_WAIT_END : PS_STAGE_NONE;
}

/* Whether the frame can have reached the screen any amount later than such a time says. */
static inline bool ps_is_lower_bound(enum ps_estimate estimate, enum ps_scanout scanout)
{
    return estimate == PS_ESTIMATE_XWAYLAND || estimate == PS_ESTIMATE_READY ||
           (scanout == PS_SCANOUT_COMPOSITED &&
            (estimate == PS_ESTIMATE_COPY || estimate == PS_ESTIMATE_ARRIVAL));
}

/* Whether a newer present may take the place of one that is still waiting. */
static inline bool ps_mode_replaces(enum ps_present_mode mode)
{
    return mode != PS_MODE_FIFO && mode != PS_MODE_FIFO_RELAXED;
}

#endif
