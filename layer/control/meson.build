layer_sources += files(
  'endpoint.c',
  'requests.c',
  'server.c',
)
