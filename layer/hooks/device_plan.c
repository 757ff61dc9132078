#include "hooks/device_plan.h"

#include "base/memory.h"
#include "base/say.h"

/* Several times what Vulkan has defined. */
#define MOST_EXTENSIONS 2048

struct extension {
    size_t place; /* in a struct ps_extensions */
    const char *name;
    VkStructureType features;
};

#define DESCRIBE(word, name, features, calls)                                                      \
    {offsetof(struct ps_extensions, word), name, features},
static const struct extension extensions[] = {PS_EXTENSIONS(DESCRIBE, PS_DECLARE_CALL)};

#define EXTENSION(word) (&extensions[offsetof(struct ps_extensions, word) / sizeof(bool)])

/* Each extension's structure of features is the first part of this one. */
union features {
    struct {
        VkBaseOutStructure base;
        VkBool32 is_on;
    } first;
    VkPhysicalDevicePresentTimingFeaturesEXT timing;
};

/* What the driver has. An extension whose feature is off counts as missing. */
struct support {
    struct ps_extensions has;
    union features features[PS_COUNT(extensions)];
};

static bool *member(struct ps_extensions *set, const struct extension *extension)
{
    return (bool *)((char *)set + extension->place);
}

static void note_name(struct ps_extensions *set, const char *name)
{
    for (size_t i = 0; i < PS_COUNT(extensions); i++)
        *member(set, &extensions[i]) |= strcmp(name, extensions[i].name) == 0;
}

struct ps_extensions ps_app_extensions(const VkDeviceCreateInfo *info)
{
    struct ps_extensions app = {0};
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        note_name(&app, info->ppEnabledExtensionNames[i]);
    return app;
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
    for (uint32_t i = 0; listed && i < count; i++)
        note_name(&support->has, offered[i].extensionName);
    free(offered);
    return listed;
}

static void query_features(const struct ps_instance *instance, VkPhysicalDevice physical,
                           struct support *support)
{
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    struct ps_extensions *has = &support->has;
    for (size_t i = 0; i < PS_COUNT(extensions); i++) {
        support->features[i].first.base.sType = extensions[i].features;
        if (extensions[i].features && *member(has, &extensions[i]))
            ps_chain_link(&all, &support->features[i]);
    }
    instance->vk.GetPhysicalDeviceFeatures2KHR(physical, &all);

    bool offers_id2 = has->id2;
    for (size_t i = 0; i < PS_COUNT(extensions); i++) {
        if (extensions[i].features)
            *member(has, &extensions[i]) = support->features[i].first.is_on;
    }
    has->timing &= offers_id2 && (has->calibrate_khr || has->calibrate_ext);
    has->wait1 &= has->id1;
    has->wait2 &= has->id2;
}

