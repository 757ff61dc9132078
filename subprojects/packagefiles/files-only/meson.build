# Laid over a project of which we only read files.
project('files-only')
root = meson.current_source_dir()

# Meson lets no other project name a file of this one, so they are handed over.
files_by_name = {}
foreach name : ['COPYING', 'LICENSE', 'cJSON.c', 'libcsv.c', 'registry/vk.xml', 'src/yyjson.c']
  if import('fs').exists(name)
    files_by_name += {name: files(name)[0]}
  endif
endforeach
