stand_in = declare_dependency(sources: files('stand_in.c'), include_directories: '.',
  compile_args: test_tool_args, dependencies: vulkan_headers)

# The layer knows its neighbours by the names of their libraries, so these have the real ones'.
shared_module('lsfg-vk-layer', 'frame_generator.c',
  gnu_symbol_visibility: 'hidden', dependencies: stand_in)
shared_module('VkLayer_FROG_gamescope_wsi_stand_in', 'gamescope.c',
  gnu_symbol_visibility: 'hidden', link_args: '-Wl,-z,nodelete',
  dependencies: [stand_in, dependency('wayland-client'), dependency('xcb')])
