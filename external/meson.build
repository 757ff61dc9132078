# What not every system has. Each comes from the system if it can, or else from its pinned source:
# the copy that tools/setup left in .deps, or failing that the wrap.
fetched = meson.project_source_root() / '.deps'
prefers_system = not get_option('portable') and get_option('wrap_mode') != 'forcefallback'
as_it_is = ['warning_level=0', 'werror=false']
bundled_licences = {}

# Vulkan-Headers that know VK_EXT_present_timing, and their registry.
vulkan_loader = dependency('vulkan', required: get_option('tests'))
vulkan_includes = [fetched / 'vulkan-sdk-1.4.341.0/include']
if get_option('vulkan_prefix') != ''
  vulkan_includes = [get_option('vulkan_prefix') / 'include']
elif vulkan_loader.type_name() == 'pkgconfig' and get_option('wrap_mode') != 'forcefallback'
  vulkan_includes = [vulkan_loader.get_variable('includedir')] + vulkan_includes
endif
vulkan_include = ''
foreach folder : vulkan_includes
  vulkan_registry = fs.parent(folder) / 'share/vulkan/registry/vk.xml'
  if (fs.exists(vulkan_registry)
      and fs.read(folder / 'vulkan/vulkan_core.h').contains('VK_EXT_present_timing'))
    vulkan_include = folder
    break
  endif
endforeach
if vulkan_include == ''
  assert(get_option('vulkan_prefix') == '',
    'vulkan_prefix needs Vulkan-Headers 1.4.335 or later, with vk.xml')
  message('The system has no Vulkan-Headers 1.4.335 or later with vk.xml, so the wrap is needed')
  headers_root = subproject('vulkan-headers').get_variable('root')
  vulkan_include = headers_root / 'include'
  vulkan_registry = subproject('vulkan-headers').get_variable('files_by_name')['registry/vk.xml']
endif
# The compiler's own folder must keep its place in the search.
vulkan_args = vulkan_include == '/usr/include' ? [] : ['-isystem' + vulkan_include]
vulkan_header_version = cc.get_define('VK_HEADER_VERSION',
  prefix: '#include <vulkan/vulkan_core.h>', args: vulkan_args)
summary('Vulkan headers', '1.4.@0@ in @1@'.format(vulkan_header_version, vulkan_include))

# cJSON is for the command, and for the manifest's writer, which runs on the machine that builds.
fetched_cjson = fetched / 'cJSON-1.7.18'
machines = meson.is_cross_build() ? ['build'] : []
machines += get_option('cli') or machines == [] ? ['host'] : []
cjsons = []
foreach machine : machines
  cjson = dependency(prefers_system ? 'libcjson' : '', version: '>= 1.7.15', required: false,
    native: machine == 'build')
  if not cjson.found()
    root = fetched_cjson
    given = {}
    if not fs.is_dir(root)
      root = subproject('cjson').get_variable('root')
      given = subproject('cjson').get_variable('files_by_name')
    endif
    cjson = declare_dependency(compile_args: '-isystem' + root,
      link_with: static_library('cjson-' + machine, given.get('cJSON.c', root / 'cJSON.c'),
        native: machine == 'build', override_options: as_it_is))
    bundled_licences += {'cJSON': given.get('LICENSE', root / 'LICENSE')}
  endif
  cjsons += cjson
endforeach
native_cjson = cjsons[0]

if not get_option('cli')
  subdir_done()
endif

# cJSON writes a global on every parse, so it cannot read logs on several threads. yyjson can.
yyjson = dependency(prefers_system ? 'yyjson' : '', version: '>= 0.10.0', required: false,
  allow_fallback: false)
if not yyjson.found()
  root = fetched / 'yyjson-0.10.0'
  given = {}
  if not fs.is_dir(root)
    root = subproject('yyjson').get_variable('root')
    given = subproject('yyjson').get_variable('files_by_name')
  endif
  arguments = ['-isystem' + root / 'src', '-DYYJSON_DISABLE_WRITER', '-DYYJSON_DISABLE_UTILS']
  yyjson = declare_dependency(compile_args: arguments,
    link_with: static_library('yyjson', given.get('src/yyjson.c', root / 'src/yyjson.c'),
      c_args: arguments, override_options: as_it_is))
  bundled_licences += {'yyjson': given.get('LICENSE', root / 'LICENSE')}
endif

# libcsv has no pkg-config file.
linking = get_option('portable') ? {'static': true} : {}
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false, kwargs: linking)
if not libcsv.found() or get_option('wrap_mode') == 'forcefallback'
  root = subproject('libcsv').get_variable('root')
  given = subproject('libcsv').get_variable('files_by_name')
  libcsv = declare_dependency(compile_args: '-isystem' + root,
    link_with: static_library('csv', given['libcsv.c'], override_options: as_it_is))
  bundled_licences += {'libcsv': given['COPYING']}
endif
summary('Linked in from source', bundled_licences == {} ? 'nothing' : bundled_licences.keys(),
  list_sep: ', ')