static void add_name(struct ps_device_plan *plan, const struct extension *extension)
{
    uint32_t before = plan->extensions.count;
    ps_name_list_add(&plan->extensions, extension->name);
    if (plan->extensions.count > before) {
        *member(&plan->added.ours, extension) = true;
        ps_say(PS_DEBUG, "adding %s to the device", extension->name);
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

/* Enables the extension with its first feature. Returns false if that could not be set. */
static bool enable(struct ps_device_plan *plan, const struct extension *extension)
{
    VkStructureType type = extension->features;
    size_t offset = offsetof(union features, first.is_on);
    /* A feature that Vulkan 1.2 absorbed may not stand beside that version's own structure. */
    if (extension == EXTENSION(reset_queries) &&
        ps_chain_find(&plan->info, PS_FEATURES(VULKAN_1_2_FEATURES))) {
        type = PS_FEATURES(VULKAN_1_2_FEATURES);
        offset = offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset);
    }
    if (type && !set_feature(plan, type, offset))
        return false;
    add_name(plan, extension);
    *member(&plan->can, extension) = true;
    return true;
}

static bool wants(const struct ps_device_plan *plan, enum ps_source_kind source)
{
    int chosen = ps_choice(plan->settings, PS_SETTING_SOURCE);
    return chosen == PS_SOURCE_AUTO || chosen == (int)source;
}

/* Under gamescope, only its own layer's kind of timing takes the targets that keep a cap even. */
static bool paces_by_display_timing(const struct ps_device_plan *plan,
                                    const struct support *support, const struct ps_device *device)
{
    double rate = plan->settings->value[PS_SETTING_FPS];
    return device->quirks.is_under_gamescope && support->has.display_timing &&
           !device->app.timing && !device->quirks.engine_translates && rate > 0 &&
           rate != PS_AUTO && wants(plan, PS_SOURCE_DISPLAY_TIMING);
}

static void add_timing(struct ps_device_plan *plan, const struct support *support,
                       const struct ps_device *device)
{
    const struct ps_extensions *app = &device->app;
    const struct extension *timing = EXTENSION(timing);
    struct ps_additions *added = &plan->added;
    if (!support->has.timing)
        added->timing_fault = "the driver lacks VK_EXT_present_timing";
    else if (device->quirks.newer_present_extensions_hang)
        added->timing_fault = "it can hang NVIDIA's drivers before 595";
    else if (app->timing && device->quirks.resize_drops_records)
        added->timing_fault = "Arm's layer would lose the app's own records if it were shared";
    else if (app->display_timing && !app->timing)
        added->timing_fault = "it conflicts with the app's VK_GOOGLE_display_timing";
    else if (paces_by_display_timing(plan, support, device))
        added->timing_fault = "under gamescope it takes no target times, which the frame cap needs";
    else if (!enable(plan, timing))
        added->timing_fault = "the app's features follow a structure newer than this layer";
    if (added->timing_fault)
        return;

    add_name(plan, EXTENSION(id2));
    const union features *offered = &support->features[timing - extensions];
    if (ps_may_cap(plan->settings) && offered->timing.presentAtAbsoluteTime)
        added->absolute_targets = set_feature(
            plan, timing->features, offsetof(union features, timing.presentAtAbsoluteTime));
    if (ps_may_cap(plan->settings) && offered->timing.presentAtRelativeTime)
        added->relative_targets = set_feature(
            plan, timing->features, offsetof(union features, timing.presentAtRelativeTime));
}

static void add_display_timing(struct ps_device_plan *plan, const struct ps_extensions *has,
                               const struct ps_extensions *app)
{
    plan->can.display_timing = app->display_timing;
    /* Mesa crashes on a device that has both kinds of timing, so we never bring them together. */
    if (has->display_timing && wants(plan, PS_SOURCE_DISPLAY_TIMING) && !plan->can.timing &&
        !app->timing)
        enable(plan, EXTENSION(display_timing));
}

static void add_ids_and_waits(struct ps_device_plan *plan, const struct ps_extensions *has)
{
    bool waits = wants(plan, PS_SOURCE_PRESENT_WAIT) || ps_may_limit(plan->settings);
    if (has->id2 && (plan->can.timing || (waits && has->wait2)))
        enable(plan, EXTENSION(id2));
    if (waits && plan->can.id2 && has->wait2)
        enable(plan, EXTENSION(wait2));
    if (waits && has->wait1 && enable(plan, EXTENSION(id1)))
        enable(plan, EXTENSION(wait1));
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

bool ps_device_plan_init(struct ps_device_plan *plan, struct ps_device *device,
                         const VkDeviceCreateInfo *info)
{
    struct support support = {0};
    struct ps_extensions *can = &plan->can;
    *can = (struct ps_extensions){0};
    plan->added = (struct ps_additions){0};
    plan->settings = ps_settings_of(device->runtime);
    plan->extensions.names = NULL;
    bool may_query = can_query(device->instance, device->physical);
    bool is_listed = may_query && list_extensions(device->instance, device->physical, &support);
    ps_identify_driver(device, &support.has);
    if (!may_query) {
        plan->added.fault = "the instance extensions that it needs could not be enabled";
        return false;
    }
    if (is_listed)
        ps_name_list_init(&plan->extensions, info->ppEnabledExtensionNames,
                          info->enabledExtensionCount);
    if (!plan->extensions.names) {
        plan->added.fault = "there was no memory to add extensions to the device";
        ps_warn_out_of_memory();
        return false;
    }
    query_features(device->instance, device->physical, &support);
    plan->info = *info;
    plan->chain = ps_chain_begin(&plan->info, plan->storage, sizeof(plan->storage));

    if (device->quirks.newer_present_extensions_hang)
        support.has.id2 = support.has.wait2 = false;

    const struct ps_extensions *has = &support.has;
    bool times_gpu = ps_choice(plan->settings, PS_SETTING_GPU);
    if (wants(plan, PS_SOURCE_PRESENT_TIMING))
        add_timing(plan, &support, device);
    add_display_timing(plan, has, &device->app);
    add_ids_and_waits(plan, has);
    if ((can->timing || times_gpu) && (has->calibrate_khr || has->calibrate_ext))
        enable(plan, has->calibrate_khr ? EXTENSION(calibrate_khr) : EXTENSION(calibrate_ext));
    if (times_gpu && has->reset_queries)
        enable(plan, EXTENSION(reset_queries));

    plan->info.enabledExtensionCount = plan->extensions.count;
    plan->info.ppEnabledExtensionNames = plan->extensions.names;
    return true;
}

void ps_device_plan_finish(struct ps_device_plan *plan)
{
    free(plan->extensions.names);
}

void ps_hide_added_calls(struct ps_device *device)
{
#define HIDE(call) device->hooked.call = NULL;
#define HIDE_IF_OURS(word, name, features, hide_calls)                                             \
    if (device->added.ours.word) {                                                                 \
        hide_calls                                                                                 \
    }
    PS_EXTENSIONS(HIDE_IF_OURS, HIDE)
}
