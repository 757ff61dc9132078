layer_sources += files(
  'device.c',
  'device_plan.c',
  'entry.c',
  'image.c',
  'instance.c',
  'layer_settings.c',
  'mode.c',
  'present.c',
  'present_chain.c',
  'surface.c',
  'swapchain.c',
  'waits.c',
)
