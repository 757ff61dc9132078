layer_include = [project_include, include_directories('.')]

layer_sources = files(
  'base/folders.c', 'base/map.c', 'base/memory.c', 'base/names.c', 'base/sandbox.c', 'base/say.c',
  'base/service.c', 'base/thread.c',
  'clock/clock.c', 'clock/fit.c',
  'core/drain.c', 'core/hub.c', 'core/resolve.c', 'core/track.c', 'core/visibility.c',
  'system/amd_metrics.c', 'system/battery.c', 'system/cpu_sensors.c', 'system/drm_clients.c',
  'system/files.c', 'system/gpu_sensors.c', 'system/idle_ticks.c', 'system/idling.c', 'system/repose.c',
  'system/monitor.c', 'system/nvml.c',
  'system/close_ups.c', 'system/pulse.c', 'system/quota.c', 'system/sampler.c', 'system/sampling.c',
  'system/sensors.c', 'system/syscalls.c', 'system/tallies.c', 'system/tasks.c',
  'system/mappings.c', 'system/programs.c', 'system/trails.c', 'system/waits.c',
  'stacks/copies.c', 'stacks/eh_frame.c', 'stacks/episode.c', 'stacks/lookout.c', 'stacks/memory.c',
  'stacks/modules.c', 'stacks/pdata.c', 'stacks/perf.c', 'stacks/probes.c', 'stacks/profiler.c',
  'stacks/sightings.c', 'stacks/thinning.c', 'stacks/timer.c', 'stacks/unwind.c', 'stacks/x86.c',
  'log/analysis_frame.c', 'log/black_box.c', 'log/file.c', 'log/json_line.c', 'log/lines.c', 'log/log.c',
  'log/receipt.c', 'log/system.c', 'log/writer.c',
  'runtime/actions.c', 'runtime/captures.c', 'runtime/focus.c', 'runtime/narrator.c', 'runtime/past.c', 'runtime/process.c',
  'runtime/recorder.c', 'runtime/recording.c', 'runtime/runtime.c', 'runtime/silence.c', 'runtime/snapshots.c',
  'runtime/worker.c',
  'control/config_watch.c', 'control/endpoint.c', 'control/requests.c', 'control/server.c',
  'wayland/connection.c', 'wayland/output.c', 'wayland/vblanks.c',
  'x11/completion.c', 'x11/connection.c', 'x11/matcher.c', 'x11/receiver.c', 'x11/shown_window.c',
  'x11/survey.c', 'x11/window.c', 'x11/xwayland.c',
  'driver/calibrator.c', 'driver/chain.c', 'driver/device.c', 'driver/generation.c',
  'driver/neighbours.c', 'driver/quirks.c', 'driver/surface.c',
  'driver/swapchain.c', 'driver/words.c',
  'gpu/gpu.c', 'gpu/submit.c', 'gpu/timeline.c', 'gpu/timers.c',
  'stalls/catalogue.c', 'stalls/ledger.c', 'stalls/monitoring.c', 'stalls/pipelines.c',
  'stalls/shortlist.c', 'stalls/spirv.c',
  'sources/display_timing.c', 'sources/linger.c', 'sources/present_timing.c', 'sources/present_wait.c',
  'sources/select.c', 'sources/target_clock.c', 'sources/timing_app_queue.c', 'sources/timing_queue.c',
  'sources/timing_requests.c', 'sources/wayland.c', 'sources/x11.c', 'sources/x11_feed.c',
  'sources/x11_witness.c', 'sources/xwayland.c',
  'pacing/cap.c', 'pacing/deadlines.c', 'pacing/feedback.c', 'pacing/gate.c', 'pacing/grid.c',
  'pacing/limiter.c', 'pacing/low_latency.c', 'pacing/method.c', 'pacing/pacer.c', 'pacing/peaks.c',
  'pacing/planner.c', 'pacing/screen.c', 'pacing/screen_wait.c', 'pacing/workload.c',
  'input/gamepads.c', 'input/hearing.c', 'input/hotkeys.c', 'input/input.c', 'input/journal.c',
  'input/listener.c', 'input/marker_calls.c', 'input/markers.c', 'input/stamps.c', 'input/wayland.c',
  'input/x11.c', 'input/x11_keyboard.c',
  'image/blender.c', 'image/colour.c', 'image/copier.c', 'image/format.c', 'image/turn.c',
  'watch/detector.c', 'watch/signature.c', 'watch/watcher.c',
  'hud/canvas.c', 'hud/election.c', 'hud/history.c', 'hud/hud.c', 'hud/panel.c', 'hud/rows.c',
  'hud/view.c',
  'hooks/added_usage.c',
  'hooks/device.c', 'hooks/device_plan.c', 'hooks/entry.c', 'hooks/image.c', 'hooks/instance.c',
  'hooks/layer_settings.c', 'hooks/mode.c', 'hooks/present.c', 'hooks/present_chain.c', 'hooks/surface.c',
  'hooks/swapchain.c',
)

# These generate sources.
subdir('wayland')
subdir('driver')
subdir('image')
subdir('hud')

# The libraries themselves are the app's, found at run time.
xcb_headers = dependency('xcb').partial_dependency(compile_args: true)
input_headers = []
foreach name : ['inputproto', 'kbproto', 'xkbcommon-x11']
  input_headers += dependency(name).partial_dependency(compile_args: true)
endforeach

# See base/hot.h.
inlining = get_option('optimization') in ['2', '3'] ? ['-flto=auto', '-fno-plt'] : []

layer_dependencies = [common, vulkan_headers, input_headers, wayland_headers, xcb_headers, threads, libdl,
  libm, declare_dependency(compile_args: inlining, link_args: inlining)]

layer_library = shared_library('VkLayer_presentscope',
  layer_sources,
  include_directories: layer_include,
  dependencies: layer_dependencies,
  gnu_symbol_visibility: 'hidden',
  # The log outlives the instance, after which the loader would unload us.
  link_args: ['-Wl,-z,nodelete'],
  install: true,
)
