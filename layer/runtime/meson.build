layer_sources += files(
  'actions.c',
  'capture_logs.c',
  'captures.c',
  'narrator.c',
  'process.c',
  'runtime.c',
  'snapshots.c',
  'worker.c',
)
