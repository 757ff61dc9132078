#include "hooks/device_plan.h"

#include "base/memory.h"
#include "base/say.h"

/* Several times what Vulkan has defined. */
#define MOST_EXTENSIONS 2048

enum extension {
    TIMING,
    DISPLAY_TIMING,
    ID1,
    ID2,
    WAIT1,
    WAIT2,
    CALIBRATE_KHR,
    CALIBRATE_EXT,
    RESET_QUERIES,
    NAME_DRIVER,
    NAME_BUS,
    EXTENSIONS,
};

static const struct {
    const char *name, *functions[4];
} extensions[EXTENSIONS] = {
    [TIMING] = {VK_EXT_PRESENT_TIMING_EXTENSION_NAME,
                {"vkSetSwapchainPresentTimingQueueSizeEXT", "vkGetSwapchainTimingPropertiesEXT",
                 "vkGetSwapchainTimeDomainPropertiesEXT", "vkGetPastPresentationTimingEXT"}},
    [DISPLAY_TIMING] = {VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME,
                        {"vkGetRefreshCycleDurationGOOGLE", "vkGetPastPresentationTimingGOOGLE"}},
    [ID1] = {VK_KHR_PRESENT_ID_EXTENSION_NAME, {NULL}},
    [ID2] = {VK_KHR_PRESENT_ID_2_EXTENSION_NAME, {NULL}},
    [WAIT1] = {VK_KHR_PRESENT_WAIT_EXTENSION_NAME, {"vkWaitForPresentKHR"}},
    [WAIT2] = {VK_KHR_PRESENT_WAIT_2_EXTENSION_NAME, {"vkWaitForPresent2KHR"}},
    [CALIBRATE_KHR] = {VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                       {"vkGetCalibratedTimestampsKHR"}},
    [CALIBRATE_EXT] = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                       {"vkGetCalibratedTimestampsEXT"}},
    [RESET_QUERIES] = {VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, {"vkResetQueryPoolEXT"}},
    [NAME_DRIVER] = {VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, {NULL}},
    [NAME_BUS] = {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, {NULL}},
};

/* What the driver has. An extension whose feature is off counts as missing. */
struct support {
    bool has[EXTENSIONS];
    VkPhysicalDevicePresentTimingFeaturesEXT timing;
};

static bool enables(const VkDeviceCreateInfo *info, const char *name)
{
    return ps_names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount, name);
}

struct ps_app_extensions ps_app_extensions(const VkDeviceCreateInfo *info)
{
    return (struct ps_app_extensions){
        .swapchain = enables(info, VK_KHR_SWAPCHAIN_EXTENSION_NAME),
        .timing = enables(info, extensions[TIMING].name),
        .display_timing = enables(info, extensions[DISPLAY_TIMING].name),
        .id1 = enables(info, extensions[ID1].name),
        .id2 = enables(info, extensions[ID2].name),
        .waits = enables(info, extensions[WAIT1].name) || enables(info, extensions[WAIT2].name),
    };
}

static bool list_extensions(const struct ps_instance *instance, VkPhysicalDevice physical,
                            struct support *support)
{
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        instance->vk.EnumerateDeviceExtensionProperties;
    /* The loader searches its folders on each call, so we do not ask for the count first. */
    uint32_t count = MOST_EXTENSIONS;
    VkExtensionProperties *offered = malloc(count * sizeof(*offered));
    if (!offered)
        return false;
    bool listed = enumerate(physical, NULL, &count, offered) >= 0;
    for (uint32_t i = 0; listed && i < count; i++) {
        for (int known = 0; known < EXTENSIONS; known++)
            support->has[known] |= strcmp(offered[i].extensionName, extensions[known].name) == 0;
    }
    free(offered);
    return listed;
}

static void query_features(const struct ps_instance *instance, VkPhysicalDevice physical,
                           struct support *support)
{
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDevicePresentIdFeaturesKHR id1 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR};
    VkPhysicalDevicePresentId2FeaturesKHR id2 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR};
    VkPhysicalDevicePresentWaitFeaturesKHR wait1 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR};
    VkPhysicalDevicePresentWait2FeaturesKHR wait2 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR};
    support->timing.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT;

    void *const structures[EXTENSIONS] = {[TIMING] = &support->timing,
                                          [ID1] = &id1,
                                          [ID2] = &id2,
                                          [WAIT1] = &wait1,
                                          [WAIT2] = &wait2};
    bool *has = support->has;
    for (int i = 0; i < EXTENSIONS; i++) {
        if (has[i] && structures[i])
            ps_chain_link(&all, structures[i]);
    }
    instance->vk.GetPhysicalDeviceFeatures2KHR(physical, &all);

    has[TIMING] =
        support->timing.presentTiming && has[ID2] && (has[CALIBRATE_KHR] || has[CALIBRATE_EXT]);
    has[ID1] = id1.presentId;
    has[ID2] = id2.presentId2;
    has[WAIT1] = wait1.presentWait && has[ID1];
    has[WAIT2] = wait2.presentWait2 && has[ID2];
}

