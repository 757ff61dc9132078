/*
 * The one table of the log's fields, in the order in which they are written. The layer's writer,
 * the command's reader and model, the schema and docs/formats.md all follow from it; after a
 * change, run tools/write_docs. A row is one of
 *
 *     KEPT(line, key, type, place, value, meaning)    the reader stores it at `place`
 *     OTHER(line, key, type, value, meaning)          the reader takes it by hand, or not at all
 *     VALUE(line, key, type, index, meaning)          both sides hold it at that index of a sample
 *
 * type     For the schema: one of the types of tools/write_docs, or a list of words from
 *          tests/docs/tables.c. It may follow `required` or `list_of`.
 * value    An expression over the arguments of the line's function in layer/log/lines.c. A text
 *          that is NULL or empty is left out; NONZERO and WHEN leave out other values.
 * meaning  Markdown, or "" to share that of the row before.
 */
#ifndef PRESENTSCOPE_LOG_FIELDS_H
#define PRESENTSCOPE_LOG_FIELDS_H

// clang-format off

/* The places are members of `struct log`. */
#define PS_HEADER_FIELDS(KEPT, OTHER) \
    OTHER(header, format, required format, PS_LOG_FORMAT, "1") \
    KEPT(header, app, text, app, header->system.app, \
         "The program's name (under Wine, the game's) and process id") \
    KEPT(header, pid, positive, pid, getpid(), "") \
    KEPT(header, run_id, text, run_id, header->names.run_id, \
         "Set by `presentscope run`, which finds its own logs by it") \
    KEPT(header, app_title, text, app_title, header->names.title, \
         "The names in `VkApplicationInfo`, if given") \
    KEPT(header, engine, text, engine, header->names.engine, "") \
    KEPT(header, version, text, version, PRESENTSCOPE_VERSION, "The layer's version") \
    OTHER(header, settings, object, &header->settings, \
          "The [settings](commands.md#settings) in force when the capture began, by their flags' " \
          "names with `_` for `-`: `{\"source\": \"auto\", \"gpu\": false, \"fps\": 59.94, …}`. " \
          "A number that is off is 0, and `fps` can be `\"auto\"`") \
    KEPT(header, monotonic_ns, instant, monotonic, monotonic_ns, "One instant on three clocks") \
    KEPT(header, boottime_ns, instant, boottime, boottime_ns, "") \
    OTHER(header, realtime_ns, instant, realtime_ns, "") \
    KEPT(header, os, text, os, header->system.os, \
         "The distribution, the kernel's version, the CPU's name and the size of the memory") \
    KEPT(header, kernel, text, kernel, header->system.kernel, "") \
    KEPT(header, cpu, text, cpu, header->system.cpu, "") \
    KEPT(header, ram_kib, positive, ram_kib, NONZERO(header->system.ram_kib), "")

/* The places are members of `struct swapchain`. */
#define PS_SWAPCHAIN_FIELDS(KEPT, OTHER) \
    OTHER(swapchain, swapchain, required positive, facts->number, "1, 2, … in order of creation") \
    KEPT(swapchain, source, source, source, facts->source, \
         "[The source of display times](compatibility.md#sources-of-display-times)") \
    KEPT(swapchain, reason, text, reason, facts->reason, "Why no better source is used") \
    OTHER(swapchain, stages, list_of stage, (struct stages){facts->stages}, \
          "The [stages](metrics.md#where-latency-ends) that the source reports") \
    OTHER(swapchain, display_stage, display_stage, \
          ps_stage_names[ps_display_stage(facts->stages)], \
          "Where `latency_ns` ends: the first available of `pixel_visible`, `pixel_out`, " \
          "`dequeued`, `wait_end`") \
    OTHER(swapchain, replaces, positive, NONZERO(replaces), \
          "The last logged swapchain of the same window, whether or not the app named it as " \
          "`oldSwapchain`") \
    KEPT(swapchain, create_begin_ns, instant, create_begin, facts->create_begin_ns, \
         "The call that created it") \
    KEPT(swapchain, create_end_ns, instant, create_end, facts->create_end_ns, "") \
    KEPT(swapchain, gpu, text, gpu, facts->gpu, "The names of the GPU and its driver") \
    KEPT(swapchain, driver, text, driver, facts->driver, "") \
    KEPT(swapchain, window_system, window_system, window_system, facts->window_system, \
         "The kind of its surface") \
    KEPT(swapchain, width, natural, width, facts->width, "The size and the number of its images") \
    KEPT(swapchain, height, natural, height, facts->height, "") \
    KEPT(swapchain, image_count, positive, image_count, NONZERO(facts->image_count), "") \
    OTHER(swapchain, present_mode, present_mode, ps_present_mode_names[facts->present_mode], \
          "The mode that it was created with, or `unknown` where another layer decides it") \
    KEPT(swapchain, app_present_mode, present_mode, app_present_mode, \
         WHEN(facts->app_present_mode != facts->present_mode, \
              ps_present_mode_names[facts->app_present_mode]), \
         "What the app asked for, when `PRESENTSCOPE_PRESENT_MODE` changed it") \
    KEPT(swapchain, layers_above, text, layers_above, facts->layers.above, \
         "The [other layers](compatibility.md#other-layers), by the names of their libraries, " \
         "with commas, the one nearest the app first") \
    KEPT(swapchain, layers_beneath, text, layers_beneath, facts->layers.beneath, "") \
    OTHER(swapchain, generates_unseen, only_true, NONZERO(facts->generates_unseen), \
          "`true` if a layer beneath generates frames, which have no lines") \
    KEPT(swapchain, gpu_reason, text, gpu_reason, facts->gpu_reason, \
         "Why there are no GPU times although they were asked for")

