# What the layer, the command and the manifest's writer all link.
# The rules also run in the report's page.
common_rules = files('bound.c', 'causes.c', 'samples.c')
common_sources = files('keys.c', 'region.c', 'settings.c', 'vocabulary.c')
common = declare_dependency(
  include_directories: project_include,
  dependencies: libm,
  link_with: static_library('presentscope-common', common_sources, common_rules,
    include_directories: project_include, gnu_symbol_visibility: 'hidden', pic: true),
)
