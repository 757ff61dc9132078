#include "input/marker_calls.h"

#include "base/say.h"
#include "input/markers.h"
#include "runtime/actions.h"

#include <presentscope/markers.h>

#include <stdlib.h>
#include <string.h>

/* Where the frame of an anti-lag call without a frame index is kept. */
#define UNNUMBERED UINT64_MAX

/* In a fork's child, the lock may be held for ever. */
static struct ps_markers *markers_of(const struct ps_device *device)
{
    return device->runtime->is_inherited ? NULL : device->markers;
}

static void note_low_latency(struct ps_markers *markers, struct ps_frame_key key,
                             VkLatencyMarkerNV kind)
{
    static const struct {
        VkLatencyMarkerNV kind;
        enum ps_marker marker;
    } timed[] = {
        {VK_LATENCY_MARKER_SIMULATION_START_NV, PS_MARKER_SIMULATION_BEGIN},
        {VK_LATENCY_MARKER_SIMULATION_END_NV, PS_MARKER_SIMULATION_END},
        {VK_LATENCY_MARKER_RENDERSUBMIT_START_NV, PS_MARKER_SUBMIT_BEGIN},
        {VK_LATENCY_MARKER_RENDERSUBMIT_END_NV, PS_MARKER_SUBMIT_END},
        {VK_LATENCY_MARKER_INPUT_SAMPLE_NV, PS_MARKER_INPUT_SAMPLE},
    };
    for (size_t i = 0; i < PS_COUNT(timed); i++) {
        if (kind == timed[i].kind)
            ps_markers_set(markers, key, timed[i].marker, ps_now());
    }
    bool is_out_of_band = kind == VK_LATENCY_MARKER_OUT_OF_BAND_PRESENT_START_NV;
    if (is_out_of_band || kind == VK_LATENCY_MARKER_PRESENT_START_NV)
        ps_markers_announce(markers, key, is_out_of_band);
}

static void VKAPI_CALL set_latency_marker(VkDevice handle, VkSwapchainKHR swapchain,
                                          const VkSetLatencyMarkerInfoNV *info)
{
    const struct ps_device *device = ps_device_of(handle);
    struct ps_frame_key key = {PS_FROM_LOW_LATENCY, (uint64_t)swapchain, info->presentID};
    if (markers_of(device))
        note_low_latency(markers_of(device), key, info->marker);
    device->vk.SetLatencyMarkerNV(handle, swapchain, info);
}

static void VKAPI_CALL update_anti_lag(VkDevice handle, const VkAntiLagDataAMD *data)
{
    const struct ps_device *device = ps_device_of(handle);
    /* This is where the driver delays the frame, so input is read after it. */
    device->vk.AntiLagUpdateAMD(handle, data);

    struct ps_markers *markers = markers_of(device);
    const VkAntiLagPresentationInfoAMD *info = data ? data->pPresentationInfo : NULL;
    struct ps_frame_key key = {PS_FROM_ANTI_LAG, 0, info ? info->frameIndex : UNNUMBERED};
    if (markers && (!info || info->stage == VK_ANTI_LAG_STAGE_INPUT_AMD))
        ps_markers_set(markers, key, PS_MARKER_INPUT_SAMPLE, ps_now());
    if (markers && (!info || info->stage == VK_ANTI_LAG_STAGE_PRESENT_AMD))
        ps_markers_announce(markers, key, false);
}

static void VKAPI_CALL set_own_marker(VkDevice handle, uint32_t kind, uint64_t frame)
{
    static const enum ps_marker timed[] = {
        [PRESENTSCOPE_SIMULATION_BEGIN] = PS_MARKER_SIMULATION_BEGIN,
        [PRESENTSCOPE_SIMULATION_END] = PS_MARKER_SIMULATION_END,
        [PRESENTSCOPE_SUBMIT_BEGIN] = PS_MARKER_SUBMIT_BEGIN,
        [PRESENTSCOPE_SUBMIT_END] = PS_MARKER_SUBMIT_END,
        [PRESENTSCOPE_INPUT_SAMPLE] = PS_MARKER_INPUT_SAMPLE,
    };
    struct ps_markers *markers = markers_of(ps_device_of(handle));
    struct ps_frame_key key = {PS_FROM_HEADER, 0, frame};
    if (markers && kind < PS_COUNT(timed))
        ps_markers_set(markers, key, timed[kind], ps_now());
    if (markers && kind == PRESENTSCOPE_PRESENT)
        ps_markers_announce(markers, key, false);
}

static void VKAPI_CALL set_own_mark(VkDevice handle, const char *text)
{
    ps_mark(ps_device_of(handle)->runtime, text);
}

static bool has_markers(struct ps_device *device)
{
    if (device->markers)
        return true;
    struct ps_markers *created = ps_markers_create(), *none = NULL;
    if (!created)
        ps_warn_out_of_memory();
    else if (!atomic_compare_exchange_strong(&device->markers, &none, created))
        free(created);
    return device->markers != NULL;
}

PFN_vkVoidFunction ps_marker_hook(struct ps_device *device, const char *name)
{
    if (!device->runtime)
        return NULL;
    if (strcmp(name, PRESENTSCOPE_MARK_FUNCTION) == 0)
        return (PFN_vkVoidFunction)set_own_mark;

    PFN_vkVoidFunction hook = NULL;
    if (strcmp(name, PRESENTSCOPE_MARKER_FUNCTION) == 0)
        hook = (PFN_vkVoidFunction)set_own_marker;
    else if (device->vk.SetLatencyMarkerNV && strcmp(name, "vkSetLatencyMarkerNV") == 0)
        hook = (PFN_vkVoidFunction)set_latency_marker;
    else if (device->vk.AntiLagUpdateAMD && strcmp(name, "vkAntiLagUpdateAMD") == 0)
        hook = (PFN_vkVoidFunction)update_anti_lag;
    return hook && has_markers(device) ? hook : NULL;
}