static void add_extension(struct ps_device_plan *plan, enum extension extension)
{
    uint32_t before = plan->extensions.count;
    ps_name_list_add(&plan->extensions, extensions[extension].name);
    if (plan->extensions.count > before) {
        plan->can.added |= 1u << extension;
        ps_say(PS_DEBUG, "adding %s to the device", extensions[extension].name);
    }
}

/* Sets the VkBool32 at `offset`, copying the app's structure only if that is needed. */
static bool set_feature(struct ps_device_plan *plan, VkStructureType type, size_t offset)
{
    const char *found = ps_chain_find(&plan->info, type);
    if (found && *(const VkBool32 *)(found + offset))
        return true;
    char *writable = ps_chain_edit(&plan->chain, type);
    if (writable)
        *(VkBool32 *)(writable + offset) = VK_TRUE;
    return writable != NULL;
}

#define SET_FEATURE(plan, TYPE, structure, member)                                                 \
    set_feature(plan, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE,                                    \
                offsetof(VkPhysicalDevice##structure, member))
#define SET_TIMING_FEATURE(plan, member)                                                           \
    SET_FEATURE(plan, PRESENT_TIMING_FEATURES_EXT, PresentTimingFeaturesEXT, member)

/* Adds the extension if its feature could be set, and returns whether that was so. */
static bool add_if_set(struct ps_device_plan *plan, enum extension extension, bool is_set)
{
    if (is_set)
        add_extension(plan, extension);
    return is_set;
}

#define ENABLE(plan, extension, ...) add_if_set(plan, extension, SET_FEATURE(plan, __VA_ARGS__))

static bool wants(const struct ps_device_plan *plan, enum ps_source_kind source)
{
    int chosen = ps_choice(plan->settings, PS_SETTING_SOURCE);
    return chosen == PS_SOURCE_AUTO || chosen == (int)source;
}

static void add_timing(struct ps_device_plan *plan, const struct support *support,
                       const struct ps_app_extensions *app)
{
    struct ps_abilities *can = &plan->can;
    if (!support->has[TIMING])
        can->timing_fault = "the driver lacks VK_EXT_present_timing";
    else if (app->display_timing && !app->timing)
        can->timing_fault = "it conflicts with the app's VK_GOOGLE_display_timing";
    else if (!SET_TIMING_FEATURE(plan, presentTiming))
        can->timing_fault = "the app's features follow a structure newer than this layer";
    if (can->timing_fault)
        return;

    can->timing = true;
    add_extension(plan, TIMING);
    add_extension(plan, ID2);
    if (ps_may_cap(plan->settings) && support->timing.presentAtAbsoluteTime)
        can->absolute_targets = SET_TIMING_FEATURE(plan, presentAtAbsoluteTime);
    if (ps_may_cap(plan->settings) && support->timing.presentAtRelativeTime)
        can->relative_targets = SET_TIMING_FEATURE(plan, presentAtRelativeTime);
}

static void add_display_timing(struct ps_device_plan *plan, const bool *has,
                               const struct ps_app_extensions *app)
{
    /* Mesa crashes on a device that has both kinds of timing, so we never bring them together. */
    bool is_ours = has[DISPLAY_TIMING] && wants(plan, PS_SOURCE_DISPLAY_TIMING) &&
                   !plan->can.timing && !app->timing;
    plan->can.display_timing = app->display_timing || is_ours;
    if (is_ours)
        add_extension(plan, DISPLAY_TIMING);
}

static void add_ids_and_waits(struct ps_device_plan *plan, const bool *has)
{
    struct ps_abilities *can = &plan->can;
    bool waits = wants(plan, PS_SOURCE_PRESENT_WAIT) || ps_may_limit(plan->settings);

    if (has[ID2] && (can->timing || (waits && has[WAIT2])))
        can->id2 = ENABLE(plan, ID2, PRESENT_ID_2_FEATURES_KHR, PresentId2FeaturesKHR, presentId2);
    if (waits && can->id2 && has[WAIT2])
        can->wait2 =
            ENABLE(plan, WAIT2, PRESENT_WAIT_2_FEATURES_KHR, PresentWait2FeaturesKHR, presentWait2);
    if (waits && has[WAIT1])
        can->id1 = ENABLE(plan, ID1, PRESENT_ID_FEATURES_KHR, PresentIdFeaturesKHR, presentId);
    if (can->id1)
        can->wait1 =
            ENABLE(plan, WAIT1, PRESENT_WAIT_FEATURES_KHR, PresentWaitFeaturesKHR, presentWait);
}

static void add_calibration(struct ps_device_plan *plan, const bool *has)
{
    plan->can.calibrate_khr = has[CALIBRATE_KHR];
    plan->can.calibrate_ext = has[CALIBRATE_EXT] && !has[CALIBRATE_KHR];
    if (has[CALIBRATE_KHR] || has[CALIBRATE_EXT])
        add_extension(plan, has[CALIBRATE_KHR] ? CALIBRATE_KHR : CALIBRATE_EXT);
}

static bool add_query_reset(struct ps_device_plan *plan)
{
    /* A feature that Vulkan 1.2 absorbed may not stand beside that version's own structure. */
    if (ps_chain_find(&plan->info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES))
        return ENABLE(plan, RESET_QUERIES, VULKAN_1_2_FEATURES, Vulkan12Features, hostQueryReset);
    return ENABLE(plan, RESET_QUERIES, HOST_QUERY_RESET_FEATURES, HostQueryResetFeatures,
                  hostQueryReset);
}

static bool can_query(const struct ps_instance *instance, VkPhysicalDevice physical)
{
    if (!instance->can_query || !instance->queries_need_1_1)
        return instance->can_query;
    VkPhysicalDeviceProperties properties;
    instance->vk.GetPhysicalDeviceProperties(physical, &properties);
    return instance->api_version >= VK_API_VERSION_1_1 &&
           properties.apiVersion >= VK_API_VERSION_1_1;
}

bool ps_device_plan_init(struct ps_device_plan *plan, const struct ps_device *device,
                         const VkDeviceCreateInfo *info)
{
    struct support support = {0};
    struct ps_abilities *can = &plan->can;
    *can = (struct ps_abilities){0};
    plan->settings = ps_settings_of(device->runtime);
    plan->extensions.names = NULL;
    if (!can_query(device->instance, device->physical)) {
        can->fault = "the instance extensions that it needs could not be enabled";
        return false;
    }
    if (list_extensions(device->instance, device->physical, &support))
        ps_name_list_init(&plan->extensions, info->ppEnabledExtensionNames,
                          info->enabledExtensionCount);
    if (!plan->extensions.names) {
        can->fault = "there was no memory to add extensions to the device";
        ps_warn_out_of_memory();
        return false;
    }
    query_features(device->instance, device->physical, &support);
    plan->info = *info;
    plan->chain = ps_chain_begin(&plan->info, plan->storage, sizeof(plan->storage));

    const bool *has = support.has;
    bool times_gpu = ps_choice(plan->settings, PS_SETTING_GPU);
    if (wants(plan, PS_SOURCE_PRESENT_TIMING))
        add_timing(plan, &support, &device->app);
    add_display_timing(plan, has, &device->app);
    add_ids_and_waits(plan, has);
    if (can->timing || times_gpu)
        add_calibration(plan, has);
    if (times_gpu && has[RESET_QUERIES])
        can->reset_queries = add_query_reset(plan);
    can->name_driver = has[NAME_DRIVER];
    can->name_bus = has[NAME_BUS];

    plan->info.enabledExtensionCount = plan->extensions.count;
    plan->info.ppEnabledExtensionNames = plan->extensions.names;
    return true;
}

void ps_device_plan_finish(struct ps_device_plan *plan)
{
    free(plan->extensions.names);
}

bool ps_is_added_function(const struct ps_abilities *can, const char *name)
{
    for (int i = 0; i < EXTENSIONS; i++) {
        const char *const *functions = extensions[i].functions;
        for (size_t j = 0; j < PS_COUNT(extensions[i].functions) && functions[j]; j++) {
            if (can->added & 1u << i && strcmp(functions[j], name) == 0)
                return true;
        }
    }
    return false;
}
