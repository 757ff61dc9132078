/*
 * The one table of the log's fields. The writer and the reader spell a field only through
 * PS_KEY, so one that is missing here does not compile; a test holds the schema and
 * docs/log-format.md to this table. Each row is the line's type, the key and its JSON type.
 */
#ifndef PRESENTSCOPE_LOG_FIELDS_H
#define PRESENTSCOPE_LOG_FIELDS_H

// clang-format off
#define PS_LOG_FIELDS(ROW) \
    ROW(header, format, integer) \
    ROW(header, app, string) \
    ROW(header, run_id, string) \
    ROW(header, app_title, string) \
    ROW(header, engine, string) \
    ROW(header, version, string) \
    ROW(header, os, string) \
    ROW(header, kernel, string) \
    ROW(header, cpu, string) \
    ROW(header, pid, integer) \
    ROW(header, ram_kib, integer) \
    ROW(header, settings, object) \
    ROW(header, monotonic_ns, integer) \
    ROW(header, boottime_ns, integer) \
    ROW(header, realtime_ns, integer) \
    ROW(swapchain, swapchain, integer) \
    ROW(swapchain, replaces, integer) \
    ROW(swapchain, image_count, integer) \
    ROW(swapchain, source, string) \
    ROW(swapchain, reason, string) \
    ROW(swapchain, gpu, string) \
    ROW(swapchain, driver, string) \
    ROW(swapchain, gpu_reason, string) \
    ROW(swapchain, stages, array) \
    ROW(swapchain, display_stage, string) \
    ROW(swapchain, create_begin_ns, integer) \
    ROW(swapchain, create_end_ns, integer) \
    ROW(swapchain, window_system, string) \
    ROW(swapchain, width, integer) \
    ROW(swapchain, height, integer) \
    ROW(swapchain, present_mode, string) \
    ROW(swapchain, app_present_mode, string) \
    ROW(frame, swapchain, integer) \
    ROW(frame, frame, integer) \
    ROW(frame, status, string) \
    ROW(frame, reason, string) \
    ROW(frame, result, string) \
    ROW(frame, gpu_reason, string) \
    ROW(frame, present_begin_ns, integer) \
    ROW(frame, present_end_ns, integer) \
    ROW(frame, acquire_begin_ns, integer) \
    ROW(frame, acquire_end_ns, integer) \
    ROW(frame, queue_end_ns, integer) \
    ROW(frame, dequeued_ns, integer) \
    ROW(frame, pixel_out_ns, integer) \
    ROW(frame, pixel_visible_ns, integer) \
    ROW(frame, wait_end_ns, integer) \
    ROW(frame, target_ns, integer) \
    ROW(frame, gpu_begin_ns, integer) \
    ROW(frame, gpu_end_ns, integer) \
    ROW(frame, input_ns, integer) \
    ROW(frame, last_input_ns, integer) \
    ROW(frame, press_ns, integer) \
    ROW(frame, click_ns, integer) \
    ROW(frame, response_to_ns, integer) \
    ROW(frame, input_sample_ns, integer) \
    ROW(frame, simulation_begin_ns, integer) \
    ROW(frame, simulation_end_ns, integer) \
    ROW(frame, submit_begin_ns, integer) \
    ROW(frame, submit_end_ns, integer) \
    ROW(frame, input_error_ns, integer) \
    ROW(frame, input_kind, string) \
    ROW(frame, latency_ns, integer) \
    ROW(frame, error_ns, integer) \
    ROW(frame, presentation_flags, integer) \
    ROW(frame, estimate, string) \
    ROW(frame, scanout, string) \
    ROW(frame, torn, boolean) \
    ROW(frame, held_ns, integer) \
    ROW(frame, late_held_ns, integer) \
    ROW(frame, wait_held_ns, integer) \
    ROW(frame, present_wait_ns, integer) \
    ROW(frame, present_wait_count, integer) \
    ROW(frame, gpu_busy_ns, integer) \
    ROW(frame, sync_ns, integer) \
    ROW(frame, compile_ns, integer) \
    ROW(frame, other_sync_ns, integer) \
    ROW(frame, other_compile_ns, integer) \
    ROW(frame, present_id, integer) \
    ROW(frame, gpu_untimed, integer) \
    ROW(frame, sync_count, integer) \
    ROW(frame, compile_count, integer) \
    ROW(frame, other_sync_count, integer) \
    ROW(frame, other_compile_count, integer) \
    ROW(frame, present_mode, string) \
    ROW(refresh, swapchain, integer) \
    ROW(refresh, duration_ns, integer) \
    ROW(refresh, mode, string) \
    ROW(pacing, swapchain, integer) \
    ROW(pacing, period_ns, integer) \
    ROW(pacing, method, string) \
    ROW(pacing, reason, string) \
    ROW(no_effect, swapchain, integer) \
    ROW(no_effect, setting, string) \
    ROW(no_effect, reason, string) \
    ROW(calibration, swapchain, integer) \
    ROW(calibration, clock, string) \
    ROW(calibration, clock_value, integer) \
    ROW(calibration, monotonic_ns, integer) \
    ROW(calibration, max_deviation_ns, integer) \
    ROW(mark, time_ns, integer) \
    ROW(mark, text, string) \
    ROW(setting, time_ns, integer) \
    ROW(setting, name, string) \
    ROW(setting, value, scalar) \
    ROW(system, time_ns, integer) \
    ROW(system, span_ns, integer) \
    ROW(system, presents, integer) \
    ROW(system, running_ns, integer) \
    ROW(system, major_faults, integer) \
    ROW(system, frozen_ns, integer) \
    ROW(system, over_quota_ns, integer) \
    ROW(system, cpu_pressure_ns, integer) \
    ROW(system, io_pressure_ns, integer) \
    ROW(system, memory_pressure_ns, integer) \
    ROW(system, present_begin_ns, integer) \
    ROW(system, frame_ns, integer) \
    ROW(system, usual_frame_ns, integer) \
    ROW(system, cpu_read_ns, integer) \
    ROW(system, gpu_read_ns, integer) \
    ROW(system, slow_read_ns, integer) \
    ROW(system, cpu_percent, number) \
    ROW(system, cpu_mhz, number) \
    ROW(system, cpu_celsius, number) \
    ROW(system, cpu_watts, number) \
    ROW(system, cpu_heat_limit, number) \
    ROW(system, ram_mib, number) \
    ROW(system, app_ram_mib, number) \
    ROW(system, gpu_percent, number) \
    ROW(system, app_gpu_percent, number) \
    ROW(system, gpu_mhz, number) \
    ROW(system, vram_mhz, number) \
    ROW(system, gpu_celsius, number) \
    ROW(system, gpu_watts, number) \
    ROW(system, gpu_heat_limit, number) \
    ROW(system, gpu_power_limit, number) \
    ROW(system, vram_mib, number) \
    ROW(system, app_vram_mib, number) \
    ROW(system, threads, array) \
    ROW(lost, swapchain, integer) \
    ROW(lost, count, integer) \
    ROW(lost, reason, string) \
    ROW(end, monotonic_ns, integer) \
    ROW(end, reason, string) \
    ROW(end, swapchains, integer) \
    ROW(end, frames, integer) \
    ROW(end, displayed, integer) \
    ROW(end, discarded, integer) \
    ROW(end, unknown, integer) \
    ROW(end, lost, integer)
// clang-format on

#define PS_FIELD_ENUMERATOR(line, key, type) ps_field_##line##_##key,
enum {
    PS_LOG_FIELDS(PS_FIELD_ENUMERATOR)
};

/* The key as a string constant: PS_KEY(frame, status) is "status". */
#define PS_KEY(line, key) (&#key[0 * ps_field_##line##_##key])

#endif
