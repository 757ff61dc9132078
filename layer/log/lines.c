#include "log/lines.h"

#include "base/config.h"
#include "base/time.h"
#include "log/file.h"
#include "log/json_line.h"
#include "log/names.h"

#include <presentscope/names.h>
#include <vulkan/vk_enum_string_helper.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CALIBRATION_SPACING_NS (333 * PS_MS)

static const char *const stage_names[] = {"queue_end",     "dequeued", "pixel_out",
                                          "pixel_visible", "wait_end", NULL};
static const char *const stage_keys[] = {"queue_end_ns", "dequeued_ns", "pixel_out_ns",
                                         "pixel_visible_ns", "wait_end_ns"};
static const char *const status_names[] = {"unknown", "displayed", "discarded"};

static struct ps_json line;

static struct log_state {
    struct ps_app_names names;
    char run_id[PS_NAME_SIZE];
    struct tm started;
    bool begun, ended;
    int64_t calibrated_ns;
    uint64_t swapchains, frames[PS_STATUS_COUNT], lost;
} state;

const char *ps_present_mode_name(VkPresentModeKHR mode)
{
    switch (mode) {
    case VK_PRESENT_MODE_IMMEDIATE_KHR:
        return "immediate";
    case VK_PRESENT_MODE_MAILBOX_KHR:
        return "mailbox";
    case VK_PRESENT_MODE_FIFO_KHR:
        return "fifo";
    case VK_PRESENT_MODE_FIFO_RELAXED_KHR:
        return "fifo_relaxed";
    case VK_PRESENT_MODE_FIFO_LATEST_READY_KHR:
        return "fifo_latest_ready";
    case VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR:
        return "shared_demand_refresh";
    case VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR:
        return "shared_continuous_refresh";
    default:
        return "unknown";
    }
}

void ps_lines_init(const struct ps_app_names *names)
{
    /* On the app's thread: localtime_r reads the environment, which the app may be changing. */
    state = (struct log_state){.names = *names};
    ps_copy_utf8(state.run_id, sizeof(state.run_id), getenv("PRESENTSCOPE_RUN_ID"));
    time_t now = time(NULL);
    localtime_r(&now, &state.started);
}

void ps_lines_forget(void)
{
    state = (struct log_state){0};
}

static void finish(void)
{
    size_t size;
    char *tail = ps_log_tail(&size);
    if (!state.ended)
        ps_log_advance(ps_json_print(&line, tail, size));
}

static void add_settings(char folder[PATH_MAX])
{
    ps_copy_utf8(folder, PATH_MAX, ps_config.dir);
    ps_json_open(&line, "settings", cJSON_Object);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        if (setting->type == PS_TYPE_PATH)
            ps_json_text(&line, setting->key, folder);
        else if (setting->type == PS_TYPE_CHOICE)
            ps_json_text(&line, setting->key, setting->choices[ps_choice(id)]);
        else if (setting->type == PS_TYPE_SWITCH)
            ps_json_bool(&line, setting->key, ps_choice(id));
        else
            ps_json_decimal(&line, setting->key, ps_config.value[id]);
    }
    ps_json_close(&line);
}

static void write_header(void)
{
    struct ps_system system;
    char app[64], date[32], stem[128], folder[PATH_MAX];
    ps_system_describe(&system);
    ps_safe_file_name(app, sizeof(app), system.app);
    strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &state.started);
    snprintf(stem, sizeof(stem), "%s-%s-%d", app, date, getpid());
    ps_log_name(stem);

    int64_t monotonic_ns = ps_now();
    int64_t boottime_ns = ps_read_clock(CLOCK_BOOTTIME);
    int64_t realtime_ns = ps_read_clock(CLOCK_REALTIME);

    ps_json_begin(&line, "header");
    ps_json_integer(&line, "format", PS_LOG_FORMAT);
    ps_json_text(&line, "app", system.app);
    ps_json_integer(&line, "pid", getpid());
    ps_json_text(&line, "run_id", state.run_id);
    ps_json_text(&line, "app_title", state.names.title);
    ps_json_text(&line, "engine", state.names.engine);
    ps_json_text(&line, "version", PRESENTSCOPE_VERSION);
    add_settings(folder);
    ps_json_integer(&line, "monotonic_ns", monotonic_ns);
    ps_json_integer(&line, "boottime_ns", boottime_ns);
    ps_json_integer(&line, "realtime_ns", realtime_ns);
    ps_json_text(&line, "os", system.os);
    ps_json_text(&line, "kernel", system.kernel);
    ps_json_text(&line, "cpu", system.cpu);
    ps_json_nonzero(&line, "ram_kib", system.ram_kib);
    finish();
}

