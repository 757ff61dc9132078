scripted_app_needs = [vulkan_headers, threads, libdl, libm, dependency('wayland-client'),
  dependency('xcb').partial_dependency(compile_args: true)]
scripted_app_code = static_library('scripted-app',
  'feedback.c', 'main.c', 'player.c', 'present.c', 'process.c', 'render.c', 'setup.c',
  'wayland.c', 'window.c', options_source,
  c_args: test_tool_args,
  include_directories: options_include,
  dependencies: scripted_app_needs,
)
scripted_app = executable('scripted-app',
  link_whole: scripted_app_code, dependencies: scripted_app_needs)
executable('scripted-app-with-cjson', 'own_cjson.c',
  link_whole: scripted_app_code, dependencies: scripted_app_needs, export_dynamic: true)
