cli_include = [project_include, include_directories('.')]
subdir('log')
# elfutils itself is loaded when it is needed.
libdw = dependency('libdw').partial_dependency(compile_args: true)
cli_dependencies = [common, cjson, libm, libdw, log_dependencies]

# From logs to answers. These also run in the report's page, as WebAssembly, so they
# use no files, threads or libraries but cJSON.
answer_sources = files(
  'base/support.c', 'log/log.c', 'log/machine.c', 'log/segments.c',
  'judging/comparison.c', 'judging/figures.c', 'judging/runs.c',
  'writers/comparison.c', 'writers/compiles.c', 'writers/evidence.c', 'writers/input_words.c', 'writers/json.c',
  'writers/marks_json.c', 'writers/notes.c', 'writers/other_layers.c',
  'writers/scanout.c', 'writers/facts.c', 'writers/low_latency.c', 'writers/stacks.c', 'writers/usage.c',
  'writers/words.c',
)

# Reading, analysis and writing, which the tests also link.
cli_library = static_library('presentscope-cli',
  answer_sources, log_sources, 'base/output.c',
  'names/demangling.c', 'names/elf.c', 'names/names.c', 'names/pe.c',
  'writers/csv.c', 'writers/sensor_exports.c', 'writers/paragraph.c', 'writers/text.c', 'writers/trace.c',
  'writers/trace_archive.c', 'writers/trace_threads.c', 'writers/advice.c',
  'writers/marks_text.c', 'writers/settings.c',
  'writers/checks.c', 'writers/comparison_tables.c', 'writers/table.c',
  include_directories: cli_include,
  dependencies: cli_dependencies,
)

subdir('report')

# The command finds the manifest relative to itself, so a prefix can be moved.
data_from_bin = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('datadir'), get_option('prefix') / get_option('bindir'),
  check: true).stdout().strip()

subdir('doctor')

presentscope = executable('presentscope',
  'arguments/budgets.c', 'arguments/grouping.c', 'arguments/options.c', 'arguments/selection.c',
  'arguments/mark_range.c',
  'run/descendants.c', 'run/harvest.c', 'run/interrupt.c', 'run/launch.c', 'run/outcome.c',
  'run/session.c', 'run/setting_flags.c',
  'bench/attempt.c', 'bench/series.c', 'commands/bench.c', 'report/saving.c',
  'remote/apps.c', 'commands/ctl.c',
  'commands/main.c',
  'commands/check.c', 'commands/compare.c', 'commands/doctor.c', 'commands/export.c',
  'commands/report.c', 'commands/run.c', 'commands/summary.c', 'commands/top.c',
  report_sources,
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