static void begin(const char *type, uint32_t swapchain)
{
    if (!state.begun)
        write_header();
    state.begun = true;
    ps_json_begin(&line, type);
    ps_json_nonzero(&line, "swapchain", swapchain);
}

void ps_line_swapchain(const struct ps_swapchain_facts *facts)
{
    begin("swapchain", facts->number);
    ps_json_text(&line, "source", facts->source);
    ps_json_text(&line, "reason", facts->reason);
    ps_json_open(&line, "stages", cJSON_Array);
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        if (facts->stages & PS_STAGE_BIT(stage))
            ps_json_text(&line, NULL, stage_names[stage]);
    }
    ps_json_close(&line);
    ps_json_text(&line, "display_stage", stage_names[ps_display_stage(facts->stages)]);
    ps_json_nonzero(&line, "replaces", facts->replaces);
    ps_json_integer(&line, "create_begin_ns", facts->create_begin_ns);
    ps_json_integer(&line, "create_end_ns", facts->create_end_ns);
    ps_json_text(&line, "gpu", facts->gpu);
    ps_json_text(&line, "driver", facts->driver);
    ps_json_text(&line, "window_system", facts->window_system);
    ps_json_integer(&line, "width", facts->width);
    ps_json_integer(&line, "height", facts->height);
    ps_json_nonzero(&line, "image_count", facts->image_count);
    ps_json_text(&line, "present_mode", ps_present_mode_name(facts->present_mode));
    if (facts->app_present_mode != facts->present_mode)
        ps_json_text(&line, "app_present_mode", ps_present_mode_name(facts->app_present_mode));
    ps_json_text(&line, "gpu_reason", facts->gpu_reason);
    finish();
    state.swapchains++;
}

static void add_times(const struct ps_swapchain_facts *facts, const struct ps_frame *frame,
                      const struct ps_outcome *outcome, const struct ps_gpu_work *gpu)
{
    bool has_converted_time = gpu->span.end_ns != 0;
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        ps_json_nonzero(&line, stage_keys[stage], outcome->stage_ns[stage]);
        has_converted_time |= outcome->stage_ns[stage] != 0;
    }
    enum ps_stage shown = ps_display_stage(facts->stages);
    if (shown != PS_STAGE_NONE && outcome->stage_ns[shown])
        ps_json_integer(&line, "latency_ns", outcome->stage_ns[shown] - frame->present.begin_ns);
    if (has_converted_time)
        ps_json_integer(&line, "error_ns", ps_max(outcome->error_ns, gpu->error_ns));
    if (outcome->has_presentation_flags)
        ps_json_integer(&line, "presentation_flags", outcome->presentation_flags);

    if (gpu->span.end_ns) {
        ps_json_integer(&line, "gpu_begin_ns", gpu->span.begin_ns);
        ps_json_integer(&line, "gpu_end_ns", gpu->span.end_ns);
        ps_json_integer(&line, "gpu_busy_ns", gpu->busy_ns);
    }
    ps_json_nonzero(&line, "gpu_untimed", frame->gpu.untimed);
    ps_json_text(&line, "gpu_reason", gpu->reason);
}

static void add_stall(const char *time_key, const char *count_key, struct ps_stall stall)
{
    if (stall.count) {
        ps_json_integer(&line, time_key, stall.ns);
        ps_json_integer(&line, count_key, stall.count);
    }
}

