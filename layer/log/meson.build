layer_sources += files(
  'file.c',
  'json_line.c',
  'lines.c',
  'log.c',
  'sample_line.c',
  'system.c',
  'writer.c',
)