/*
 * A frame has three kinds of KEPT row, whose places make up `enum field`: the stages in the order
 * of `enum ps_stage`, other instants, and durations and counts. `f` is the resolved frame.
 */
#define PS_FRAME_FIELDS(STAGE, INSTANT, AMOUNT, OTHER) \
    OTHER(frame, swapchain, required positive, facts->number, \
          "`frame` counts that swapchain's presents from 0, those before a delayed capture " \
          "included") \
    AMOUNT(frame, frame, required natural, FRAME_NUMBER, f->frame.number, "") \
    OTHER(frame, status, required status, ps_status_names[f->outcome.status], \
          "`displayed`, `discarded` (known never to be shown) or `unknown`") \
    OTHER(frame, reason, text, f->outcome.reason, \
          "Why the status is `unknown`, or why a time is absent") \
    OTHER(frame, generated, only_true, NONZERO(f->frame.is_generated), \
          "`true` for a [generated frame](compatibility.md#other-layers), which the game " \
          "did not render") \
    INSTANT(frame, acquire_begin_ns, instant, ACQUIRE_BEGIN, NONZERO(f->frame.acquire.begin_ns), \
            "The acquire call that returned this image") \
    INSTANT(frame, acquire_end_ns, instant, ACQUIRE_END, NONZERO(f->frame.acquire.end_ns), "") \
    OTHER(frame, present_begin_ns, required instant, f->frame.present.begin_ns, \
          "The present call, without any time that the layer held the app") \
    INSTANT(frame, present_end_ns, required instant, PRESENT_END, f->frame.present.end_ns, "") \
    STAGE(frame, queue_end_ns, instant, QUEUE_END, \
          NONZERO(f->outcome.stage_ns[PS_STAGE_QUEUE_END]), \
          "The present's queue operations ended: the image was ready") \
    STAGE(frame, dequeued_ns, instant, DEQUEUED, NONZERO(f->outcome.stage_ns[PS_STAGE_DEQUEUED]), \
          "The request left the swapchain's queue. It is all that Xwayland gives, and it " \
          "precedes display") \
    STAGE(frame, pixel_out_ns, instant, PIXEL_OUT, \
          NONZERO(f->outcome.stage_ns[PS_STAGE_PIXEL_OUT]), \
          "The first pixel left for the display. The `wayland`, `x11` and `display_timing` " \
          "sources fill this too") \
    STAGE(frame, pixel_visible_ns, instant, PIXEL_VISIBLE, \
          NONZERO(f->outcome.stage_ns[PS_STAGE_PIXEL_VISIBLE]), "The first pixel was visible") \
    STAGE(frame, wait_end_ns, instant, WAIT_END, NONZERO(f->outcome.stage_ns[PS_STAGE_WAIT_END]), \
          "A present wait returned. It is an estimate and proves no display, so such frames are " \
          "`unknown`") \
    OTHER(frame, latency_ns, integer, WHEN(f->shown_ns, f->shown_ns - f->frame.present.begin_ns), \
          "The swapchain's `display_stage` minus `present_begin_ns`") \
    AMOUNT(frame, error_ns, natural, CLOCK_ERROR, \
           WHEN(has_converted_time(f), ps_max(f->outcome.error_ns, f->gpu.error_ns)), \
           "Bound on the clock conversion's error, over this frame's times. 0 when none needed " \
           "converting") \
    OTHER(frame, presentation_flags, natural, \
          WHEN(f->outcome.has_presentation_flags, f->outcome.presentation_flags), \
          "From `wp_presentation`: 1 vsync, 2 hardware clock, 4 hardware completion, 8 zero copy") \
    OTHER(frame, estimate, estimate, ps_estimate_names[f->outcome.estimate], \
          "Present when the time of the display stage is " \
          "[only an estimate](metrics.md#estimates), and says why") \
    OTHER(frame, scanout, scanout, ps_scanout_names[f->outcome.scanout], \
          "How the image reached the screen, if the source knows: `direct` (the display read " \
          "the app's own image), `composited`, or `copied` (by an X server without a compositor)") \
    OTHER(frame, torn, boolean, \
          WHEN(f->outcome.tearing != PS_TEARING_UNKNOWN, (bool)(f->outcome.tearing == PS_TORN)), \
          "Whether it was shown without waiting for a vblank, if the source knows") \
    INSTANT(frame, gpu_begin_ns, instant, GPU_BEGIN, \
            WHEN(f->gpu.span.end_ns, f->gpu.span.begin_ns), \
            "With `PRESENTSCOPE_GPU=1`: the start of this frame's first batch and the end of " \
            "its last") \
    INSTANT(frame, gpu_end_ns, instant, GPU_END, NONZERO(f->gpu.span.end_ns), "") \
    AMOUNT(frame, gpu_busy_ns, natural, GPU_BUSY, WHEN(f->gpu.span.end_ns, f->gpu.busy_ns), \
           "The time in which any queue ran one of its batches") \
    AMOUNT(frame, gpu_untimed, positive, GPU_UNTIMED, NONZERO(f->frame.gpu.untimed), \
           "Batches that could not be timed, if any") \
    OTHER(frame, gpu_reason, text, f->gpu.reason, "Why this frame has no GPU times") \
    INSTANT(frame, input_ns, instant, INPUT, NONZERO(f->input.time_ns), \
            "With `PRESENTSCOPE_INPUT=1`: the earliest [event](latency.md#measure-input-lag) " \
            "that this frame was the first able to use, and whether it was a `key`, a `button`, " \
            "`motion` or a `gamepad`. The log never says which key or button it was, or where " \
            "the pointer was") \
    OTHER(frame, input_kind, input_kind, \
          WHEN(f->input.time_ns, ps_input_kind_names[f->input.kind]), "") \
    INSTANT(frame, last_input_ns, instant, LAST_INPUT, WHEN(f->input.time_ns, f->input.last_ns), \
            "The latest such event") \
    AMOUNT(frame, input_error_ns, natural, INPUT_ERROR, WHEN(f->input.time_ns, f->input.error_ns), \
           "Bound on the error of the input's times") \
    INSTANT(frame, press_ns, instant, PRESS, NONZERO(f->input.press_ns), \
            "The earliest key or button that went down; with `PRESENTSCOPE_STIMULUS=flick`, the " \
            "start of a flick") \
    INSTANT(frame, click_ns, instant, CLICK, NONZERO(f->input.click_ns), \
            "The latest mouse button that went down") \
    OTHER(frame, focus_lost, boolean, WHEN(f->input.is_focus_lost, (bool)true), \
          "`true` if the window had lost the focus. That is known only with " \
          "`PRESENTSCOPE_INPUT=1` or the hotkeys") \
    INSTANT(frame, response_to_ns, instant, RESPONSE_TO, NONZERO(f->input.response_to_ns), \
            "With `PRESENTSCOPE_WATCH`: this is the first frame whose pixels answered the press " \
            "at that time") \
    INSTANT(frame, input_sample_ns, instant, INPUT_SAMPLE, \
            NONZERO(f->frame.marker_ns[PS_MARKER_INPUT_SAMPLE]), \
            "From the app's [latency markers](latency.md#latency-markers), if it gives any: it " \
            "was about to read input for this frame") \
    INSTANT(frame, simulation_begin_ns, instant, SIMULATION_BEGIN, \
            NONZERO(f->frame.marker_ns[PS_MARKER_SIMULATION_BEGIN]), \
            "From its markers: it simulated this frame") \
    INSTANT(frame, simulation_end_ns, instant, SIMULATION_END, \
            NONZERO(f->frame.marker_ns[PS_MARKER_SIMULATION_END]), "") \
    INSTANT(frame, submit_begin_ns, instant, SUBMIT_BEGIN, \
            NONZERO(f->frame.marker_ns[PS_MARKER_SUBMIT_BEGIN]), \
            "From its markers: it recorded and submitted this frame's commands") \
    INSTANT(frame, submit_end_ns, instant, SUBMIT_END, \
            NONZERO(f->frame.marker_ns[PS_MARKER_SUBMIT_END]), "") \
    OTHER(frame, present_id, positive, NONZERO(f->frame.app_id), \
          "The app's own present id (`VK_KHR_present_id` or `VK_KHR_present_id2`), if it gave " \
          "one") \
    OTHER(frame, present_mode, present_mode, \
          WHEN(f->frame.mode != facts->present_mode, ps_present_mode_names[f->frame.mode]), \
          "The mode of this present, when it is not the swapchain's") \
    OTHER(frame, result, text, f->frame.result, \
          "The present's `VkResult` by name, unless `VK_SUCCESS`") \
    INSTANT(frame, target_ns, instant, TARGET, NONZERO(f->due_ns), \
            "When the frame was meant to be shown, if the layer paced it. With the `sleep` " \
            "method it is the end of the frame's slot: the app is held until then. With " \
            "`late_sleep` it is when the present was due") \
    AMOUNT(frame, held_ns, natural, HELD, NONZERO(f->frame.held_ns), \
           "How long the layer held the presenting thread between the previous present's end " \
           "and this one's begin") \
    AMOUNT(frame, late_held_ns, natural, LATE_HELD, NONZERO(f->frame.late_held_ns), \
           "The part of `held_ns` that came just before this present, when the app had finished " \
           "the frame") \
    AMOUNT(frame, wait_held_ns, natural, WAIT_HELD, NONZERO(f->frame.wait_held_ns), \
           "How long the layer held the app's own waits in that span: its present waits, or the " \
           "semaphore waits of DXVK and vkd3d-proton") \
    OTHER(frame, start_rule, start_rule, ps_start_rule_name(f->frame.start_rule), \
          "What `PRESENTSCOPE_LOW_LATENCY` timed this frame's start for: a `refresh`, the " \
          "`range` of a variable one, or the `gpu`. Absent if it left the frame alone") \
    INSTANT(frame, aim_ns, instant, AIM, NONZERO(f->frame.aim_ns), \
            "The refresh that it started this frame for") \
    AMOUNT(frame, unheld_ns, natural, UNHELD, NONZERO(f->frame.unheld_ns), \
           "The mean `latency_ns` of eight such frames that it had left alone. For the `gpu`, " \
           "that is scaled by how the frames' length has changed since") \
    AMOUNT(frame, sync_ns, natural, SYNC, STALL_TIME(f->stalls.own[PS_STALL_SYNC]), \
           "With `PRESENTSCOPE_STALLS=1`: the total time and the number of the presenting " \
           "thread's fence, semaphore and idle waits that ended between the previous present " \
           "and this one. Both are absent when there was none") \
    OTHER(frame, sync_count, positive, NONZERO(f->stalls.own[PS_STALL_SYNC].count), "") \
    AMOUNT(frame, compile_ns, natural, COMPILE, STALL_TIME(f->stalls.own[PS_STALL_COMPILE]), \
           "The same for its pipeline and shader creation") \
    AMOUNT(frame, compile_count, positive, COMPILE_COUNT, \
           NONZERO(f->stalls.own[PS_STALL_COMPILE].count), "") \
    AMOUNT(frame, present_wait_ns, natural, PRESENT_WAIT, \
           STALL_TIME(f->stalls.own[PS_STALL_PRESENT_WAIT]), \
           "The same, with any settings, for its own calls of `vkWaitForPresentKHR` and " \
           "`vkWaitForPresent2KHR`, without the time that the layer held them") \
    OTHER(frame, present_wait_count, positive, \
          NONZERO(f->stalls.own[PS_STALL_PRESENT_WAIT].count), "") \
    AMOUNT(frame, other_sync_ns, natural, OTHER_SYNC, STALL_TIME(f->stalls.other[PS_STALL_SYNC]), \
           "As `sync_ns` to `compile_count`, summed over the device's other threads") \
    OTHER(frame, other_sync_count, positive, NONZERO(f->stalls.other[PS_STALL_SYNC].count), "") \
    AMOUNT(frame, other_compile_ns, natural, OTHER_COMPILE, \
           STALL_TIME(f->stalls.other[PS_STALL_COMPILE]), "") \
    OTHER(frame, other_compile_count, positive, \
          NONZERO(f->stalls.other[PS_STALL_COMPILE].count), "")

