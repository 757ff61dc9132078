shared_module('disguise', 'disguise.c', 'dump.c', '../bench/shim.c',
  include_directories: include_directories('../bench'), kwargs: shim)

foreach name : ['agreement', 'hud', 'pixels', 'watch']
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      objects: layer_objects,
      include_directories: [layer_include, check_include],
      dependencies: layer_dependencies,
    ),
    suite: name == 'agreement' ? ['layer', 'long'] : 'layer',
  )
endforeach

executable('overlay-probe', 'overlay_probe.c',
  objects: layer_objects,
  include_directories: [layer_include, check_include],
  dependencies: layer_dependencies,
)
