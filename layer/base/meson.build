layer_sources += files(
  'folders.c',
  'map.c',
  'memory.c',
  'names.c',
  'say.c',
  'thread.c',
)
