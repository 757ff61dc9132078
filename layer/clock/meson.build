layer_sources += files(
  'clock.c',
  'fit.c',
)
