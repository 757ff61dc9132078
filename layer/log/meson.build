layer_sources += files(
  'file.c',
  'json_line.c',
  'lines.c',
  'log.c',
  'sample_line.c',
  'receipt.c',
  'system.c',
  'writer.c',
)
