layer_sources += files(
  'gpu.c',
  'submit.c',
  'timeline.c',
  'timers.c',
)
