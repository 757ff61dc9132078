executable('sensor-probe', 'sensor_probe.c',
  objects: layer_objects,
  include_directories: layer_include,
  dependencies: layer_dependencies,
)
shared_library('nvidia-ml', 'nvml_stand_in.c', soversion: '1', c_args: '-Wno-missing-prototypes')
shared_module('mischief', 'mischief.c', c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'])
