# What the layer, the command and the manifest's writer all link.
# The analysis also runs in the report's page.
analysis_sources = files(
  'analysis/bound.c', 'analysis/compiles.c', 'analysis/idle.c', 'analysis/idle_spans.c',
  'analysis/frame.c', 'analysis/gaps.c', 'analysis/generated.c',
  'analysis/hitches.c', 'analysis/hotspot.c', 'analysis/culprit.c', 'analysis/low_latency.c',
  'analysis/budget.c', 'analysis/metrics.c', 'analysis/pace.c', 'analysis/rhythm.c', 'analysis/startup.c',
  'analysis/statistics.c', 'analysis/summary.c', 'analysis/suspects.c', 'analysis/usage.c',
  'causes.c', 'holdups.c', 'origins.c', 'samples.c', 'stacks.c', 'vocabulary.c')
common_sources = files('config.c', 'control.c', 'hud_rows.c', 'keys.c', 'region.c', 'settings.c',
  'text_file.c', 'xkb.c')
# The library itself is loaded when it is needed.
common_dependencies = [libm, libdl, threads, dependency('xkbcommon').partial_dependency(compile_args: true)]
common_include = [project_include, include_directories('.')]
common = declare_dependency(
  include_directories: common_include,
  dependencies: common_dependencies,
  link_with: static_library('presentscope-common', common_sources, analysis_sources,
    dependencies: common_dependencies, include_directories: common_include, gnu_symbol_visibility: 'hidden', pic: true),
)
