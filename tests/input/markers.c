/* Gives latency markers in each of the ways in which engines do, and prints when. */
#include "answering.h"

#include <inttypes.h>
#include <presentscope/markers.h>

/* vkd3d-proton's present ids are a counter of its own, which other frames' markers also bear. */
#define VKD3D_ID_OFFSET 1

const char *const marker_extensions[ANTI_LAG_UNNUMBERED + 1][2] = {
    [LOW_LATENCY] = {"VK_NV_low_latency2", "VK_KHR_present_id"},
    [VKD3D] = {"VK_NV_low_latency2", "VK_KHR_present_id"},
    [ANTI_LAG] = {"VK_AMD_anti_lag"},
    [ANTI_LAG_UNNUMBERED] = {"VK_AMD_anti_lag"},
};

static struct presentscope scope;
static PFN_vkSetLatencyMarkerNV set_marker;
static PFN_vkAntiLagUpdateAMD update_anti_lag;

void markers_connect(VkDevice device)
{
    scope.device = device;
    if (switches.markers == HEADER)
        scope = presentscope_connect(device, vkGetDeviceProcAddr);
    else if (switches.markers == LOW_LATENCY || switches.markers == VKD3D)
        set_marker = (PFN_vkSetLatencyMarkerNV)vkGetDeviceProcAddr(device, "vkSetLatencyMarkerNV");
    else if (switches.markers)
        update_anti_lag = (PFN_vkAntiLagUpdateAMD)vkGetDeviceProcAddr(device, "vkAntiLagUpdateAMD");
}

static void mark_low_latency(VkLatencyMarkerNV kind, uint64_t frame)
{
    set_marker(scope.device, switches.stand_in_swapchain ? (VkSwapchainKHR)scope.device : swapchain,
               &(VkSetLatencyMarkerInfoNV){VK_STRUCTURE_TYPE_SET_LATENCY_MARKER_INFO_NV, NULL,
                                           frame + 1, kind});
}

static void mark_anti_lag(VkAntiLagStageAMD stage, uint64_t frame)
{
    VkAntiLagPresentationInfoAMD info = {VK_STRUCTURE_TYPE_ANTI_LAG_PRESENTATION_INFO_AMD, NULL,
                                         stage, 5000 + frame};
    update_anti_lag(scope.device, &(VkAntiLagDataAMD){VK_STRUCTURE_TYPE_ANTI_LAG_DATA_AMD, NULL,
                                                      VK_ANTI_LAG_MODE_ON_AMD, 0,
                                                      switches.markers == ANTI_LAG ? &info : NULL});
}

static void mark(const char *field, enum presentscope_marker_kind own, VkLatencyMarkerNV kind,
                 uint64_t frame)
{
    if (!switches.markers || (update_anti_lag && own != PRESENTSCOPE_INPUT_SAMPLE))
        return;
    int64_t before_ns = now_ns();
    presentscope_marker(&scope, own, frame);
    if (set_marker)
        mark_low_latency(kind, frame);
    if (update_anti_lag)
        mark_anti_lag(VK_ANTI_LAG_STAGE_INPUT_AMD, frame);
    printf("{\"type\":\"marker\",\"field\":\"%s\",\"frame\":%" PRIu64 ",\"before_ns\":%" PRId64
           ",\"after_ns\":%" PRId64 "}\n",
           field, frame, before_ns, now_ns());
}

void markers_simulate(uint64_t frame, void (*read_input)(void))
{
    mark("simulation_begin_ns", PRESENTSCOPE_SIMULATION_BEGIN,
         VK_LATENCY_MARKER_SIMULATION_START_NV, frame);
    mark("input_sample_ns", PRESENTSCOPE_INPUT_SAMPLE, VK_LATENCY_MARKER_INPUT_SAMPLE_NV, frame);
    read_input();
    mark("simulation_end_ns", PRESENTSCOPE_SIMULATION_END, VK_LATENCY_MARKER_SIMULATION_END_NV,
         frame);
}

void markers_submit(uint64_t frame, bool is_end)
{
    if (is_end)
        mark("submit_end_ns", PRESENTSCOPE_SUBMIT_END, VK_LATENCY_MARKER_RENDERSUBMIT_END_NV,
             frame);
    else
        mark("submit_begin_ns", PRESENTSCOPE_SUBMIT_BEGIN, VK_LATENCY_MARKER_RENDERSUBMIT_START_NV,
             frame);
}

void markers_announce(uint64_t frame, VkPresentInfoKHR *info)
{
    static uint64_t id;
    static VkPresentIdKHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, NULL, 1, &id};
    if (set_marker && !id)
        ((PFN_vkSetLatencySleepModeNV)vkGetDeviceProcAddr(scope.device, "vkSetLatencySleepModeNV"))(
            scope.device, swapchain,
            &(VkLatencySleepModeInfoNV){VK_STRUCTURE_TYPE_LATENCY_SLEEP_MODE_INFO_NV,
                                        .lowLatencyMode = switches.reflex != 0});
    id += 1 + (switches.markers == VKD3D && !id ? VKD3D_ID_OFFSET : 0);
    if (set_marker)
        info->pNext = &ids;
    presentscope_marker(&scope, PRESENTSCOPE_PRESENT, frame);
    if (set_marker && switches.markers == VKD3D)
        mark_low_latency(VK_LATENCY_MARKER_OUT_OF_BAND_PRESENT_START_NV, frame);
    if (update_anti_lag && switches.markers == ANTI_LAG)
        mark_anti_lag(VK_ANTI_LAG_STAGE_PRESENT_AMD, frame);
}
