app_scanner = find_program('wayland-scanner')
app_protocols = dependency('wayland-protocols').get_variable('pkgdatadir') / 'stable'
app_protocol_code = []
foreach protocol : [['xdg-shell', 'client'], ['presentation-time', 'server']]
  foreach kind, suffix : {'private-code': '.c', protocol[1] + '-header': '.h'}
    app_protocol_code += custom_target(
      input: app_protocols / protocol[0] / protocol[0] + '.xml', output: protocol[0] + suffix,
      command: [app_scanner, kind, '@INPUT@', '@OUTPUT@'])
  endforeach
endforeach

scripted_app_needs = [vulkan_headers, threads, libdl, libm, dependency('wayland-client'),
  dependency('wayland-server'),
  dependency('xcb').partial_dependency(compile_args: true)]
scripted_app = executable('scripted-app',
  'adapt.c', 'allocator.c', 'layer_settings.c',
  'compositor.c', 'event_loop.c', 'feedback.c', 'main.c', 'player.c', 'present.c', 'process.c',
  'real_events.c', 'real_waits.c',
  'render.c', 'setup.c', 'wayland.c', 'window.c', 'x11.c', options_source, app_protocol_code,
  c_args: test_tool_args,
  include_directories: options_include,
  dependencies: scripted_app_needs,
)
