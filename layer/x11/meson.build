# The library itself is the app's, found at run time.
xcb_headers = dependency('xcb').partial_dependency(compile_args: true)

layer_sources += files(
  'connection.c',
  'window.c',
)
