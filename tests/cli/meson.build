foreach name : ['fuzz_reader', 'test_statistics']
  test(name.replace('_', '-'),
    executable(name.replace('_', '-'), name + '.c',
      include_directories: [cli_include, check_include],
      link_with: cli_library,
      dependencies: cli_dependencies,
    ),
    args: name == 'fuzz_reader' ? ['6000', '1'] : [],
    suite: name == 'fuzz_reader' ? 'cli' : ['cli', 'long'],
    timeout: 300,
  )
endforeach

shared_module('two_gpus', 'two_gpus.c', dependencies: [libdl, vulkan_headers],
  gnu_symbol_visibility: 'default', override_options: ['b_sanitize=none'])
