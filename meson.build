project('presentscope', 'c',
  version: '1.0.0',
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

fs = import('fs')
subdir('external')
vulkan_tables = custom_target(
  input: ['common/vulkan_tables.py', vulkan_registry],
  output: 'vulkan_tables.h',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
vulkan_headers = declare_dependency(compile_args: vulkan_args, sources: vulkan_tables)
threads = dependency('threads')
libdl = dependency('dl')
libm = cc.find_library('m')
project_include = include_directories('include')

subdir('common')
subdir('layer')
subdir('manifest')
if get_option('cli')
  subdir('tools/presentscope')
  doc_dir = get_option('datadir') / 'doc/presentscope'
  install_data('README.md', 'CHANGELOG.md', 'LICENSE', 'layer/hud/LICENSE.DejaVu', install_dir: doc_dir)
  install_subdir('docs', install_dir: doc_dir)
  foreach name, licence : bundled_licences
    install_data(licence, rename: 'LICENSE.' + name, install_dir: doc_dir)
  endforeach
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
endif
