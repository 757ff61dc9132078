layer_sources += files(
  'display_timing.c',
  'present_timing.c',
  'present_wait.c',
  'select.c',
  'target_clock.c',
  'timing_app_queue.c',
  'timing_queue.c',
  'timing_requests.c',
  'wayland.c',
)
