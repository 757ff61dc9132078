xdg_shell_code = [app_protocol_code[0], app_protocol_code[1]]

executable('answering-app',
  'main.c', 'markers.c', 'picture.c', 'wayland.c', 'x11.c', options_source, xdg_shell_code,
  c_args: test_tool_args,
  include_directories: [options_include, project_include, include_directories('../apps')],
  dependencies: [vulkan_headers, vulkan_loader, dependency('wayland-client'), dependency('xcb')],
)

shared_module('VkLayer_latency_provider', 'provider.c',
  c_args: test_tool_args,
  gnu_symbol_visibility: 'hidden',
  dependencies: vulkan_headers,
)
fs.copyfile('latency_provider.json')
