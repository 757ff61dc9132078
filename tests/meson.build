check_include = include_directories('.')

subdir('unit')
subdir('display')
subdir('apps')
subdir('bench')
if get_option('cli')
  subdir('cli')
endif
