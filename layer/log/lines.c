#include "log/lines.h"

#include "base/time.h"
#include "core/user_notes.h"
#include "log/sample_line.h"

#include <presentscope/log_fields.h>
#include <presentscope/names.h>

#include <unistd.h>

static void add_setting(cJSON *object, const char *key, const struct ps_settings *settings,
                        enum ps_setting_id id)
{
    const struct ps_setting *setting = &ps_setting_table[id];
    if (setting->text_size)
        ps_json_text(object, key, ps_text(settings, id));
    else if (setting->type == PS_TYPE_CHOICE)
        ps_json_text(object, key, setting->choices[ps_choice(settings, id)]);
    else if (setting->type == PS_TYPE_SWITCH)
        ps_json_bool(object, key, ps_choice(settings, id));
    else if (id == PS_SETTING_FPS && settings->value[id] == PS_FPS_AUTO)
        ps_json_text(object, key, "auto");
    else
        ps_json_decimal(object, key, settings->value[id]);
}

static void add_settings(cJSON *object, const struct ps_settings *settings)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        add_setting(object, ps_setting_table[id].key, settings, id);
}

cJSON *ps_header_line(const struct ps_header *header)
{
    const struct ps_system *system = &header->system;
    int64_t monotonic_ns = ps_now();
    int64_t boottime_ns = ps_read_clock(CLOCK_BOOTTIME);
    int64_t realtime_ns = ps_read_clock(CLOCK_REALTIME);

    cJSON *line = ps_json_begin("header");
    ps_json_integer(line, PS_KEY(header, format), PS_LOG_FORMAT);
    ps_json_text(line, PS_KEY(header, app), system->app);
    ps_json_integer(line, PS_KEY(header, pid), getpid());
    ps_json_text(line, PS_KEY(header, run_id), header->names.run_id);
    ps_json_text(line, PS_KEY(header, app_title), header->names.title);
    ps_json_text(line, PS_KEY(header, engine), header->names.engine);
    ps_json_text(line, PS_KEY(header, version), PRESENTSCOPE_VERSION);
    add_settings(ps_json_object(line, PS_KEY(header, settings)), &header->settings);
    ps_json_integer(line, PS_KEY(header, monotonic_ns), monotonic_ns);
    ps_json_integer(line, PS_KEY(header, boottime_ns), boottime_ns);
    ps_json_integer(line, PS_KEY(header, realtime_ns), realtime_ns);
    ps_json_text(line, PS_KEY(header, os), system->os);
    ps_json_text(line, PS_KEY(header, kernel), system->kernel);
    ps_json_text(line, PS_KEY(header, cpu), system->cpu);
    ps_json_nonzero(line, PS_KEY(header, ram_kib), system->ram_kib);
    return line;
}

cJSON *ps_swapchain_line(const struct ps_swapchain_facts *facts, uint32_t replaces)
{
    cJSON *line = ps_json_begin("swapchain");
    ps_json_integer(line, PS_KEY(swapchain, swapchain), facts->number);
    ps_json_text(line, PS_KEY(swapchain, source), facts->source);
    ps_json_text(line, PS_KEY(swapchain, reason), facts->reason);
    cJSON *stages = ps_json_array(line, PS_KEY(swapchain, stages));
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        if (facts->stages & PS_STAGE_BIT(stage))
            ps_json_text(stages, NULL, ps_stage_names[stage]);
    }
    ps_json_text(line, PS_KEY(swapchain, display_stage),
                 ps_stage_names[ps_display_stage(facts->stages)]);
    ps_json_nonzero(line, PS_KEY(swapchain, replaces), replaces);
    ps_json_integer(line, PS_KEY(swapchain, create_begin_ns), facts->create_begin_ns);
    ps_json_integer(line, PS_KEY(swapchain, create_end_ns), facts->create_end_ns);
    ps_json_text(line, PS_KEY(swapchain, gpu), facts->gpu);
    ps_json_text(line, PS_KEY(swapchain, driver), facts->driver);
    ps_json_text(line, PS_KEY(swapchain, window_system), facts->window_system);
    ps_json_integer(line, PS_KEY(swapchain, width), facts->width);
    ps_json_integer(line, PS_KEY(swapchain, height), facts->height);
    ps_json_nonzero(line, PS_KEY(swapchain, image_count), facts->image_count);
    ps_json_text(line, PS_KEY(swapchain, present_mode), ps_present_mode_names[facts->present_mode]);
    if (facts->app_present_mode != facts->present_mode)
        ps_json_text(line, PS_KEY(swapchain, app_present_mode),
                     ps_present_mode_names[facts->app_present_mode]);
    ps_json_text(line, PS_KEY(swapchain, gpu_reason), facts->gpu_reason);
    return line;
}

