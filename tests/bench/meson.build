# The layers stay loaded, so that the stopwatch writes its laps once, at exit.
shim = {
  'dependencies': vulkan_headers,
  'gnu_symbol_visibility': 'hidden',
  'link_args': '-Wl,-z,nodelete',
}
shared_module('outer', 'stopwatch.c', 'shim.c', c_args: '-DSTOPWATCH_OUTER=1', kwargs: shim)
shared_module('inner', 'stopwatch.c', 'shim.c', c_args: '-DSTOPWATCH_OUTER=0', kwargs: shim)
shared_module('floor', 'floor.c', 'shim.c', kwargs: shim)
shared_module('floor_wake', 'floor_wake.c', 'shim.c', kwargs: shim + {
  'dependencies': [vulkan_headers, threads]})
feedback_header = custom_target(
  input: app_protocols / 'presentation-time/presentation-time.xml', output: 'presentation-time.h',
  command: [app_scanner, 'client-header', '@INPUT@', '@OUTPUT@'])
shared_module('floor_feedback', 'floor_feedback.c', 'shim.c', feedback_header, app_protocol_code,
  kwargs: shim + {'dependencies': [vulkan_headers, dependency('wayland-client')]})
shared_module('census', 'census.c', dependencies: [libdl, threads])
