foreach name : ['stepper', 'stutterer', 'thinning', 'toll']
  program = executable(name, name + '.c',
    objects: layer_objects,
    include_directories: [layer_include, check_include],
    dependencies: layer_dependencies,
    c_args: ['-O2', '-fomit-frame-pointer'],
  )
  if name == 'thinning'
    test(name, program, suite: 'layer')
  endif
endforeach

# The tests compile this in their own ways. The linter needs one.
shared_module('subject', 'subject.c')
