layer_sources += files(
  'listener.c',
  'requests.c',
  'server.c',
)
