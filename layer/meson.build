layer_include = [project_include, include_directories('.')]

layer_sources = []
subdir('base')
subdir('clock')
subdir('core')
subdir('log')
subdir('system')
subdir('runtime')
subdir('control')
subdir('wayland')
subdir('x11')
subdir('driver')
subdir('gpu')
subdir('stalls')
subdir('sources')
subdir('pacing')
subdir('input')
subdir('image')
subdir('watch')
subdir('hud')
subdir('hooks')

# See base/hot.h.
inlining = get_option('optimization') in ['2', '3'] ? ['-flto=auto', '-fno-plt'] : []

layer_dependencies = [common, vulkan_headers, input_headers, wayland_headers, xcb_headers, cjson, threads, libdl,
  libm, declare_dependency(compile_args: inlining, link_args: inlining)]

layer_library = shared_library('VkLayer_presentscope',
  layer_sources,
  include_directories: layer_include,
  dependencies: layer_dependencies,
  gnu_symbol_visibility: 'hidden',
  # The log outlives the instance, after which the loader would unload us.
  link_args: ['-Wl,-z,nodelete'],
  install: true,
)
