executable('markers', 'markers.c',
  include_directories: project_include,
  dependencies: [vulkan_headers, vulkan_loader],
  override_options: ['c_std=c99'],
)