/* The indexes make up `enum ps_value`. The sensors come last. */
#define PS_SYSTEM_FIELDS(VALUE, OTHER) \
    OTHER(system, time_ns, required instant, (int64_t)sample->time, \
          "The sample covers `span_ns`, up to `time_ns`") \
    VALUE(system, span_ns, required natural, PS_SPAN, "") \
    VALUE(system, presents, natural, PS_PRESENTS, "Only in a tally: the process's presents") \
    VALUE(system, running_ns, natural, PS_PROCESS_RUNNING, \
          "In a tally: the process's CPU time, and its page faults that read storage") \
    VALUE(system, major_faults, natural, PS_FAULTS, "") \
    VALUE(system, frozen_ns, natural, PS_FROZEN, \
          "In a tally or close-up: the process stood still for at least this long") \
    VALUE(system, over_quota_ns, natural, PS_OVER_QUOTA, \
          "In a tally or close-up: its cgroup was throttled, summed over the CPUs. Absent " \
          "without a CPU quota") \
    VALUE(system, cpu_pressure_ns, natural, PS_CPU_PRESSURE, \
          "In a tally: the time in which some task of the whole machine waited for that resource") \
    VALUE(system, io_pressure_ns, natural, PS_IO_PRESSURE, "") \
    VALUE(system, memory_pressure_ns, natural, PS_MEMORY_PRESSURE, "") \
    VALUE(system, present_begin_ns, instant, PS_PRESENTED, \
          "Only in a close-up: the present that ended the slow frame, the time since the one " \
          "before, and the median of recent frames") \
    VALUE(system, frame_ns, natural, PS_FRAME, "") \
    VALUE(system, usual_frame_ns, natural, PS_USUAL_FRAME, "") \
    VALUE(system, cpu_read_ns, natural, PS_CPU_READ, \
          "In a reading: how long each group of sensors took to read. They follow in that " \
          "order, and end at `time_ns`") \
    VALUE(system, gpu_read_ns, natural, PS_GPU_READ, "") \
    VALUE(system, slow_read_ns, natural, PS_SLOW_READ, "") \
    VALUE(system, cpu_percent, reading, PS_CPU_PERCENT, \
          "In a reading: the load of all cores, the clock of the fastest busy core, and the " \
          "package's temperature and power") \
    VALUE(system, cpu_mhz, reading, PS_CPU_MHZ, "") \
    VALUE(system, cpu_celsius, reading, PS_CPU_CELSIUS, "") \
    VALUE(system, cpu_watts, reading, PS_CPU_WATTS, "") \
    VALUE(system, cpu_heat_limit, reading, PS_CPU_HEAT_LIMIT, \
          "In a reading: 1 if heat was holding the CPU's clock down, else 0") \
    VALUE(system, ram_mib, reading, PS_RAM_MIB, \
          "In a reading: memory in use, in all and by the app") \
    VALUE(system, app_ram_mib, reading, PS_APP_RAM_MIB, "") \
    VALUE(system, gpu_percent, reading, PS_GPU_PERCENT, \
          "In a reading: the rendering GPU's load, the app's part of it, its two clocks, its " \
          "temperature and its power") \
    VALUE(system, app_gpu_percent, reading, PS_APP_GPU_PERCENT, "") \
    VALUE(system, gpu_mhz, reading, PS_GPU_MHZ, "") \
    VALUE(system, vram_mhz, reading, PS_VRAM_MHZ, "") \
    VALUE(system, gpu_celsius, reading, PS_GPU_CELSIUS, "") \
    VALUE(system, gpu_watts, reading, PS_GPU_WATTS, "") \
    VALUE(system, gpu_heat_limit, reading, PS_GPU_HEAT_LIMIT, \
          "In a reading: 1 if that limit was holding the GPU's clock down, else 0") \
    VALUE(system, gpu_power_limit, reading, PS_GPU_POWER_LIMIT, "") \
    VALUE(system, vram_mib, reading, PS_VRAM_MIB, \
          "In a reading: video memory in use, in all and by the app") \
    VALUE(system, app_vram_mib, reading, PS_APP_VRAM_MIB, "") \
    VALUE(system, socket_watts, reading, PS_SOCKET_WATTS, \
          "In a reading, with an integrated GPU: the power of the whole chip. If `gpu_watts` is " \
          "there too, it and `cpu_watts` are parts of this") \
    VALUE(system, battery_watts, reading, PS_BATTERY_WATTS, \
          "In a reading, while the battery discharges: the power that the whole machine draws, " \
          "and the time left at the last minute's draw") \
    VALUE(system, battery_minutes, reading, PS_BATTERY_MINUTES, "") \
    VALUE(system, battery_percent, reading, PS_BATTERY_PERCENT, \
          "In a reading: the battery's charge") \
    OTHER(system, threads, list_of thread, WHEN(sample->thread_count, sample), \
          "In a tally or close-up: the presenting thread, the main thread and the busiest " \
          "others, each with the fields below")

