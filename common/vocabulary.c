#include <presentscope/vocabulary.h>

const char *const ps_status_names[PS_STATUS_COUNT] = {
    [PS_UNKNOWN] = "unknown",
    [PS_DISPLAYED] = "displayed",
    [PS_DISCARDED] = "discarded",
};

const char *const ps_stage_names[PS_STAGE_COUNT + 1] = {
    [PS_STAGE_QUEUE_END] = "queue_end", [PS_STAGE_DEQUEUED] = "dequeued",
    [PS_STAGE_PIXEL_OUT] = "pixel_out", [PS_STAGE_PIXEL_VISIBLE] = "pixel_visible",
    [PS_STAGE_WAIT_END] = "wait_end",
};

const char *const ps_estimate_names[PS_ESTIMATE_COUNT] = {
    [PS_ESTIMATE_COPY] = "copy",       [PS_ESTIMATE_XWAYLAND] = "xwayland",
    [PS_ESTIMATE_ARRIVAL] = "arrival", [PS_ESTIMATE_PREDICTION] = "prediction",
    [PS_ESTIMATE_READY] = "ready",     [PS_ESTIMATE_RELEASE] = "release",
};

const char *const ps_scanout_names[PS_SCANOUT_COUNT] = {
    [PS_SCANOUT_DIRECT] = "direct",
    [PS_SCANOUT_COMPOSITED] = "composited",
    [PS_SCANOUT_COPIED] = "copied",
};

const char *const ps_refresh_mode_names[PS_REFRESH_MODE_COUNT] = {
    [PS_REFRESH_UNKNOWN] = "unknown",
    [PS_REFRESH_FIXED] = "fixed",
    [PS_REFRESH_VARIABLE] = "variable",
};

const char *const ps_present_mode_names[PS_MODE_COUNT] = {
    [PS_MODE_UNKNOWN] = "unknown",
    [PS_MODE_IMMEDIATE] = "immediate",
    [PS_MODE_MAILBOX] = "mailbox",
    [PS_MODE_FIFO] = "fifo",
    [PS_MODE_FIFO_RELAXED] = "fifo_relaxed",
    [PS_MODE_FIFO_LATEST_READY] = "fifo_latest_ready",
    [PS_MODE_SHARED_DEMAND_REFRESH] = "shared_demand_refresh",
    [PS_MODE_SHARED_CONTINUOUS_REFRESH] = "shared_continuous_refresh",
};

const char *const ps_input_kind_names[PS_INPUT_KIND_COUNT] = {"key", "button", "motion", "gamepad"};

const char *const run_end_names[RUN_END_COUNT] = {
    [ENDED_UNKNOWN] = "unknown", [ENDED_EXIT] = "exit", [ENDED_STOPPED] = "stopped",
    [ENDED_CRASH] = "crash",     [ENDED_HANG] = "hang", [ENDED_KILLED] = "killed",
    [ENDED_LIMIT] = "limit",
};
