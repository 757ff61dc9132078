/* The instance and the device. Each enables only what the script uses. */
#include "app.h"
#include "layer_settings.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGES_SIZE 8192

void *pages_create(void)
{
    return mmap(NULL, PAGES_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void pages_seal(void *pages, bool sealed)
{
    if (script.sealed)
        mprotect(pages, PAGES_SIZE, sealed ? PROT_READ : PROT_READ | PROT_WRITE);
}

void pages_destroy(void *pages)
{
    munmap(pages, PAGES_SIZE);
}

void chain_add(void *root, void *structure, VkStructureType type)
{
    VkBaseOutStructure link = {type};
    char *head = (char *)root + offsetof(VkBaseOutStructure, pNext);
    memcpy(&link.pNext, head, sizeof(void *));
    memcpy(structure, &link, sizeof(link));
    memcpy(head, &structure, sizeof(void *));
}

/* A structure of some future extension, ahead of all that are in the chain so far. */
void chain_add_unknown(void *root, struct unknown_structure *structure)
{
    if (script.unknown)
        chain_add(root, structure, (VkStructureType)1009999000);
}

bool uses_maintenance1(void)
{
    return script.list_modes || script.present_fences;
}

struct names {
    const char *list[16];
    uint32_t count;
};

static void add_name(struct names *names, bool wanted, const char *name)
{
    if (wanted)
        names->list[names->count++] = name;
}

void instance_init(struct instance *instance)
{
    static const uint32_t versions[] = {VK_API_VERSION_1_3, VK_API_VERSION_1_1, VK_API_VERSION_1_0};
    static const char *const surfaces[] = {"VK_EXT_headless_surface", "VK_KHR_xcb_surface",
                                           "VK_KHR_xcb_surface", "VK_KHR_wayland_surface"};
    int surface = script.surface < SURFACE_WAYLAND ? (int)script.surface : SURFACE_WAYLAND;
    struct {
        VkInstanceCreateInfo info;
        VkApplicationInfo app;
        struct unknown_structure unknown;
        struct names names;
    } *request = pages_create();
    struct names *names = &request->names;
    add_name(names, true, "VK_KHR_surface");
    add_name(names, true, surfaces[surface]);
    add_name(names, script.shared, "VK_KHR_display");
    add_name(names, script.debug_names, "VK_EXT_debug_utils");
    add_name(names, uses_maintenance1(), "VK_EXT_surface_maintenance1");
    add_name(names, uses_maintenance1() || script.ids == 2 || script.timing,
             "VK_KHR_get_surface_capabilities2");
    request->app = (VkApplicationInfo){
        VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = getenv("SCRIPTED_APP_TITLE"),
        .pEngineName = (const char *[]){NULL, "DXVK", "vkd3d"}[(int)script.engine],
        .apiVersion = versions[(int)script.api]};
    request->info = (VkInstanceCreateInfo){
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &request->app,
        .enabledExtensionCount = names->count, .ppEnabledExtensionNames = names->list};
    if (script.layer_settings)
        request->info.pNext = chain_layer_settings(request->info.pNext);
    chain_add_unknown(&request->info, &request->unknown);
    pages_seal(request, true);

    instance->loader = dlopen("libvulkan.so.1", RTLD_NOW);
    CHECK(instance->loader ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
    instance->get_proc_addr =
        (PFN_vkGetInstanceProcAddr)dlsym(instance->loader, "vkGetInstanceProcAddr");
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->get_proc_addr(NULL, "vkCreateInstance");
    CHECK(create(&request->info, allocator(), &instance->handle));
    pages_destroy(request);
    fill_instance_table(instance->handle, &instance->vk, instance->get_proc_addr);
    uint32_t count = 1;
    CHECK(instance->vk.EnumeratePhysicalDevices(instance->handle, &count, &instance->gpu));
}

void instance_finish(struct instance *instance)
{
    if (!instance->handle)
        return;
    instance->vk.DestroyInstance(instance->handle, allocator());
    dlclose(instance->loader);
    instance->handle = VK_NULL_HANDLE;
}

struct device_request {
    VkDeviceCreateInfo info;
    VkDeviceQueueCreateInfo queues;
    float priorities[2 * MAX_PLAYERS];
    struct names names;
    struct unknown_structure unknown;
    struct feature {
        VkBaseOutStructure base;
        VkBool32 members[3];
    } features[8];
    size_t feature_count;
};

static struct feature *add_feature(struct device_request *request, VkStructureType type, bool on)
{
    struct feature *feature = &request->features[request->feature_count++];
    feature->members[0] = on;
    chain_add(&request->info, feature, type);
    return feature;
}

#define ADD_FEATURE(name, on) add_feature(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name, on)

static void choose_extensions(struct device_request *request, const struct instance *instance)
{
    struct names *names = &request->names;
    add_name(names, true, "VK_KHR_swapchain");
    add_name(names, script.shared, "VK_KHR_display_swapchain");
    add_name(names, uses_maintenance1(), "VK_EXT_swapchain_maintenance1");
    add_name(names, script.ids == 1, "VK_KHR_present_id");
    add_name(names, script.ids == 1 && script.wait, "VK_KHR_present_wait");
    add_name(names, script.ids == 2 || script.timing, "VK_KHR_present_id2");
    add_name(names, script.ids == 2 && script.wait, "VK_KHR_present_wait2");
    add_name(names, script.timing, "VK_EXT_present_timing");
    add_name(names, script.timing, "VK_KHR_calibrated_timestamps");
    add_name(names, script.timestamps, "VK_EXT_calibrated_timestamps");
    add_name(names, script.google, "VK_GOOGLE_display_timing");

    if (uses_maintenance1())
        ADD_FEATURE(SWAPCHAIN_MAINTENANCE_1_FEATURES_KHR, true);
    if (script.timeline)
        ADD_FEATURE(TIMELINE_SEMAPHORE_FEATURES, true);
    if (script.submit2)
        ADD_FEATURE(SYNCHRONIZATION_2_FEATURES, true);
    if (script.ids == 1)
        ADD_FEATURE(PRESENT_ID_FEATURES_KHR, true);
    if (script.ids == 1 && script.wait)
        ADD_FEATURE(PRESENT_WAIT_FEATURES_KHR, true);
    if (script.ids == 2 || script.false_features)
        ADD_FEATURE(PRESENT_ID_2_FEATURES_KHR, script.ids == 2);
    if (script.ids == 2 && script.wait)
        ADD_FEATURE(PRESENT_WAIT_2_FEATURES_KHR, true);
    if (script.timing || script.false_features) {
        struct feature *timing = ADD_FEATURE(PRESENT_TIMING_FEATURES_EXT, script.timing != 0);
        timing->members[2] = script.timing && script.target;
        VkPhysicalDeviceFeatures2 offered = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
        struct feature both = {{timing->base.sType}};
        if (script.swap_interval) {
            offered.pNext = &both;
            instance->vk.GetPhysicalDeviceFeatures2(instance->gpu, &offered);
            memcpy(timing->members, both.members, sizeof(both.members));
        }
    }
}

static void inspect(const struct device *device)
{
    static VkExtensionProperties extensions[1024];
    uint32_t count = COUNT(extensions);
    const struct instance *instance = device->instance;
    CHECK(instance->vk.EnumerateDeviceExtensionProperties(instance->gpu, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++)
        report("{\"type\":\"extension\",\"name\":\"%s\"}", extensions[i].extensionName);

    static const char *const names[] = {"vkQueuePresentKHR",
                                        "vkQueueSubmit",
                                        "vkQueueSubmit2",
                                        "vkWaitForFences",
                                        "vkCreateComputePipelines",
                                        "vkWaitForPresentKHR",
                                        "vkWaitForPresent2KHR",
                                        "vkGetPastPresentationTimingEXT",
                                        "vkGetPastPresentationTimingGOOGLE",
                                        "vkGetCalibratedTimestampsKHR"};
    for (size_t i = 0; i < COUNT(names); i++) {
        Dl_info owner;
        if (dladdr((void *)device->vk.GetDeviceProcAddr(device->handle, names[i]), &owner))
            report("{\"type\":\"function\",\"name\":\"%s\",\"library\":\"%s\"}", names[i],
                   basename(owner.dli_fname));
    }
}

void device_init(struct device *device, const struct instance *instance)
{
    struct device_request *request = pages_create();
    request->queues = (VkDeviceQueueCreateInfo){
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueCount = script.threads * (script.side_gpu ? 2 : 1),
        .pQueuePriorities = request->priorities,
    };
    request->info =
        (VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &request->queues};
    choose_extensions(request, instance);
    request->info.enabledExtensionCount = request->names.count;
    request->info.ppEnabledExtensionNames = request->names.list;
    chain_add_unknown(&request->info, &request->unknown);
    pages_seal(request, true);

    VkQueueFamilyProperties family;
    uint32_t count = 1;
    instance->vk.GetPhysicalDeviceQueueFamilyProperties(instance->gpu, &count, &family);
    instance->vk.GetPhysicalDeviceProperties(instance->gpu, &device->properties);
    device->timestamp_bits = family.timestampValidBits;
    device->instance = instance;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)instance->get_proc_addr(instance->handle, "vkCreateDevice");
    CHECK(create(instance->gpu, &request->info, NULL, &device->handle));
    pages_destroy(request);
    fill_device_table(
        device->handle, &device->vk,
        (PFN_vkGetDeviceProcAddr)instance->get_proc_addr(instance->handle, "vkGetDeviceProcAddr"));
    if (script.inspect)
        inspect(device);
}
