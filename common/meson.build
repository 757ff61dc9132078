# What the layer, the command and the manifest's writer all link.
# The rules also run in the report's page.
common_rules = files('bound.c', 'causes.c', 'samples.c')
common_sources = files('config.c', 'control.c', 'keys.c', 'region.c', 'settings.c', 'text_file.c',
  'vocabulary.c')
common = declare_dependency(
  include_directories: project_include,
  dependencies: libm,
  link_with: static_library('presentscope-common', common_sources, common_rules,
    include_directories: project_include, gnu_symbol_visibility: 'hidden', pic: true),
)
