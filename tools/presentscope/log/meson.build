# cJSON writes a global on every parse, so it cannot read on several threads. yyjson can, and is
# linked in, since few systems have it.
yyjson_root = meson.project_source_root() / '.deps/yyjson-0.10.0'
if not fs.is_dir(yyjson_root)
  yyjson_root = subproject('yyjson').get_variable('root')
endif
yyjson_args = ['-isystem' + yyjson_root / 'src', '-DYYJSON_DISABLE_WRITER', '-DYYJSON_DISABLE_UTILS']
yyjson = declare_dependency(
  compile_args: yyjson_args,
  link_with: static_library('yyjson', yyjson_root / 'src/yyjson.c', c_args: yyjson_args,
    override_options: ['warning_level=0', 'werror=false']),
)

linking = get_option('portable') ? {'static': true} : {}
log_dependencies = [yyjson, threads, dependency('zlib', kwargs: linking),
  dependency('libzstd', kwargs: linking),
  cc.find_library('csv', has_headers: 'csv.h', kwargs: linking)]
log_sources = files(
  'files.c', 'launches.c', 'excerpt.c', 'recovery.c', 'box_log.c', 'reader.c', 'stream.c', 'intake.c', 'publishing.c',
  'lines.c', 'batch.c', 'frame_line.c', 'members.c', 'note_lines.c', 'records.c', 'system_line.c', 'stacks_line.c',
  'import/capframex.c', 'import/cells.c', 'import/mangohud.c', 'import/presentmon.c',
  'import/presents.c', 'import/sampled.c', 'import/table.c', 'import/tools.c',
)
