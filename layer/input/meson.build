input_headers = dependency('inputproto').partial_dependency(compile_args: true)

layer_sources += files(
  'gamepads.c',
  'hearing.c',
  'hotkeys.c',
  'input.c',
  'journal.c',
  'listener.c',
  'marker_calls.c',
  'markers.c',
  'stamps.c',
  'wayland.c',
  'x11.c',
)
