# Each architecture has a manifest of its own, under one layer name. Loaders choose by
# `library_arch` since 1.3.219; older ones may try only one of the two.
library_name = 'libVkLayer_presentscope.so'

# Steam's container rewrites each manifest, and refuses a file_format_version above 1.2.1.
manifest_template = configure_file(
  input: 'presentscope.json.in',
  output: 'template.json',
  configuration: {
    'BITS': 8 * cc.sizeof('void *'),
    'API_VERSION': '1.4.' + vulkan_header_version,
  },
)

native_common = common
if meson.is_cross_build()
  native_common = declare_dependency(include_directories: common_include, link_args: '-lm',
    link_with: static_library('native-common', common_sources, analysis_sources, native: true,
      c_args: '-D_GNU_SOURCE', include_directories: common_include,
      override_options: ['optimization=0']))
endif

write_manifest = executable('write-manifest', 'write_manifest.c',
  dependencies: [native_cjson, native_common],
  c_args: '-D_GNU_SOURCE',
  native: meson.is_cross_build(),
)

# Old loaders (1.3.239) pass over an implicit layer that VK_INSTANCE_LAYERS names, so the same
# layer is listed as an explicit one too.
foreach kind, stem : {'implicit': 'presentscope', 'explicit': 'presentscope-by-name'}
  manifest_name = '@0@.@1@.json'.format(stem, host_machine.cpu_family())
  manifest_dir = 'vulkan' / kind + '_layer.d'

  custom_target(
    input: manifest_template,
    output: manifest_name,
    command: [write_manifest, kind, get_option('prefix') / get_option('libdir') / library_name],
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('datadir') / manifest_dir,
  )

  build_tree_manifest = custom_target(
    input: manifest_template,
    output: kind + '-build-tree.json',
    command: [write_manifest, kind, '../../../layer' / library_name],
    feed: true,
    capture: true,
  )

  # A target can only write to its own folder, and the loader looks in <build>/share.
  custom_target(
    input: build_tree_manifest,
    output: kind + '-build-tree.stamp',
    command: [
      find_program('install'), '-D', '-m644', '@INPUT@',
      meson.project_build_root() / 'share' / manifest_dir / manifest_name,
    ],
    capture: true,
    build_by_default: true,
  )
endforeach
