# Test tools: none of this is installed.
options_source = files('options.c')
options_include = include_directories('.')
# Hooks have the parameters that Vulkan or libc gives them. Virtual time goes by the caller's
# address, which a tail call would hide.
test_tool_args = ['-Wno-unused-parameter', '-Wno-missing-field-initializers',
  '-fno-optimize-sibling-calls']

simulated_display = shared_module('VkLayer_simulated_display',
  'bench.c', 'clocks.c', 'config.c', 'device.c', 'engine.c', 'gpu.c', 'instance.c', 'layer.c',
  'present.c', 'queue.c', 'results.c', 'surface.c', 'swapchain.c', 'truth.c', 'wait.c', 'x11.c',
  options_source,
  c_args: test_tool_args,
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  dependencies: [vulkan_headers, threads, libdl, libm, xcb_headers],
)
fs.copyfile('simulated_display.json')

# These are preloaded ahead of a sanitizer's runtime, so they are built without one.
preloads = {
  'dri3_stand_in': [libdl, xcb_headers],
  'faults': [threads, libdl],
  'virtual_time': [threads, libdl],
  'whims': [libdl],
  'xcb_stand_in': [xcb_headers],
}
foreach name, needs : preloads
  shared_module(name, name + '.c',
    c_args: [test_tool_args, '-fno-omit-frame-pointer'], dependencies: needs,
    override_options: ['b_sanitize=none'])
endforeach