static void add_times(cJSON *line, const struct ps_resolved_frame *resolved)
{
    const struct ps_outcome *outcome = &resolved->outcome;
    const struct ps_gpu_work *gpu = &resolved->gpu;
    bool has_converted_time = gpu->span.end_ns != 0;
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        ps_json_nonzero(line, ps_stage_keys[stage], outcome->stage_ns[stage]);
        has_converted_time |= outcome->stage_ns[stage] != 0;
    }
    if (resolved->shown_ns)
        ps_json_integer(line, PS_KEY(frame, latency_ns),
                        resolved->shown_ns - resolved->frame.present.begin_ns);
    if (has_converted_time)
        ps_json_integer(line, PS_KEY(frame, error_ns), ps_max(outcome->error_ns, gpu->error_ns));
    if (outcome->has_presentation_flags)
        ps_json_integer(line, PS_KEY(frame, presentation_flags), outcome->presentation_flags);
    ps_json_text(line, PS_KEY(frame, estimate), ps_estimate_names[outcome->estimate]);
    ps_json_text(line, PS_KEY(frame, scanout), ps_scanout_names[outcome->scanout]);
    if (outcome->tearing != PS_TEARING_UNKNOWN)
        ps_json_bool(line, PS_KEY(frame, torn), outcome->tearing == PS_TORN);

    if (gpu->span.end_ns) {
        ps_json_integer(line, PS_KEY(frame, gpu_begin_ns), gpu->span.begin_ns);
        ps_json_integer(line, PS_KEY(frame, gpu_end_ns), gpu->span.end_ns);
        ps_json_integer(line, PS_KEY(frame, gpu_busy_ns), gpu->busy_ns);
    }
    ps_json_nonzero(line, PS_KEY(frame, gpu_untimed), resolved->frame.gpu.untimed);
    ps_json_text(line, PS_KEY(frame, gpu_reason), gpu->reason);
}

static void add_input(cJSON *line, const struct ps_resolved_frame *resolved)
{
    const struct ps_input *input = &resolved->input;
    if (input->time_ns) {
        ps_json_integer(line, PS_KEY(frame, input_ns), input->time_ns);
        ps_json_text(line, PS_KEY(frame, input_kind), ps_input_kind_names[input->kind]);
        ps_json_integer(line, PS_KEY(frame, last_input_ns), input->last_ns);
        ps_json_integer(line, PS_KEY(frame, input_error_ns), input->error_ns);
    }
    ps_json_nonzero(line, PS_KEY(frame, press_ns), input->press_ns);
    ps_json_nonzero(line, PS_KEY(frame, click_ns), input->click_ns);
    ps_json_nonzero(line, PS_KEY(frame, response_to_ns), input->response_to_ns);
    for (int marker = 0; marker < PS_MARKER_COUNT; marker++)
        ps_json_nonzero(line, ps_marker_keys[marker], resolved->frame.marker_ns[marker]);
}

static void add_stall(cJSON *line, const char *time_key, const char *count_key,
                      struct ps_stall stall)
{
    if (stall.count) {
        ps_json_integer(line, time_key, stall.ns);
        ps_json_integer(line, count_key, stall.count);
    }
}

