answering_protocols = []
foreach name, protocol : {
  'xdg-shell': 'stable/xdg-shell/xdg-shell.xml',
  'pointer-constraints': 'unstable/pointer-constraints/pointer-constraints-unstable-v1.xml',
}
  foreach kind, ending : {'private-code': '.c', 'client-header': '.h'}
    answering_protocols += custom_target(input: protocols / protocol, output: name + ending,
      command: [scan, kind, '@INPUT@', '@OUTPUT@'])
  endforeach
endforeach

executable('answering-app',
  'main.c', 'markers.c', 'picture.c', 'wayland.c', 'x11.c', options_source, answering_protocols,
  c_args: test_tool_args,
  include_directories: [options_include, project_include],
  dependencies: [vulkan_headers, vulkan_loader, dependency('wayland-client'), dependency('xcb')],
)

shared_module('VkLayer_latency_provider', 'provider.c',
  gnu_symbol_visibility: 'hidden',
  dependencies: stand_in,
)
fs.copyfile('latency_provider.json')
