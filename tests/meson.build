check_include = include_directories('.')

subdir('unit')
subdir('display')
subdir('apps')
subdir('input')
subdir('bench')
subdir('image')
subdir('system')
subdir('packaging')
if get_option('cli')
  subdir('cli')
endif
