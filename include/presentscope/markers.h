/*
 * Tells presentscope when your engine reads input and simulates, and marks moments in its log.
 * Copy this file into your project: it is C99 and C++, there is nothing to link, and without the
 * layer each call is one test of a pointer. It is under the MIT licence, like presentscope.
 *
 *     struct presentscope scope = presentscope_connect(device, vkGetDeviceProcAddr);
 *
 *     presentscope_marker(&scope, PRESENTSCOPE_SIMULATION_BEGIN, frame);
 *     ...
 *     presentscope_marker(&scope, PRESENTSCOPE_PRESENT, frame);
 *     vkQueuePresentKHR(queue, &info);
 *
 * Any thread may call these, until the device is destroyed.
 */
#ifndef PRESENTSCOPE_MARKERS_H
#define PRESENTSCOPE_MARKERS_H

#include <vulkan/vulkan_core.h>

/* These values never change. Only PRESENTSCOPE_PRESENT is required. */
enum presentscope_marker_kind {
    PRESENTSCOPE_SIMULATION_BEGIN = 0, /* where the frame reads the clock that it animates by */
    PRESENTSCOPE_SIMULATION_END = 1,
    PRESENTSCOPE_SUBMIT_BEGIN = 2, /* around recording and submitting the frame's commands */
    PRESENTSCOPE_SUBMIT_END = 3,
    PRESENTSCOPE_INPUT_SAMPLE = 4, /* just before the frame reads input */
    PRESENTSCOPE_PRESENT = 5       /* this thread's next vkQueuePresentKHR shows the frame */
};

#define PRESENTSCOPE_MARKER_FUNCTION "vkSetMarkerPRESENTSCOPE"
#define PRESENTSCOPE_MARK_FUNCTION "vkMarkPRESENTSCOPE"

typedef void(VKAPI_PTR *presentscope_marker_function)(VkDevice device, uint32_t kind,
                                                      uint64_t frame);
typedef void(VKAPI_PTR *presentscope_mark_function)(VkDevice device, const char *text);

/* The functions are null without the layer. A zeroed structure does nothing either. */
struct presentscope {
    VkDevice device;
    presentscope_marker_function marker;
    presentscope_mark_function mark;
};

static inline struct presentscope presentscope_connect(VkDevice device,
                                                       PFN_vkGetDeviceProcAddr get_function)
{
    struct presentscope scope = {
        device,
        (presentscope_marker_function)get_function(device, PRESENTSCOPE_MARKER_FUNCTION),
        (presentscope_mark_function)get_function(device, PRESENTSCOPE_MARK_FUNCTION),
    };
    return scope;
}

/* `frame` is any number that a frame's markers share, and that frames in flight do not. */
static inline void presentscope_marker(const struct presentscope *scope,
                                       enum presentscope_marker_kind kind, uint64_t frame)
{
    if (scope->marker)
        scope->marker(scope->device, (uint32_t)kind, frame);
}

/* Names this moment, as "level 2" or "boss fight". The text is UTF-8, and is copied. */
static inline void presentscope_mark(const struct presentscope *scope, const char *text)
{
    if (scope->mark)
        scope->mark(scope->device, text);
}

#endif
