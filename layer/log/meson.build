layer_sources += files(
  'file.c',
  'json_line.c',
  'lines.c',
  'log.c',
  'system.c',
  'writer.c',
)
