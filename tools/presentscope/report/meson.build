# The page works out the figures of a range with the command's own analysis, as WebAssembly. Without
# a compiler for that the report is still built, and its figures do not follow a zoom.
clang = find_program('clang', required: get_option('report_ranges'), native: true)
wasm_cc = []
if clang.found()
  foreach sysroot : ['/usr', '/usr/share/wasi-sysroot', '/usr/wasm32-wasi']
    foreach target : ['wasm32-wasi', 'wasm32-wasip1']
      trial = [clang, '--target=' + target, '--sysroot=' + sysroot]
      if wasm_cc == [] and run_command(trial, '-mexec-model=reactor', '-include', 'stdio.h',
          '-x', 'c', '/dev/null', '-o', '/dev/null', check: false).returncode() == 0
        wasm_cc = trial
      endif
    endforeach
  endforeach
endif
assert(wasm_cc != [] or not get_option('report_ranges').enabled(),
  'report_ranges needs clang, lld, wasi-libc and the compiler runtime for wasm32')
# Even where the command has the system's cJSON, the module needs its source.
cjson_root = fetched_cjson
cjson_source = cjson_root / 'cJSON.c'
if wasm_cc != [] and not fs.is_dir(cjson_root)
  cjson_project = subproject('cjson', required: get_option('report_ranges'))
  if cjson_project.found()
    cjson_root = cjson_project.get_variable('root')
    cjson_source = cjson_project.get_variable('files_by_name')['cJSON.c']
  else
    wasm_cc = []
  endif
endif
summary('Figures for a range in reports', wasm_cc != [], bool_yn: true)

packed_members = custom_target(
  input: ['list_members.py', 'report.h', '../log/log.h', '../../../common/analysis/frame.h',
    '../../../common/analysis/hitches.h', '../../../common/analysis/pace.h',
    '../../../include/presentscope/compiles.h', '../../../include/presentscope/idle.h',
    '../../../include/presentscope/samples.h', '../../../include/presentscope/stacks.h'],
  output: 'packed_members.h',
  command: [python, '@INPUT@'],
  capture: true,
)
view_sources = files('pack.c', 'pipeline.c', 'plots.c', 'sensor_lines.c', 'threads.c', 'view.c')
# Nothing links this. It puts the module's entry points under the usual warnings and linters.
static_library('report-engine', 'engine.c', include_directories: cli_include,
  dependencies: cli_dependencies)
engine = []
if wasm_cc != []
  compile_to_wasm = generator(clang,
    arguments: [wasm_cc[1], wasm_cc[2], '-std=c11', '-O2', '-D_GNU_SOURCE', '-DNDEBUG',
      '-isystem' + cjson_root,
      '-I' + meson.project_source_root() / 'include', '-I' + meson.current_source_dir() / '..',
      '-I' + meson.project_source_root() / 'common', '-I' + meson.current_build_dir(),
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    output: '@PLAINNAME@.wasm.o',
    depfile: '@PLAINNAME@.d',
    depends: packed_members,
  )
  engine = ['--engine', custom_target(
    input: [
      compile_to_wasm.process(answer_sources + view_sources + files('engine.c'),
        preserve_path_from: meson.project_source_root()),
      compile_to_wasm.process(analysis_sources, cjson_source),
    ],
    output: 'engine.wasm',
    command: [wasm_cc, '-mexec-model=reactor', '-s', '-Wl,--stack-first,-z,stack-size=1048576',
      '-Wl,--export=room_for_pack,--export=view_of_range,--export=hitch_in_view',
      '@INPUT@', '-o', '@OUTPUT@'],
  )]
endif

# Each script comes after those that it imports.
report_assets = custom_target(
  input: ['embed.py', 'page.html', 'style.css', '../../../LICENSE', 'worker.js',
    'common.js', 'engine.js', 'state.js', 'scrolling.js', 'likeness.js', 'drawing.js', 'picture.js',
    'chart.js', 'marks.js', 'sensors.js', 'pipeline.js', 'threads.js', 'hitches.js', 'plot.js', 'timeline.js',
    'charts.js', 'comparison.js', 'overview.js', 'tables.js', 'main.js'],
  output: 'report_assets.c',
  command: [python, '@INPUT@', engine],
  capture: true,
)
report_sources = [view_sources, packed_members, files('page.c'), report_assets]
