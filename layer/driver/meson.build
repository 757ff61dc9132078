layer_sources += custom_target(
  input: ['struct_sizes.py', vulkan_registry],
  output: 'struct_sizes.inc',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

layer_sources += files(
  'calibrator.c',
  'chain.c',
  'quirks.c',
  'records.c',
  'surface.c',
  'swapchain.c',
  'words.c',
)
