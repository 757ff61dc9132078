# These run in the virtual machine.
executable('painter', 'painter.c', 'windows.c', options_source, app_protocol_code,
  c_args: test_tool_args,
  include_directories: [options_include, include_directories('../apps')],
  dependencies: [vulkan_headers, vulkan_loader, dependency('wayland-client'),
    dependency('wayland-server'), dependency('xcb')],
)
shared_module('hardware_paths', 'hardware_paths.c',
  c_args: test_tool_args,
  link_args: '-Wl,-z,nodelete',
  dependencies: [vulkan_headers, libdl],
)
