test('test-statistics',
  executable('test-statistics', 'test_statistics.c',
    include_directories: [cli_include, check_include],
    link_with: cli_library,
    dependencies: cli_dependencies,
  ),
  suite: ['cli', 'long'],
  timeout: 300,
)

shared_module('two_gpus', 'two_gpus.c', dependencies: [libdl, vulkan_headers],
  gnu_symbol_visibility: 'default', override_options: ['b_sanitize=none'])
