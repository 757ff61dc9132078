layer_sources += files(
  'analysis_frame.c',
  'file.c',
  'json_line.c',
  'lines.c',
  'log.c',
  'receipt.c',
  'system.c',
  'writer.c',
  '../runtime/silence.c',
)
