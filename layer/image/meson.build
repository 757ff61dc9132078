layer_sources += files(
  'colour.c',
  'copier.c',
  'format.c',
)
