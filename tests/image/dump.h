/*
 * With DISGUISE_DUMP=FILE, each present replaces that file with its image's bytes, for formats that
 * no compositor here can show. It serves one swapchain on lavapipe, and frees nothing.
 */
#ifndef PRESENTSCOPE_TESTS_IMAGE_DUMP_H
#define PRESENTSCOPE_TESTS_IMAGE_DUMP_H

#include <vulkan/vulkan_core.h>

void dump_prepare(VkDevice handle, VkSwapchainCreateInfoKHR *info);
void dump_image(VkQueue queue, const VkPresentInfoKHR *info);

#endif
