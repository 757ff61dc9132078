layer_sources += files(
  'cap.c',
  'deadlines.c',
  'gate.c',
  'grid.c',
  'limiter.c',
  'method.c',
  'pacer.c',
  'watch.c',
)
