layer_include = [project_include, include_directories('.')]

struct_sizes = custom_target(
  input: ['struct_sizes.py', vulkan_registry],
  output: 'struct_sizes.inc',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

# The library itself is the app's, found at run time.
wayland_headers = dependency('wayland-client').partial_dependency(compile_args: true)

# See base/hot.h.
inlining = get_option('optimization') in ['2', '3'] ? ['-flto=auto', '-fno-plt'] : []

layer_dependencies = [common, vulkan_headers, wayland_headers, cjson, threads, libdl, libm,
  declare_dependency(compile_args: inlining, link_args: inlining)]

layer_library = shared_library('VkLayer_presentscope',
  struct_sizes,
  'base/config.c',
  'base/map.c',
  'base/memory.c',
  'base/thread.c',
  'chain.c',
  'clock/clock.c',
  'clock/fit.c',
  'clock/sample.c',
  'device.c',
  'device_plan.c',
  'entry.c',
  'gpu/gpu.c',
  'gpu/submit.c',
  'gpu/timeline.c',
  'gpu/timers.c',
  'instance.c',
  'log/file.c',
  'log/json_line.c',
  'log/lines.c',
  'log/names.c',
  'log/system.c',
  'pacing/grid.c',
  'pacing/limiter.c',
  'pacing/method.c',
  'pacing/mode.c',
  'pacing/pacer.c',
  'present.c',
  'present_chain.c',
  'record/capture.c',
  'record/recorder.c',
  'record/resolve.c',
  'record/track.c',
  'record/worker.c',
  'sources/display_timing.c',
  'sources/present_timing.c',
  'sources/present_wait.c',
  'sources/select.c',
  'sources/timing_app_queue.c',
  'sources/timing_queue.c',
  'sources/timing_requests.c',
  'sources/wayland.c',
  'stalls.c',
  'surface.c',
  'swapchain.c',
  include_directories: layer_include,
  dependencies: layer_dependencies,
  gnu_symbol_visibility: 'hidden',
  # The log outlives the instance, after which the loader would unload us.
  link_args: ['-Wl,-z,nodelete'],
  install: true,
)
