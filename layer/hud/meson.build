layer_sources += custom_target(
  input: ['write_fonts.py', 'letters.json.gz'],
  output: 'fonts.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
