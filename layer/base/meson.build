layer_sources += files(
  'map.c',
  'memory.c',
  'names.c',
  'say.c',
  'thread.c',
)
