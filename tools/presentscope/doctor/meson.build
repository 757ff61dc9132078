# The window systems' libraries are loaded at run time, so only their headers are needed here.
doctor_dependencies = [libdl, vulkan_headers,
  dependency('wayland-client').partial_dependency(compile_args: true),
  dependency('xcb').partial_dependency(compile_args: true)]

doctor_sources = files('app.c', 'evidence.c', 'headless.c', 'installation.c', 'probe.c', 'rows.c', 'sessions.c',
  'wayland.c', 'x11.c')

doctor_scanner = dependency('wayland-scanner', native: true)
core_protocol = doctor_scanner.get_variable('pkgdatadir') / 'wayland.xml'
shell_protocol = (dependency('wayland-protocols', native: true).get_variable('pkgdatadir')
  / 'stable/xdg-shell/xdg-shell.xml')
doctor_generated = []
foreach output, recipe : {
  'wayland-tables.c': ['private-code', core_protocol],
  'xdg-shell-tables.c': ['private-code', shell_protocol],
  'xdg-shell.h': ['client-header', shell_protocol],
}
  doctor_generated += custom_target(
    input: recipe[1],
    output: output,
    command: [doctor_scanner.get_variable('wayland_scanner'), recipe[0], '@INPUT@', '@OUTPUT@'],
  )
endforeach
doctor_dependencies += declare_dependency(sources: doctor_generated)
