project('presentscope', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DPRESENTSCOPE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  language: 'c',
)

vulkan_prefix = meson.project_source_root() / '.deps/vulkan/usr'
vulkan_headers = declare_dependency(compile_args: ['-isystem', vulkan_prefix / 'include'])
vulkan_registry = vulkan_prefix / 'share/vulkan/registry/vk.xml'
vulkan_header_version = cc.get_define('VK_HEADER_VERSION',
  prefix: '#include <vulkan/vulkan_core.h>', dependencies: vulkan_headers)
vulkan_loader = dependency('vulkan', required: get_option('tests'))
cjson = dependency('libcjson', include_type: 'system')
threads = dependency('threads')
libdl = dependency('dl')
libm = cc.find_library('m')
project_include = include_directories('include')

subdir('layer')
if is_variable('layer_library')
  subdir('manifest')
endif
if get_option('cli')
  subdir('tools/presentscope')
endif
if get_option('tests')
  subdir('tests')
endif
