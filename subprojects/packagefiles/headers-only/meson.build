# Laid over a Khronos repository of which we only read files.
project('headers-only')
root = meson.current_source_dir()
