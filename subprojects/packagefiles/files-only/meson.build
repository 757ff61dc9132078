# Laid over a project of which we only read files.
project('files-only')
root = meson.current_source_dir()