/* An item of `threads`, and no line. The indexes make up `enum ps_thread_value`. */
#define PS_THREAD_FIELDS(VALUE, OTHER) \
    OTHER(thread, name, text, thread->name, "Its name, if it has not ended") \
    OTHER(thread, presents, only_true, NONZERO(thread->presents), \
          "`true` if it is the one thread that presents") \
    VALUE(thread, tid, required natural, PS_THREAD_ID, "Its id") \
    VALUE(thread, running_ns, natural, PS_THREAD_RUNNING, \
          "How long it ran, and how long it waited for a free CPU") \
    VALUE(thread, runnable_ns, natural, PS_THREAD_RUNNABLE, "") \
    VALUE(thread, storage_ns, natural, PS_THREAD_STORAGE, \
          "How long it waited for storage, and its page faults that read storage. They are " \
          "absent when none was seen") \
    VALUE(thread, major_faults, natural, PS_THREAD_FAULTS, "") \
    VALUE(thread, asleep_ns, natural, PS_THREAD_ASLEEP, \
          "In a close-up: it slept on a timer, a lock or another thread") \
    VALUE(thread, storage_bytes, natural, PS_THREAD_BYTES, \
          "In a close-up, while the frame was overdue: the storage that it used, how long it " \
          "ran in the kernel, and its page faults that read no storage") \
    VALUE(thread, kernel_ns, natural, PS_THREAD_KERNEL, "") \
    VALUE(thread, minor_faults, natural, PS_THREAD_MINOR_FAULTS, "") \
    OTHER(thread, states, text, thread->states, \
          "In a close-up: a letter for each 32nd of the span. `R` is running, `Q` waiting for a " \
          "CPU, `W` asleep on `waited_on`, `S` asleep on something else, `X` ended, `.` not seen") \
    OTHER(thread, waited_on, wait_kind, ps_wait_kind_names[thread->waited_on], \
          "In a close-up: what it slept on for longest") \
    OTHER(thread, access, access, ps_access_names[thread->access], "What it did with that") \
    OTHER(thread, wait_name, text, thread->wait_name, \
          "A file's name without its folder, a port, or the thread or program at the other end") \
    VALUE(thread, waited_for, natural, PS_THREAD_WAITED_FOR, \
          "The id of the thread that it joined, or that held the lock") \
    OTHER(thread, usual_wait, only_true, NONZERO(thread->is_usual_wait), \
          "`true` if it also sleeps there while frames are on time") \
    OTHER(thread, preempted_by, text, thread->preempted_by, \
          "In a close-up: the program that had its CPU") \
    VALUE(thread, usual_ns, natural, PS_THREAD_USUAL, \
          "In a close-up: its running time in a usual frame, if it works on every frame") \
    VALUE(thread, compile_ns, natural, PS_THREAD_COMPILE, \
          "In a close-up, with `PRESENTSCOPE_STALLS=1`: its pipeline and shader creation, and " \
          "when the last such call ended") \
    VALUE(thread, compile_end_ns, natural, PS_THREAD_COMPILE_END, "")

