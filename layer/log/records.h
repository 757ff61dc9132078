/* What the layer knows about swapchains and frames, as plain values. A time of 0 is absent. */
#ifndef PS_LOG_RECORDS_H
#define PS_LOG_RECORDS_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdint.h>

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

/* The stage at which latency ends, given a mask of those on offer. */
static inline enum ps_stage ps_display_stage(unsigned stages)
{
    for (int stage = PS_STAGE_PIXEL_VISIBLE; stage > PS_STAGE_QUEUE_END; stage--) {
        if (stages & PS_STAGE_BIT(stage))
            return stage;
    }
    return stages & PS_STAGE_BIT(PS_STAGE_WAIT_END) ? PS_STAGE_WAIT_END : PS_STAGE_NONE;
}

enum ps_status {
    PS_UNKNOWN,
    PS_DISPLAYED,
    PS_DISCARDED,
    PS_STATUS_COUNT,
};

enum ps_refresh_mode {
    PS_REFRESH_UNKNOWN,
    PS_REFRESH_FIXED,
    PS_REFRESH_VARIABLE,
};

#define PS_NAME_SIZE 256

struct ps_swapchain_facts {
    uint32_t number, replaces;
    const char *source, *window_system, *gpu_reason;
    char reason[1024];
    char gpu[PS_NAME_SIZE], driver[PS_NAME_SIZE];
    unsigned stages;
    uint32_t width, height, image_count;
    VkPresentModeKHR present_mode, app_present_mode;
    int64_t create_begin_ns, create_end_ns;
};

/* Whether a newer present may take the place of one that is still waiting. */
static inline bool ps_mode_replaces(VkPresentModeKHR mode)
{
    return mode != VK_PRESENT_MODE_FIFO_KHR && mode != VK_PRESENT_MODE_FIFO_RELAXED_KHR;
}

struct ps_span {
    int64_t begin_ns, end_ns;
};

/* Where a present stands among the device's GPU batches, which are numbered from 1. */
struct ps_gpu_mark {
    uint64_t last_batch;     /* the batch whose end makes the image ready */
    uint64_t previous_batch; /* the same for the frame before */
    uint32_t untimed;
};

/* The app's side of a frame. */
struct ps_frame {
    uint64_t number;
    struct ps_span present, acquire;
    uint64_t app_id;
    int64_t target_ns; /* when negative, a duration after the previous frame's display */
    int64_t held_ns, wait_held_ns;
    const char *untimed_reason; /* set when no report will come */
    VkResult result;
    VkPresentModeKHR mode;
    struct ps_gpu_mark gpu;
};

/* The display's side of a frame. Every `reason` pointer in this file is to a string constant. */
struct ps_outcome {
    int64_t stage_ns[PS_STAGE_COUNT];
    const char *reason;
    int32_t error_ns;
    uint8_t status;
    bool has_presentation_flags;
    uint16_t presentation_flags;
};

struct ps_gpu_work {
    struct ps_span span;
    int64_t busy_ns, error_ns;
    const char *reason;
};

enum ps_stall_kind {
    PS_STALL_SYNC,
    PS_STALL_COMPILE,
    PS_STALL_KINDS,
};

struct ps_stall {
    int64_t ns, count;
};

struct ps_stalls {
    struct ps_stall own[PS_STALL_KINDS], other[PS_STALL_KINDS];
};

struct ps_refresh {
    int64_t duration_ns;
    enum ps_refresh_mode mode;
};

struct ps_pacing_choice {
    const char *method, *reason;
    int64_t period_ns;
};

#endif
