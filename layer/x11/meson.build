# The library itself is the app's, found at run time.
xcb_headers = dependency('xcb').partial_dependency(compile_args: true)

layer_sources += files(
  'completion.c',
  'connection.c',
  'listener.c',
  'matcher.c',
  'survey.c',
  'window.c',
)
