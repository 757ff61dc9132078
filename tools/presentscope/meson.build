cli_include = [project_include, include_directories('.')]
subdir('log')
cli_dependencies = [common, cjson, libm, log_dependencies]

# Reading, analysis and writing, which the tests also link.
cli_library = static_library('presentscope-cli',
  'output.c', 'support.c',
  log_sources,
  'analysis/comparison.c', 'analysis/figures.c', 'analysis/hitches.c', 'analysis/metrics.c',
  'analysis/runs.c', 'analysis/statistics.c', 'analysis/summary.c',
  'writers/csv.c', 'writers/json.c', 'writers/paragraph.c', 'writers/text.c', 'writers/trace.c',
  'writers/words.c',
  'writers/checks.c', 'writers/comparison.c', 'writers/comparison_tables.c', 'writers/table.c',
  include_directories: cli_include,
  dependencies: cli_dependencies,
)

# Without dygraphs the report is still built, and lacks its two plots over time.
dygraphs = []
foreach place : [
  ['/usr/share/javascript/dygraphs', '/usr/share/doc/libjs-dygraphs/copyright'],
  ['/usr/local/lib/node_modules/dygraphs/dist', '/usr/local/lib/node_modules/dygraphs/LICENSE.txt'],
  ['/usr/lib/node_modules/dygraphs/dist', '/usr/lib/node_modules/dygraphs/LICENSE.txt'],
]
  if dygraphs == [] and fs.exists(place[0] / 'dygraph.min.js') and fs.exists(place[1])
    dygraphs = ['--library', place[0] / 'dygraph.min.js', '--licence', place[1]]
  endif
endforeach
summary('Plots over time in reports', dygraphs == [] ? 'no: dygraphs was not found' : dygraphs[1])

report_assets = custom_target(
  input: ['report/embed.py', 'report/page.html', 'report/style.css',
    'report/common.js', 'report/timeline.js', 'report/charts.js', 'report/hitches.js',
    'report/main.js'],
  output: 'report_assets.c',
  command: [python, '@INPUT@', dygraphs],
  capture: true,
)

# The command finds the manifest relative to itself, so a prefix can be moved.
data_from_bin = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('datadir'), get_option('prefix') / get_option('bindir'),
  check: true).stdout().strip()

subdir('doctor')

presentscope = executable('presentscope',
  'main.c', 'options.c', 'selection.c', 'grouping.c', 'budgets.c', 'launch.c',
  'commands/check.c', 'commands/compare.c', 'commands/doctor.c', 'commands/export.c',
  'commands/report.c', 'commands/run.c', 'commands/summary.c', 'commands/top.c',
  'report/data.c', 'report/page.c', report_assets,
  doctor_sources,
  c_args: '-DDATA_FROM_BIN="@0@"'.format(data_from_bin),
  include_directories: cli_include,
  link_with: cli_library,
  dependencies: [cli_dependencies, doctor_dependencies],
  install: true,
)

install_data('completion.bash', rename: 'presentscope',
  install_dir: get_option('datadir') / 'bash-completion/completions')

if meson.can_run_host_binaries()
  custom_target(
    input: 'write_manual.py',
    output: 'presentscope.1',
    command: [python, '@INPUT@', presentscope],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
