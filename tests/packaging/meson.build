# The tests build these for Debian 11. Here they come under the usual warnings and linters.
static_library('for-debian-11', 'old_lavapipe.c', 'plain_app.c', dependencies: vulkan_headers)
