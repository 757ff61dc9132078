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

# Vulkan-Headers that know VK_EXT_present_timing, and their registry: from the option, the system,
# tools/setup's copy, or else the wrap.
fs = import('fs')
vulkan_prefixes = [get_option('vulkan_prefix')]
if get_option('vulkan_prefix') == ''
  vulkan_prefixes = ['/usr', '/usr/local',
    meson.project_source_root() / '.deps/vulkan-sdk-1.4.341.0',
    meson.project_source_root() / '.deps/vulkan/usr']
endif
vulkan_include = ''
foreach prefix : vulkan_prefixes
  vulkan_registry = prefix / 'share/vulkan/registry/vk.xml'
  if (fs.exists(vulkan_registry)
      and fs.read(prefix / 'include/vulkan/vulkan_core.h').contains('VK_EXT_present_timing'))
    vulkan_include = prefix / 'include'
    break
  endif
endforeach
if vulkan_include == ''
  assert(get_option('vulkan_prefix') == '',
    'vulkan_prefix needs Vulkan-Headers 1.4.335 or later, with vk.xml')
  headers_root = subproject('vulkan-headers').get_variable('root')
  vulkan_include = headers_root / 'include'
  vulkan_registry = headers_root / 'registry/vk.xml'
endif
vulkan_args = vulkan_include == '/usr/include' ? [] : ['-isystem' + vulkan_include]
vulkan_tables = custom_target(
  input: ['common/vulkan_tables.py', vulkan_registry],
  output: 'vulkan_tables.h',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
vulkan_headers = declare_dependency(compile_args: vulkan_args, sources: vulkan_tables)
vulkan_header_version = cc.get_define('VK_HEADER_VERSION',
  prefix: '#include <vulkan/vulkan_core.h>', args: vulkan_args)
summary('Vulkan headers', '1.4.@0@ in @1@'.format(vulkan_header_version, vulkan_include))

# cJSON is linked in and hidden. Steam's container and Flatpak have none, and an app's own copy
# shares neither symbols nor allocator hooks with ours.
cjson_root = meson.project_source_root() / '.deps/cJSON-1.7.18'
if not fs.is_dir(cjson_root)
  cjson_root = subproject('cjson').get_variable('root')
endif
cjson_source = cjson_root / 'cJSON.c'
cjson_args = ['-isystem' + cjson_root]
cjson = declare_dependency(
  compile_args: cjson_args,
  link_with: static_library('cjson', cjson_source, gnu_symbol_visibility: 'hidden', pic: true,
    override_options: ['warning_level=0', 'werror=false']),
)

vulkan_loader = dependency('vulkan', required: get_option('tests'))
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
  install_data('LICENSE', 'layer/hud/LICENSE.DejaVu', install_dir: doc_dir)
  install_data(cjson_root / 'LICENSE', rename: 'LICENSE.cJSON', install_dir: doc_dir)
  install_data(yyjson_root / 'LICENSE', rename: 'LICENSE.yyjson', install_dir: doc_dir)
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
endif
