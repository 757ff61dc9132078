# conftest.py builds this for each architecture. Here it comes under the usual warnings and linters.
static_library('old-lavapipe', 'old_lavapipe.c', dependencies: vulkan_headers)