#define PS_STACKS_FIELDS(OTHER) \
    OTHER(stacks, time_ns, required instant, stacks->note.time_ns, \
          "The present that ended a slow frame, or how far a long one has come; the time since " \
          "the present before; and the median of recent frames") \
    OTHER(stacks, frame_ns, positive, NONZERO(stacks->frame_ns), "") \
    OTHER(stacks, usual_frame_ns, positive, NONZERO(stacks->usual_frame_ns), "") \
    OTHER(stacks, from_ns, instant, NONZERO(stacks->from_ns), \
          "Where `slices` begin, and how much time of ordinary frames `usual` covers") \
    OTHER(stacks, usual_span_ns, positive, NONZERO(stacks->usual_span_ns), "") \
    OTHER(stacks, period_ns, positive, NONZERO(stacks->period_ns), \
          "A running thread's CPU time between samples, and how they were taken: `perf`, " \
          "`perf_user` (without system calls) or `timer`") \
    OTHER(stacks, method, text, stacks->method, "") \
    OTHER(stacks, reason, text, stacks->reason, "Why stacks, or those of running threads, are missing") \
    OTHER(stacks, modules, list_of module, WHEN(stacks->frame_ns, stacks), \
          "The programs and libraries, numbered from 0") \
    OTHER(stacks, calls, rows, WHEN(stacks->frame_ns, ps_call_rows(stacks)), \
          "`[caller, module, function, offset]`, numbered from 0. `caller` is -1 where the " \
          "thread began and -2 where the stack was cut. The addresses are the file's, or 0") \
    OTHER(stacks, slices, rows, WHEN(stacks->frame_ns, ps_slice_rows(stacks)), \
          "`[tid, begin, duration, innermost call, 1 if asleep]`, in µs from `from_ns`") \
    OTHER(stacks, usual, rows, WHEN(stacks->frame_ns, ps_usual_rows(stacks)), \
          "`[tid, µs of running, innermost call]`")

