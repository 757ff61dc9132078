layer_objects = layer_library.extract_all_objects(recursive: true)

foreach name, arguments : {
  'chain': [],
  'clock_fit': files('gpu-clock.txt'),
  'core': [],
  'gpu_timeline': [],
  'idling': [],
  'input': [],
  'json_line': [],
  'low_latency': [],
  'names': [],
  'pacing': [],
  'pipelines': [],
  'resolve': [],
  'runtime': [],
  'screen_wait': [],
  'settings': [],
  'timing_requests': [],
  'waits': [],
  'wayland_output': [],
  'x11': [],
  'xwayland': [],
}
  test(name,
    executable(name, name + '.c',
      objects: layer_objects,
      include_directories: [layer_include, check_include],
      dependencies: [layer_dependencies, dependency('wayland-server')],
    ),
    args: arguments,
    suite: 'layer',
  )
endforeach
