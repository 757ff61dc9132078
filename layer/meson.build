layer_include = [project_include, include_directories('.')]

struct_sizes = custom_target(
  input: ['driver/struct_sizes.py', vulkan_registry],
  output: 'struct_sizes.inc',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

# The library itself is the app's, found at run time.
wayland_headers = dependency('wayland-client').partial_dependency(compile_args: true)

wayland_scanner = dependency('wayland-scanner', native: true)
scan = find_program(wayland_scanner.get_variable('wayland_scanner'))
protocols = dependency('wayland-protocols', native: true).get_variable('pkgdatadir')
wayland_tables = []
foreach name, protocol : {
  'wayland-core': wayland_scanner.get_variable('pkgdatadir') / 'wayland.xml',
  'presentation-time': protocols / 'stable/presentation-time/presentation-time.xml',
}
  foreach kind, ending : {'private-code': '.c', 'client-header': '-client.h'}
    wayland_tables += custom_target(input: protocol, output: name + ending,
      command: [scan, kind, '@INPUT@', '@OUTPUT@'])
  endforeach
endforeach

# See base/hot.h.
inlining = get_option('optimization') in ['2', '3'] ? ['-flto=auto', '-fno-plt'] : []

layer_dependencies = [common, vulkan_headers, wayland_headers, cjson, threads, libdl, libm,
  declare_dependency(compile_args: inlining, link_args: inlining)]

layer_library = shared_library('VkLayer_presentscope',
  struct_sizes,
  wayland_tables,
  'base/map.c',
  'base/memory.c',
  'base/names.c',
  'base/say.c',
  'base/thread.c',
  'clock/clock.c',
  'clock/fit.c',
  'core/drain.c',
  'core/hub.c',
  'core/resolve.c',
  'core/track.c',
  'driver/calibrator.c',
  'driver/chain.c',
  'driver/quirks.c',
  'driver/records.c',
  'driver/surface.c',
  'driver/swapchain.c',
  'driver/words.c',
  'gpu/gpu.c',
  'gpu/submit.c',
  'gpu/timeline.c',
  'gpu/timers.c',
  'hooks/device.c',
  'hooks/device_plan.c',
  'hooks/entry.c',
  'hooks/instance.c',
  'hooks/mode.c',
  'hooks/present.c',
  'hooks/present_chain.c',
  'hooks/surface.c',
  'hooks/swapchain.c',
  'hooks/waits.c',
  'log/file.c',
  'log/json_line.c',
  'log/lines.c',
  'log/log.c',
  'log/system.c',
  'log/writer.c',
  'pacing/cap.c',
  'pacing/grid.c',
  'pacing/limiter.c',
  'pacing/method.c',
  'pacing/pacer.c',
  'pacing/watch.c',
  'runtime/capture_logs.c',
  'runtime/captures.c',
  'runtime/narrator.c',
  'runtime/process.c',
  'runtime/runtime.c',
  'runtime/snapshots.c',
  'runtime/worker.c',
  'sources/display_timing.c',
  'sources/present_timing.c',
  'sources/present_wait.c',
  'sources/select.c',
  'sources/target_clock.c',
  'sources/timing_app_queue.c',
  'sources/timing_queue.c',
  'sources/timing_requests.c',
  'sources/wayland.c',
  'stalls/ledger.c',
  'wayland/connection.c',
  include_directories: layer_include,
  dependencies: layer_dependencies,
  gnu_symbol_visibility: 'hidden',
  # The log outlives the instance, after which the loader would unload us.
  link_args: ['-Wl,-z,nodelete'],
  install: true,
)