#define PS_MODULE_FIELDS(OTHER) \
    OTHER(module, path, required text, path, \
          "With `~` for the home directory; `[anonymous]` for code outside any file") \
    OTHER(module, build_id, text, build_id, \
          "In hexadecimal. A PE file's is its `TimeDateStamp` and `SizeOfImage`")

#define PS_REFRESH_FIELDS(OTHER) \
    OTHER(refresh, swapchain, required positive, swapchain, \
          "The refresh period of that swapchain's display (the shortest, when variable), and " \
          "its mode. Written when they change; they hold for the frames that follow") \
    OTHER(refresh, duration_ns, positive, NONZERO(refresh->duration_ns), "") \
    OTHER(refresh, mode, required refresh_mode, ps_refresh_mode_names[refresh->mode], "")

#define PS_PACING_FIELDS(OTHER) \
    OTHER(pacing, swapchain, required positive, swapchain, \
          "How that swapchain is capped, why so, and to what period. Written when they change. " \
          "The method is `app` when the app's own targets rule, and `off` once a cap has been " \
          "lifted") \
    OTHER(pacing, method, required pacing_method, ps_pacing_method_name(pacing->method), "") \
    OTHER(pacing, reason, text, pacing->reason, "") \
    OTHER(pacing, period_ns, positive, NONZERO(pacing->period_ns), "")

