#include "doctor/window.h"

#include <stddef.h>

static const char *connect_to_nothing(void)
{
    return NULL;
}

static VkResult create_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                               VkSurfaceKHR *surface)
{
    VkHeadlessSurfaceCreateInfoEXT info = {.sType =
                                               VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    PFN_vkCreateHeadlessSurfaceEXT create = (void *)find(instance, "vkCreateHeadlessSurfaceEXT");

    return create(instance, &info, NULL, surface);
}

const struct window_system headless_system = {
    .label = "Headless",
    .extension = VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME,
    .connect = connect_to_nothing,
    .create_surface = create_surface,
};
