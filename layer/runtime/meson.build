layer_sources += files(
  'actions.c',
  'capture_logs.c',
  'captures.c',
  'narrator.c',
  'past.c',
  'process.c',
  'recorder.c',
  'replay.c',
  'runtime.c',
  'snapshots.c',
  'unpublished.c',
  'worker.c',
)