#define PS_NO_EFFECT_FIELDS(OTHER) \
    OTHER(no_effect, swapchain, required positive, swapchain, \
          "Why that setting does nothing there. A later line without a reason says that it " \
          "acts again, or was turned off") \
    OTHER(no_effect, setting, required text, ps_setting_table[setting].key, "") \
    OTHER(no_effect, reason, text, reason, "")

#define PS_CALIBRATION_FIELDS(OTHER) \
    OTHER(calibration, swapchain, positive, swapchain, \
          "A clock's name, and one instant both in that clock's units and in ours. These lines " \
          "are a sample of the calibrations made, at most four a second") \
    OTHER(calibration, clock, required text, calibration->clock, "") \
    OTHER(calibration, clock_value, required natural, calibration->sample.ticks, "") \
    OTHER(calibration, monotonic_ns, required instant, calibration->sample.monotonic_ns, "") \
    OTHER(calibration, max_deviation_ns, required natural, calibration->sample.deviation_ns, "")

#define PS_MARK_FIELDS(OTHER) \
    OTHER(mark, time_ns, required instant, mark->note.time_ns, \
          "From `presentscope ctl mark`, a hotkey or the app. It may stand before frames that " \
          "are older") \
    OTHER(mark, text, required text, mark->text, "")

#define PS_SETTING_FIELDS(OTHER) \
    OTHER(setting, time_ns, required instant, change->note.time_ns, \
          "A setting changed while the app ran. The name and value are written as in the " \
          "header's `settings`") \
    OTHER(setting, name, required text, ps_setting_table[change->id].key, "") \
    OTHER(setting, value, required scalar, change, "")

#define PS_LOST_FIELDS(OTHER) \
    OTHER(lost, swapchain, required positive, swapchain, "Presents that have no `frame` line") \
    OTHER(lost, count, required positive, count, "") \
    OTHER(lost, reason, text, reason, "")

#define PS_ALIVE_FIELDS(OTHER) \
    OTHER(alive, time_ns, required instant, sign->note.time_ns, \
          "A sign of life: the app had a swapchain then, and none of its presents had returned " \
          "for `silent_ns`, nor had it been idle. The first comes after half a second. " \
          "Later ones come every 250 ms, or every 3% of the silence if that is longer") \
    OTHER(alive, silent_ns, required positive, sign->silent_ns, "")

