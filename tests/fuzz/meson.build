fuzz_layer = executable('fuzz-layer', 'layer.c', 'fuzz.c',
  objects: layer_objects,
  include_directories: [layer_include, check_include],
  dependencies: layer_dependencies,
)
foreach name : ['keys', 'regions', 'config', 'vulkan-settings', 'requests', 'gpu-metrics']
  test('fuzz-' + name, fuzz_layer, args: name, suite: 'fuzz', timeout: 120)
endforeach

if get_option('cli')
  fuzz_command = executable('fuzz-command', 'command.c', 'fuzz.c',
    objects: presentscope.extract_objects(view_sources),
    include_directories: [cli_include, check_include],
    link_with: [random_log, cli_library],
    dependencies: cli_dependencies,
  )
  foreach name : ['logs', 'stacks', 'captures']
    test('fuzz-' + name, fuzz_command, args: name, suite: 'fuzz', timeout: 120)
  endforeach
endif
