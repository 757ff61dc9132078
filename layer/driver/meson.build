layer_sources += custom_target(
  input: ['struct_sizes.py', vulkan_registry],
  output: 'struct_sizes.inc',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
