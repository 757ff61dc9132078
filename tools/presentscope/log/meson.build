log_dependencies = [yyjson, threads, dependency('zlib', kwargs: linking),
  dependency('libzstd', kwargs: linking), libcsv]
log_sources = files(
  'files.c', 'launches.c', 'excerpt.c', 'recovery.c', 'box_log.c', 'reader.c', 'stream.c', 'intake.c', 'publishing.c',
  'lines.c', 'batch.c', 'frame_line.c', 'members.c', 'note_lines.c', 'records.c', 'system_line.c', 'stacks_line.c',
  'import/capframex.c', 'import/cells.c', 'import/mangohud.c', 'import/presentmon.c',
  'import/presents.c', 'import/sampled.c', 'import/table.c', 'import/tools.c',
)
