layer_sources += files(
  'cap.c',
  'grid.c',
  'limiter.c',
  'method.c',
  'pacer.c',
  'watch.c',
)
