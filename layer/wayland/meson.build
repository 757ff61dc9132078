# The library itself is the app's, found at run time.
wayland_headers = [dependency('wayland-client').partial_dependency(compile_args: true),
  dependency('libdrm').partial_dependency(compile_args: true)] # for the kernel's ioctls

wayland_scanner = dependency('wayland-scanner', native: true)
scan = find_program(wayland_scanner.get_variable('wayland_scanner'))
protocols = dependency('wayland-protocols', native: true).get_variable('pkgdatadir')
foreach name, protocol : {
  'wayland-core': wayland_scanner.get_variable('pkgdatadir') / 'wayland.xml',
  'presentation-time': protocols / 'stable/presentation-time/presentation-time.xml',
  'drm-lease': protocols / 'staging/drm-lease/drm-lease-v1.xml',
  'input-timestamps': protocols / 'unstable/input-timestamps/input-timestamps-unstable-v1.xml',
  'relative-pointer': protocols / 'unstable/relative-pointer/relative-pointer-unstable-v1.xml',
}
  foreach kind, ending : {'private-code': '.c', 'client-header': '-client.h'}
    layer_sources += custom_target(input: protocol, output: name + ending,
      command: [scan, kind, '@INPUT@', '@OUTPUT@'])
  endforeach
endforeach