#define PS_COMPILE_FIELDS(OTHER) \
    OTHER(compile, time_ns, required instant, (int64_t)compile->end, \
          "With `PRESENTSCOPE_STALLS=1`: a call that created a pipeline or shader took " \
          "`span_ns`, up to `time_ns`. Only the longest that may have delayed a frame are logged") \
    OTHER(compile, span_ns, required natural, (int64_t)(compile->end - compile->begin), "") \
    OTHER(compile, tid, required positive, compile->tid, "Its thread, and whether that presents") \
    OTHER(compile, presents, only_true, NONZERO(compile->presents), "") \
    OTHER(compile, batch, positive, WHEN(compile->batch > 1, compile->batch), \
          "How many the call created, if several") \
    OTHER(compile, name, text, compile->name.text, \
          "The pipeline's debug name, and its shaders' names or hashes") \
    OTHER(compile, shaders, list_of text, WHEN(compile->shader_count, compile), "")

#define PS_IDLE_FIELDS(OTHER) \
    OTHER(idle, time_ns, required instant, (int64_t)idle->end, \
          "With `PRESENTSCOPE_SYSTEM=1`: the app was idle for `span_ns`, up to `time_ns`. It " \
          "overrules what earlier `idle` lines say of the time since then, and is a sign of life") \
    OTHER(idle, span_ns, required natural, (int64_t)(idle->end - idle->begin), "") \
    OTHER(idle, hidden, only_true, NONZERO(idle->is_hidden), \
          "`true` if its window was hidden; else it slept waiting for events") \
    OTHER(idle, ongoing, only_true, NONZERO(idle->is_ongoing), "`true` if it was still idle then")

#define PS_OUTCOME_FIELDS(OTHER) \
    OTHER(outcome, ended, required ending, run_end_names[outcome->ended], \
          "[How the app ended](formats.md#how-a-run-ended), which overrules the `end` line. A " \
          "later `swapchain` line revokes it") \
    OTHER(outcome, reason, text, outcome->reason, "")

#define PS_END_FIELDS(OTHER) \
    OTHER(end, monotonic_ns, instant, end->time_ns, \
          "When the capture ended, [how](formats.md#how-a-run-ended) and why. This is the last " \
          "line. Without it the log is incomplete, and readers use what is there") \
    OTHER(end, ended, ending, run_end_names[end->ended], "") \
    OTHER(end, reason, text, end->reason, "") \
    OTHER(end, swapchains, natural, totals->swapchains, "The log's totals") \
    OTHER(end, frames, natural, \
          totals->frames[PS_DISPLAYED] + totals->frames[PS_DISCARDED] + \
              totals->frames[PS_UNKNOWN], "") \
    OTHER(end, unknown, natural, totals->frames[PS_UNKNOWN], "") \
    OTHER(end, displayed, natural, totals->frames[PS_DISPLAYED], "") \
    OTHER(end, discarded, natural, totals->frames[PS_DISCARDED], "") \
    OTHER(end, lost, natural, totals->lost, "")

#define PS_LOG_FIELDS(KEPT, VALUE, OTHER) \
    PS_HEADER_FIELDS(KEPT, OTHER) \
    PS_SWAPCHAIN_FIELDS(KEPT, OTHER) \
    PS_FRAME_FIELDS(KEPT, KEPT, KEPT, OTHER) \
    PS_SYSTEM_FIELDS(VALUE, OTHER) \
    PS_THREAD_FIELDS(VALUE, OTHER) \
    PS_STACKS_FIELDS(OTHER) \
    PS_MODULE_FIELDS(OTHER) \
    PS_REFRESH_FIELDS(OTHER) \
    PS_PACING_FIELDS(OTHER) \
    PS_NO_EFFECT_FIELDS(OTHER) \
    PS_CALIBRATION_FIELDS(OTHER) \
    PS_MARK_FIELDS(OTHER) \
    PS_SETTING_FIELDS(OTHER) \
    PS_LOST_FIELDS(OTHER) \
    PS_ALIVE_FIELDS(OTHER) \
    PS_COMPILE_FIELDS(OTHER) \
    PS_IDLE_FIELDS(OTHER) \
    PS_OUTCOME_FIELDS(OTHER) \
    PS_END_FIELDS(OTHER)
// clang-format on

/* What to make of a row: nothing, an enumerator for its place, or its key in an array by place. */
#define PS_FIELD_SKIP(...)
#define PS_FIELD_PLACE(line, key, type, place, ...) place,
#define PS_FIELD_KEY_AT_PLACE(line, key, type, place, ...) [place] = #key,

#define PS_FIELD_ENUMERATOR(line, key, ...) ps_field_##line##_##key,
enum {
    PS_LOG_FIELDS(PS_FIELD_ENUMERATOR, PS_FIELD_ENUMERATOR, PS_FIELD_ENUMERATOR)
};

/* The key as a string constant: PS_KEY(frame, status) is "status". It must be in the table. */
#define PS_KEY(line, key) (&#key[0 * ps_field_##line##_##key])

#endif
