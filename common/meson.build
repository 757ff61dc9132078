# What the layer, the command and the manifest's writer all link.
common_sources = files('keys.c', 'region.c', 'settings.c', 'vocabulary.c')
common = declare_dependency(
  include_directories: project_include,
  link_with: static_library('presentscope-common', common_sources,
    include_directories: project_include, gnu_symbol_visibility: 'hidden', pic: true),
)
