# The layer and the command have headers of the same names, so each side is compiled by itself.
random_log = static_library('random-log', 'random_log.c',
  files('../../layer/log/analysis_frame.c', '../../layer/log/json_line.c', '../../layer/log/lines.c'),
  include_directories: [layer_include, check_include],
  dependencies: common,
)

foreach name : ['analysis_frame', 'endings', 'pack']
  test(name,
    executable(name, name + '.c', 'reading.c',
      include_directories: [cli_include, check_include],
      objects: presentscope.extract_objects(view_sources),
      link_with: [random_log, cli_library],
      dependencies: cli_dependencies,
    ),
    suite: 'formats',
  )
endforeach
