layer_sources += files(
  'detector.c',
  'signature.c',
  'watcher.c',
)
