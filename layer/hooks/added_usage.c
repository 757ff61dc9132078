/*
 * The HUD and PRESENTSCOPE_WATCH add to the usage of a swapchain's images. In two places an app
 * must name that usage exactly, and there it is made to agree again:
 *
 * - An image that the app creates for the swapchain's memory gets the addition too.
 * - An imageless framebuffer names the usage of its attachments, so views keep that of the app.
 */
#include "base/say.h"
#include "driver/chain.h"
#include "driver/swapchain.h"

#include <stdlib.h>

/* A device's state. */
struct usages {
    struct ps_device_calls next;
    struct ps_map of_app; /* by image, where it differs from the driver's */
};

/* A swapchain's state. */
struct addition {
    struct usages *usages;
    VkImageUsageFlags added;
    uint32_t count;
    VkImage images[PS_MOST_IMAGES];
};

extern const struct ps_feature ps_added_usage_feature, ps_image_feature;

static struct usages *usages_of(VkDevice device)
{
    return ps_device_state(ps_device_of(device), &ps_added_usage_feature);
}

static void remember(struct usages *usages, VkImage image, VkImageUsageFlags usage)
{
    VkImageUsageFlags *kept = ps_new_state(sizeof(*kept));
    if (!kept)
        return;
    *kept = usage;
    if (!ps_map_add(&usages->of_app, (uint64_t)image, kept)) {
        ps_warn_out_of_memory();
        free(kept);
    }
}

static VkResult VKAPI_CALL create_image(VkDevice handle, const VkImageCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkImage *image)
{
    const VkImageSwapchainCreateInfoKHR *link =
        ps_chain_find(info, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
    const struct addition *addition =
        link ? ps_swapchain_state(ps_swapchain_of(ps_device_of(handle), link->swapchain),
                                  &ps_added_usage_feature)
             : NULL;
    VkImageCreateInfo ours = *info;
    ours.usage |= addition ? addition->added : 0;
    VkResult result = usages_of(handle)->next.CreateImage(handle, &ours, allocator, image);
    if (result == VK_SUCCESS && addition && ps_device_of(handle)->has_imageless_framebuffers)
        remember(addition->usages, *image, info->usage);
    return result;
}

static void VKAPI_CALL destroy_image(VkDevice handle, VkImage image,
                                     const VkAllocationCallbacks *allocator)
{
    struct usages *usages = usages_of(handle);
    free(ps_map_remove(&usages->of_app, (uint64_t)image));
    usages->next.DestroyImage(handle, image, allocator);
}

static VkResult VKAPI_CALL create_view(VkDevice handle, const VkImageViewCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkImageView *view)
{
    struct usages *usages = usages_of(handle);
    const VkImageUsageFlags *usage = ps_map_find(&usages->of_app, (uint64_t)info->image);
    VkImageViewCreateInfo ours = *info;
    VkImageViewUsageCreateInfo narrowed = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO};
    if (usage && !ps_chain_find(info, narrowed.sType) && !ps_chain_find(info, PS_VIEW_USAGE_2)) {
        narrowed.usage = *usage;
        ps_chain_link(&ours, &narrowed);
    }
    return usages->next.CreateImageView(handle, &ours, allocator, view);
}

static void *attach(struct ps_device *device)
{
    struct usages *usages =
        ps_device_state(device, &ps_image_feature) ? ps_new_state(sizeof(*usages)) : NULL;
    if (!usages)
        return NULL;
    usages->next = device->hooked;
    PS_HOOK(device, CreateImage, create_image);
    if (device->has_imageless_framebuffers) {
        PS_HOOK(device, DestroyImage, destroy_image);
        PS_HOOK(device, CreateImageView, create_view);
    }
    return usages;
}

static void free_device(void *state)
{
    ps_map_finish(&((struct usages *)state)->of_app, free);
    free(state);
}

static void *attach_swapchain(void *usages, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_device *device = swapchain->setup.device;
    VkImageUsageFlags added = swapchain->setup.usage & ~app_info->imageUsage;
    struct addition *addition = added ? ps_new_state(sizeof(*addition)) : NULL;
    if (!addition)
        return NULL;
    addition->usages = usages;
    addition->added = added;
    uint32_t count = PS_MOST_IMAGES;
    if (device->has_imageless_framebuffers &&
        device->vk.GetSwapchainImagesKHR(device->handle, swapchain->handle, &count,
                                         addition->images) >= 0)
        addition->count = count;
    for (uint32_t i = 0; i < addition->count; i++)
        remember(usages, addition->images[i], app_info->imageUsage);
    return addition;
}

/* Before the driver can give the handles to other images. */
static void detach_swapchain(void *state)
{
    struct addition *addition = state;
    for (uint32_t i = 0; i < addition->count; i++)
        free(ps_map_remove(&addition->usages->of_app, (uint64_t)addition->images[i]));
}

const struct ps_feature ps_added_usage_feature = {
    .attach = attach,
    .free_device = free_device,
    .attach_swapchain = attach_swapchain,
    .detach_swapchain = detach_swapchain,
    .free_swapchain = free,
};
