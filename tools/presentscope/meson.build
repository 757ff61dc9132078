cli_include = [project_include, include_directories('.')]
cli_dependencies = [cjson, libm]

# Reading, analysis and writing, which the tests also link.
cli_library = static_library('presentscope-cli',
  'support.c',
  'log/files.c', 'log/log.c', 'log/reader.c', 'log/records.c',
  'analysis/hitches.c', 'analysis/metrics.c', 'analysis/statistics.c', 'analysis/summary.c',
  'writers/json.c', 'writers/paragraph.c', 'writers/text.c', 'writers/words.c',
  settings_source,
  include_directories: cli_include,
  dependencies: cli_dependencies,
)

# The command finds the manifest relative to itself, so a prefix can be moved.
data_from_bin = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('datadir'), get_option('prefix') / get_option('bindir'),
  check: true).stdout().strip()

presentscope = executable('presentscope',
  'main.c', 'options.c', 'launch.c',
  'commands/run.c', 'commands/summary.c',
  c_args: '-DDATA_FROM_BIN="@0@"'.format(data_from_bin),
  include_directories: cli_include,
  link_with: cli_library,
  dependencies: cli_dependencies,
  install: true,
)
