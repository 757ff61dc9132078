/* A Vulkan 1.0 app that enables nothing but what presenting needs, and makes a device. */
#include <vulkan/vulkan.h>

int main(void)
{
    const char *surface = VK_KHR_SURFACE_EXTENSION_NAME;
    const char *swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .enabledExtensionCount = 1,
                                          .ppEnabledExtensionNames = &surface};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue,
                                      .enabledExtensionCount = 1,
                                      .ppEnabledExtensionNames = &swapchain};
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkDevice device;
    if (vkCreateInstance(&instance_info, NULL, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu) < 0 ||
        vkCreateDevice(gpu, &device_info, NULL, &device) != VK_SUCCESS)
        return 1;
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
