doc_tables = executable('tables', 'tables.c',
  include_directories: [cli_include, layer_include],
  link_with: cli_library,
  dependencies: cli_dependencies,
)

test('docs-are-current', files('../../tools/write_docs'), args: ['--check', '--tables', doc_tables],
  suite: 'docs')