void ps_line_frame(const struct ps_swapchain_facts *facts, const struct ps_frame *frame,
                   const struct ps_outcome *outcome, const struct ps_gpu_work *gpu,
                   const struct ps_stalls *stalls)
{
    begin("frame", facts->number);
    ps_json_unsigned(&line, "frame", frame->number);
    ps_json_text(&line, "status", status_names[outcome->status]);
    ps_json_text(&line, "reason", outcome->reason);
    ps_json_nonzero(&line, "acquire_begin_ns", frame->acquire.begin_ns);
    ps_json_nonzero(&line, "acquire_end_ns", frame->acquire.end_ns);
    ps_json_integer(&line, "present_begin_ns", frame->present.begin_ns);
    ps_json_integer(&line, "present_end_ns", frame->present.end_ns);
    add_times(facts, frame, outcome, gpu);
    if (frame->app_id)
        ps_json_unsigned(&line, "present_id", frame->app_id);
    if (frame->mode != facts->present_mode)
        ps_json_text(&line, "present_mode", ps_present_mode_name(frame->mode));
    if (frame->result != VK_SUCCESS)
        ps_json_text(&line, "result", string_VkResult(frame->result));
    ps_json_nonzero(&line, "target_ns", frame->target_ns);
    ps_json_nonzero(&line, "held_ns", frame->held_ns);
    ps_json_nonzero(&line, "wait_held_ns", frame->wait_held_ns);
    if (stalls) {
        add_stall("sync_ns", "sync_count", stalls->own[PS_STALL_SYNC]);
        add_stall("compile_ns", "compile_count", stalls->own[PS_STALL_COMPILE]);
        add_stall("other_sync_ns", "other_sync_count", stalls->other[PS_STALL_SYNC]);
        add_stall("other_compile_ns", "other_compile_count", stalls->other[PS_STALL_COMPILE]);
    }
    finish();
    state.frames[outcome->status]++;
}

void ps_line_lost(uint32_t swapchain, uint64_t count, const char *reason)
{
    begin("lost", swapchain);
    ps_json_unsigned(&line, "count", count);
    ps_json_text(&line, "reason", reason);
    finish();
    state.lost += count;
}

void ps_line_refresh(uint32_t swapchain, const struct ps_refresh *refresh)
{
    static const char *const modes[] = {"unknown", "fixed", "variable"};
    begin("refresh", swapchain);
    ps_json_nonzero(&line, "duration_ns", refresh->duration_ns);
    ps_json_text(&line, "mode", modes[refresh->mode]);
    finish();
}

void ps_line_pacing(uint32_t swapchain, const struct ps_pacing_choice *choice)
{
    begin("pacing", swapchain);
    ps_json_text(&line, "method", choice->method);
    ps_json_text(&line, "reason", choice->reason);
    ps_json_nonzero(&line, "period_ns", choice->period_ns);
    finish();
}

void ps_line_calibration(uint32_t swapchain, const char *clock,
                         const struct ps_clock_sample *sample)
{
    if (sample->monotonic_ns - state.calibrated_ns < CALIBRATION_SPACING_NS)
        return;
    state.calibrated_ns = sample->monotonic_ns;
    begin("calibration", swapchain);
    ps_json_text(&line, "clock", clock);
    ps_json_unsigned(&line, "clock_value", sample->ticks);
    ps_json_integer(&line, "monotonic_ns", sample->monotonic_ns);
    ps_json_integer(&line, "max_deviation_ns", sample->deviation_ns);
    finish();
}

void ps_line_end(void)
{
    if (ps_lines_need_end()) {
        const uint64_t *frames = state.frames;
        begin("end", 0);
        ps_json_integer(&line, "monotonic_ns", ps_now());
        ps_json_unsigned(&line, "swapchains", state.swapchains);
        ps_json_unsigned(&line, "frames",
                         frames[PS_DISPLAYED] + frames[PS_DISCARDED] + frames[PS_UNKNOWN]);
        for (int status = 0; status < PS_STATUS_COUNT; status++)
            ps_json_unsigned(&line, status_names[status], frames[status]);
        ps_json_unsigned(&line, "lost", state.lost);
        finish();
    }
    state.begun = state.ended = true;
}

bool ps_lines_need_end(void)
{
    return state.begun && !state.ended;
}