#define ADD_STALL(line, name, stall)                                                               \
    add_stall(line, PS_KEY(frame, name##_ns), PS_KEY(frame, name##_count), stall)

cJSON *ps_frame_line(const struct ps_swapchain_facts *facts,
                     const struct ps_resolved_frame *resolved)
{
    const struct ps_frame *frame = &resolved->frame;
    const struct ps_stalls *stalls = &resolved->stalls;
    cJSON *line = ps_json_begin("frame");
    ps_json_integer(line, PS_KEY(frame, swapchain), facts->number);
    ps_json_unsigned(line, PS_KEY(frame, frame), frame->number);
    ps_json_text(line, PS_KEY(frame, status), ps_status_names[resolved->outcome.status]);
    ps_json_text(line, PS_KEY(frame, reason), resolved->outcome.reason);
    ps_json_nonzero(line, PS_KEY(frame, acquire_begin_ns), frame->acquire.begin_ns);
    ps_json_nonzero(line, PS_KEY(frame, acquire_end_ns), frame->acquire.end_ns);
    ps_json_integer(line, PS_KEY(frame, present_begin_ns), frame->present.begin_ns);
    ps_json_integer(line, PS_KEY(frame, present_end_ns), frame->present.end_ns);
    add_times(line, resolved);
    add_input(line, resolved);
    if (frame->app_id)
        ps_json_unsigned(line, PS_KEY(frame, present_id), frame->app_id);
    if (frame->mode != facts->present_mode)
        ps_json_text(line, PS_KEY(frame, present_mode), ps_present_mode_names[frame->mode]);
    ps_json_text(line, PS_KEY(frame, result), frame->result);
    ps_json_nonzero(line, PS_KEY(frame, target_ns), resolved->due_ns);
    ps_json_nonzero(line, PS_KEY(frame, held_ns), frame->held_ns);
    ps_json_nonzero(line, PS_KEY(frame, late_held_ns), frame->late_held_ns);
    ps_json_nonzero(line, PS_KEY(frame, wait_held_ns), frame->wait_held_ns);
    ADD_STALL(line, sync, stalls->own[PS_STALL_SYNC]);
    ADD_STALL(line, compile, stalls->own[PS_STALL_COMPILE]);
    ADD_STALL(line, present_wait, stalls->own[PS_STALL_PRESENT_WAIT]);
    ADD_STALL(line, other_sync, stalls->other[PS_STALL_SYNC]);
    ADD_STALL(line, other_compile, stalls->other[PS_STALL_COMPILE]);
    return line;
}

cJSON *ps_lost_line(uint32_t swapchain, uint64_t count, const char *reason)
{
    cJSON *line = ps_json_begin("lost");
    ps_json_integer(line, PS_KEY(lost, swapchain), swapchain);
    ps_json_unsigned(line, PS_KEY(lost, count), count);
    ps_json_text(line, PS_KEY(lost, reason), reason);
    return line;
}

cJSON *ps_refresh_line(uint32_t swapchain, const struct ps_refresh *refresh)
{
    cJSON *line = ps_json_begin("refresh");
    ps_json_integer(line, PS_KEY(refresh, swapchain), swapchain);
    ps_json_nonzero(line, PS_KEY(refresh, duration_ns), refresh->duration_ns);
    ps_json_text(line, PS_KEY(refresh, mode), ps_refresh_mode_names[refresh->mode]);
    return line;
}

cJSON *ps_pacing_line(uint32_t swapchain, const struct ps_pacing *pacing)
{
    cJSON *line = ps_json_begin("pacing");
    ps_json_integer(line, PS_KEY(pacing, swapchain), swapchain);
    ps_json_text(line, PS_KEY(pacing, method), ps_pacing_method_name(pacing->method));
    ps_json_text(line, PS_KEY(pacing, reason), pacing->reason);
    ps_json_nonzero(line, PS_KEY(pacing, period_ns), pacing->period_ns);
    return line;
}

cJSON *ps_no_effect_line(uint32_t swapchain, enum ps_setting_id setting, const char *reason)
{
    cJSON *line = ps_json_begin("no_effect");
    ps_json_integer(line, PS_KEY(no_effect, swapchain), swapchain);
    ps_json_text(line, PS_KEY(no_effect, setting), ps_setting_table[setting].key);
    ps_json_text(line, PS_KEY(no_effect, reason), reason);
    return line;
}

cJSON *ps_calibration_line(uint32_t swapchain, const struct ps_calibration *calibration)
{
    const struct ps_clock_sample *sample = &calibration->sample;
    cJSON *line = ps_json_begin("calibration");
    ps_json_integer(line, PS_KEY(calibration, swapchain), swapchain);
    ps_json_text(line, PS_KEY(calibration, clock), calibration->clock);
    ps_json_unsigned(line, PS_KEY(calibration, clock_value), sample->ticks);
    ps_json_integer(line, PS_KEY(calibration, monotonic_ns), sample->monotonic_ns);
    ps_json_integer(line, PS_KEY(calibration, max_deviation_ns), sample->deviation_ns);
    return line;
}

static cJSON *mark_line(const struct ps_mark_note *mark)
{
    cJSON *line = ps_json_begin("mark");
    ps_json_integer(line, PS_KEY(mark, time_ns), mark->note.time_ns);
    ps_json_text(line, PS_KEY(mark, text), mark->text);
    return line;
}

static cJSON *setting_line(const struct ps_setting_note *change)
{
    cJSON *line = ps_json_begin("setting");
    ps_json_integer(line, PS_KEY(setting, time_ns), change->note.time_ns);
    ps_json_text(line, PS_KEY(setting, name), ps_setting_table[change->id].key);
    add_setting(line, PS_KEY(setting, value), change->after, change->id);
    return line;
}

cJSON *ps_note_line(const struct ps_note *note)
{
    switch (note->kind) {
    case PS_NOTE_MARK:
        return mark_line((const struct ps_mark_note *)note);
    case PS_NOTE_SAMPLE:
        return ps_sample_line(&((const struct ps_sample_note *)note)->sample);
    case PS_NOTE_SETTING:
        return setting_line((const struct ps_setting_note *)note);
    default:
        return NULL;
    }
}

cJSON *ps_end_line(const struct ps_totals *totals, int64_t end_ns, const char *reason)
{
    const uint64_t *frames = totals->frames;
    cJSON *line = ps_json_begin("end");
    ps_json_integer(line, PS_KEY(end, monotonic_ns), end_ns);
    ps_json_text(line, PS_KEY(end, reason), reason);
    ps_json_unsigned(line, PS_KEY(end, swapchains), totals->swapchains);
    ps_json_unsigned(line, PS_KEY(end, frames),
                     frames[PS_DISPLAYED] + frames[PS_DISCARDED] + frames[PS_UNKNOWN]);
    ps_json_unsigned(line, PS_KEY(end, unknown), frames[PS_UNKNOWN]);
    ps_json_unsigned(line, PS_KEY(end, displayed), frames[PS_DISPLAYED]);
    ps_json_unsigned(line, PS_KEY(end, discarded), frames[PS_DISCARDED]);
    ps_json_unsigned(line, PS_KEY(end, lost), totals->lost);
    return line;
}
