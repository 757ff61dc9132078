layer_sources += custom_target(
  input: 'blend.comp',
  output: 'blend.inc',
  command: [find_program('glslangValidator'), '--quiet', '-V', '-x', '-o', '@OUTPUT@', '@INPUT@'],
)
