/*
 * The calls through which an app gives latency markers: those of VK_NV_low_latency2 and
 * VK_AMD_anti_lag, which we note and pass on, and those of presentscope/markers.h. Any thread.
 */
#include "base/say.h"
#include "driver/present.h"
#include "input/markers.h"
#include "runtime/actions.h"

#include <presentscope/markers.h>

#include <stdlib.h>

/* Where the frame of an anti-lag call without a frame index is kept. */
#define UNNUMBERED UINT64_MAX

struct marker_calls {
    struct ps_markers *markers;
    struct ps_device_calls next;
};

extern const struct ps_feature ps_markers_feature;

static struct marker_calls *calls_of(VkDevice device)
{
    return ps_device_state(ps_device_of(device), &ps_markers_feature);
}

/* NULL in a fork's child, where the lock may be held for ever. */
static struct ps_markers *markers_of(VkDevice device)
{
    ps_wake(ps_device_of(device), &ps_markers_feature);
    return ps_device_of(device)->runtime->is_inherited ? NULL : calls_of(device)->markers;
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
    struct ps_markers *markers = markers_of(handle);
    /* dxvk-nvapi passes the device in its place, and its own layer puts the real one in. */
    bool is_real = ps_swapchain_of(ps_device_of(handle), swapchain) != NULL;
    struct ps_frame_key key = {PS_FROM_LOW_LATENCY, is_real ? (uint64_t)swapchain : 0,
                               info->presentID};
    if (markers)
        note_low_latency(markers, key, info->marker);
    calls_of(handle)->next.SetLatencyMarkerNV(handle, swapchain, info);
}

static void VKAPI_CALL update_anti_lag(VkDevice handle, const VkAntiLagDataAMD *data)
{
    /* This is where the driver delays the frame, so input is read after it. */
    calls_of(handle)->next.AntiLagUpdateAMD(handle, data);

    struct ps_markers *markers = markers_of(handle);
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
    struct ps_markers *markers = markers_of(handle);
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

static void *attach(struct ps_device *device)
{
    struct marker_calls *calls = ps_new_state(sizeof(*calls));
    if (!calls)
        return NULL;
    calls->markers = ps_markers_create();
    if (!calls->markers) {
        ps_warn_out_of_memory();
        free(calls);
        return NULL;
    }
    calls->next = device->hooked;
    PS_HOOK(device, SetLatencyMarkerNV, set_latency_marker);
    PS_HOOK(device, AntiLagUpdateAMD, update_anti_lag);
    device->hooked.SetMarkerPRESENTSCOPE = set_own_marker;
    device->hooked.MarkPRESENTSCOPE = set_own_mark;
    return calls;
}

static void free_device(void *state)
{
    free(((struct marker_calls *)state)->markers);
    free(state);
}

static void *attach_swapchain(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)swapchain, (void)app_info;
    return ((struct marker_calls *)state)->markers;
}

static void before_present(void *markers, struct ps_present *present)
{
    ps_markers_take(markers, (uint64_t)present->swapchain->handle, &present->frame);
}

const struct ps_feature ps_markers_feature = {
    .attach = attach,
    .starts_asleep = true,
    .free_device = free_device,
    .attach_swapchain = attach_swapchain,
    .before_present = before_present,
};
