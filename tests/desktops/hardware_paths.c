/*
 * A Vulkan driver that is Debian's lavapipe, made to take the window-system paths of Mesa's
 * hardware drivers. Lavapipe has all of that code, and a few switches in its memory keep it from
 * running. HARDWARE_PATHS names what to turn on beside dma-buf images:
 *
 *   wait     present ids and waits          display  VK_KHR_display, on the first card
 *   timing   those, and present timing      drm      VK_EXT_physical_device_drm
 *
 * It finds the switches by what lies around them in Mesa 26.2, and aborts if it cannot.
 */
#include <vulkan/vulkan_core.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NEED(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "hardware_paths: this Mesa is not as expected: %s\n", #condition);     \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define MESA(name) ((PFN_vk##name)mesa_proc(instance, "vk" #name))
#define EXPORTED(name)                                                                             \
    ((__typeof__(name) *)dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_NODELETE), #name))

#define MOST_EXTENSIONS 1024
/* The end of Mesa's table may be misjudged by this many rows, none of which matter here. */
#define TABLE_SLACK 40
#define MOST_FEATURES 1000
#define MOST_CALLS 64
#define DRM_MAJOR 226
#define FIRST_RENDER_MINOR 128

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance owner, const char *name);
PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance owner, const char *name);
VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);

static PFN_vkGetInstanceProcAddr mesa_proc;
static PFN_vkGetDeviceProcAddr mesa_device_proc;
static PFN_vkGetPhysicalDeviceProperties2 mesa_get_properties;
static PFN_vkEnumeratePhysicalDeviceGroups mesa_list_groups;
static VkInstance instance;

static bool is_wanted(const char *path)
{
    const char *paths = getenv("HARDWARE_PATHS");
    return paths && strstr(paths, path);
}

struct search {
    const void *bytes;
    size_t size;
    void *found;
};

static int search_library(struct dl_phdr_info *library, size_t size, void *data)
{
    struct search *search = data;
    for (int i = 0; strstr(library->dlpi_name, "_lvp") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (!search->found && segment->p_type == PT_LOAD && segment->p_flags == PF_R)
            search->found = memmem((void *)(library->dlpi_addr + segment->p_vaddr),
                                   segment->p_filesz, search->bytes, search->size);
    }
    return search->found != NULL;
}

static void *find_constant(const void *bytes, size_t size)
{
    struct search search = {bytes, size};
    NEED(dl_iterate_phdr(search_library, &search));
    return search.found;
}

/* Mesa has a table of every extension, and says which it offers in an array of the same order. */
struct extensions {
    const VkExtensionProperties *table;
    size_t count;
    bool pattern[MOST_EXTENSIONS];
    bool *offered;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static size_t row_of(const struct extensions *extensions, const char *name)
{
    size_t row = 0;
    while (strcmp(extensions->table[row].extensionName, name) != 0)
        NEED(++row < extensions->count);
    return row;
}

/* Each table starts with Khronos's extensions, so a second run of those is another table. */
static void read_table(struct extensions *extensions, const char *first,
                       const VkExtensionProperties *offered, uint32_t offered_count)
{
    char padded[200] = {0};
    snprintf(padded, sizeof(padded), "%s", first);
    const VkExtensionProperties *table = find_constant(padded, sizeof(padded));
    size_t count = 1;
    while (starts_with(table[count].extensionName, "VK_") &&
           !table[count].extensionName[sizeof(padded)] &&
           (starts_with(table[count - 1].extensionName, "VK_KHR") ||
            !starts_with(table[count].extensionName, "VK_KHR")))
        count++;
    *extensions = (struct extensions){table, count};
    for (uint32_t i = 0; i < offered_count; i++)
        extensions->pattern[row_of(extensions, offered[i].extensionName)] = true;
}

static void offer(const struct extensions *extensions, const char *name)
{
    extensions->offered[row_of(extensions, name)] = true;
}

static int count_features(VkPhysicalDevice gpu, VkStructureType type)
{
    struct {
        VkBaseOutStructure head;
        VkBool32 fields[4];
    } features = {{type}};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features};
    MESA(GetPhysicalDeviceFeatures2)(gpu, &all);
    return (int)(features.fields[0] + features.fields[1] + features.fields[2]);
}

/* The features follow the extensions. Each byte is tried, and stays set if it is one of these. */
static void offer_features(VkPhysicalDevice gpu, const struct extensions *extensions,
                           VkStructureType type, int count)
{
    char *bytes = (char *)extensions->offered + extensions->count - TABLE_SLACK;
    for (int i = 0, before; (before = count_features(gpu, type)) < count; i++) {
        NEED(i < MOST_FEATURES);
        char was = bytes[i];
        bytes[i] = 1;
        if (count_features(gpu, type) == before)
            bytes[i] = was;
    }
}

/* Lavapipe's own clock is CLOCK_MONOTONIC, and so is that of each present stage. */
static VkResult calibrate(VkDevice device, uint32_t count,
                          const VkCalibratedTimestampInfoKHR *infos, uint64_t *times,
                          uint64_t *deviation)
{
    struct timespec clocks[2];
    clock_gettime(CLOCK_MONOTONIC, &clocks[0]);
    clock_gettime(CLOCK_MONOTONIC_RAW, &clocks[1]);
    for (uint32_t i = 0; i < count; i++) {
        struct timespec time =
            clocks[infos[i].timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR];
        times[i] = time.tv_sec * 1000000000ull + time.tv_nsec;
    }
    *deviation = 200;
    return VK_SUCCESS;
}

static VkResult list_domains(VkPhysicalDevice gpu, uint32_t *count, VkTimeDomainKHR *domains)
{
    static const VkTimeDomainKHR all[4] = {
        VK_TIME_DOMAIN_DEVICE_KHR, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR,
        VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR, VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT};
    if (!domains || *count > 4)
        *count = 4;
    if (domains)
        memcpy(domains, all, *count * sizeof(*all));
    return VK_SUCCESS;
}

/*
 * Mesa's window-system code keeps a record in each physical device, which starts with that device
 * and its memory properties. It ends with the driver's functions, in alphabetical order.
 */
static void **find_calls(VkPhysicalDevice gpu)
{
    VkPhysicalDeviceMemoryProperties memory = {0};
    MESA(GetPhysicalDeviceMemoryProperties)(gpu, &memory);
    void **record = (void **)gpu;
    while (record[0] != gpu || memcmp(record + 1, &memory, 3 * sizeof(uint32_t)) != 0)
        NEED(++record < (void **)gpu + 4096);
    void **calls = record;
    while (*calls != (void *)MESA(AllocateMemory))
        NEED(++calls < record + 256);
    return calls;
}

static void **find_call(void **calls, void *function)
{
    void **call = calls;
    while (*call != function)
        NEED(++call < calls + MOST_CALLS);
    return call;
}

/* What lies just before the functions. */
struct switches {
    bool is_software, wants_linear, has_present_wait;
    void *set_ownership;
    bool (*is_same_gpu)(void);
    void *get_blit_queue;
};

static bool is_same_gpu(void)
{
    return true;
}

static void use_dma_bufs(VkPhysicalDevice gpu, void **calls)
{
    struct switches *switches = (struct switches *)calls - 1;
    void **get_memory_fd = find_call(calls, MESA(GetImageSubresourceLayout)) + 1;
    NEED(!*get_memory_fd && switches->is_same_gpu);
    *get_memory_fd = MESA(GetMemoryFdKHR);
    switches->is_same_gpu = is_same_gpu;
    switches->is_software = false;

    /* The flag for modifiers is in the word before the largest size of an image. */
    VkPhysicalDeviceProperties properties;
    MESA(GetPhysicalDeviceProperties)(gpu, &properties);
    uint32_t *word = (uint32_t *)calls;
    while (*--word != properties.limits.maxImageDimension2D)
        NEED(word > (uint32_t *)(calls - 256));
    memset(word - 1, true, sizeof(*word));
}

static void offer_waits(VkPhysicalDevice gpu, void **calls, const struct extensions *extensions)
{
    find_call(calls, MESA(UnmapMemory))[1] = MESA(WaitSemaphores);
    ((struct switches *)calls - 1)->has_present_wait = true;
    static const struct {
        const char *name;
        VkStructureType features;
    } all[] = {
        {"VK_KHR_present_id", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR},
        {"VK_KHR_present_id2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR},
        {"VK_KHR_present_wait", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR},
        {"VK_KHR_present_wait2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR},
    };
    for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++) {
        offer(extensions, all[i].name);
        offer_features(gpu, extensions, all[i].features, 1);
    }
}

static void offer_timing(VkPhysicalDevice gpu, void **calls, const struct extensions *extensions)
{
    void **layout = find_call(calls, MESA(GetImageSubresourceLayout));
    NEED(layout[-4] == (void *)MESA(GetCalibratedTimestampsEXT));
    layout[-4] = calibrate;
    layout[2] = list_domains;
    offer(extensions, "VK_KHR_calibrated_timestamps");
    offer(extensions, "VK_EXT_present_timing");
    offer_features(gpu, extensions, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT,
                   3);
}

static void take_display(VkPhysicalDevice gpu)
{
    char connector[16];
    FILE *file = fopen("/sys/class/drm/card0-Virtual-1/connector_id", "r");
    NEED(file && fgets(connector, sizeof(connector), file));
    fclose(file);
    int card = open("/dev/dri/card0", O_RDWR);
    VkDisplayKHR display;
    NEED(MESA(GetDrmDisplayEXT)(gpu, card, atoi(connector), &display) == VK_SUCCESS);
    NEED(MESA(AcquireDrmDisplayEXT)(gpu, card, display) == VK_SUCCESS);
}

static void change(VkPhysicalDevice gpu)
{
    static VkExtensionProperties offered[MOST_EXTENSIONS];
    void **calls = find_calls(gpu);
    if (!((struct switches *)calls - 1)->is_software)
        return;

    struct extensions extensions;
    uint32_t count = MOST_EXTENSIONS;
    MESA(EnumerateDeviceExtensionProperties)(gpu, NULL, &count, offered);
    read_table(&extensions, "VK_KHR_8bit_storage", offered, count);
    extensions.offered = memmem(gpu, 4096, extensions.pattern, extensions.count - TABLE_SLACK);
    NEED(extensions.offered);

    use_dma_bufs(gpu, calls);
    if (is_wanted("wait") || is_wanted("timing"))
        offer_waits(gpu, calls, &extensions);
    if (is_wanted("timing"))
        offer_timing(gpu, calls, &extensions);
    if (is_wanted("drm"))
        offer(&extensions, "VK_EXT_physical_device_drm");
    if (is_wanted("display"))
        take_display(gpu);
}

/* The instance's extensions are a constant of the library. */
static void offer_display(void)
{
    VkExtensionProperties offered[100];
    uint32_t count = 100;
    struct extensions extensions;
    MESA(EnumerateInstanceExtensionProperties)(NULL, &count, offered);
    read_table(&extensions, "VK_KHR_android_surface", offered, count);
    extensions.offered = find_constant(extensions.pattern, extensions.count);
    size_t offset = (uintptr_t)extensions.offered % getpagesize();
    mprotect(extensions.offered - offset, offset + extensions.count, PROT_READ | PROT_WRITE);
    offer(&extensions, "VK_KHR_display");
    offer(&extensions, "VK_EXT_direct_mode_display");
    offer(&extensions, "VK_EXT_acquire_drm_display");
}

/* The window-system code calls functions of Vulkan 1.2, which an older instance would lack. */
static VkResult create_instance(const VkInstanceCreateInfo *asked,
                                const VkAllocationCallbacks *allocator, VkInstance *created)
{
    const char *names[64];
    VkInstanceCreateInfo info = *asked;
    VkApplicationInfo app = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (asked->pApplicationInfo)
        app = *asked->pApplicationInfo;
    if (app.apiVersion < VK_API_VERSION_1_3)
        app.apiVersion = VK_API_VERSION_1_3;
    for (uint32_t i = 0; i < asked->enabledExtensionCount; i++)
        names[i] = asked->ppEnabledExtensionNames[i];
    if (is_wanted("display"))
        names[info.enabledExtensionCount++] = "VK_EXT_acquire_drm_display";
    info.pApplicationInfo = &app;
    info.ppEnabledExtensionNames = names;
    return ((PFN_vkCreateInstance)mesa_proc(NULL, "vkCreateInstance"))(&info, allocator, created);
}

static VkResult list_gpus(VkInstance owner, uint32_t *count, VkPhysicalDevice *gpus)
{
    instance = owner;
    VkResult result = MESA(EnumeratePhysicalDevices)(instance, count, gpus);
    if (gpus && *count)
        change(gpus[0]);
    return result;
}

static VkResult list_groups(VkInstance owner, uint32_t *count,
                            VkPhysicalDeviceGroupProperties *groups)
{
    instance = owner;
    VkResult result = mesa_list_groups(instance, count, groups);
    if (groups && *count)
        change(groups->physicalDevices[0]);
    return result;
}

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *properties)
{
    mesa_get_properties(gpu, properties);
    for (VkPhysicalDeviceDrmPropertiesEXT *each = properties->pNext; each; each = each->pNext) {
        if (each->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT && is_wanted("drm"))
            *each = (VkPhysicalDeviceDrmPropertiesEXT){
                each->sType, each->pNext, true, true, DRM_MAJOR, 0, DRM_MAJOR, FIRST_RENDER_MINOR};
    }
}

/*
 * One of gamescope's threads compiles every pipeline that it might ever need, which would keep the
 * guest's only CPU busy for minutes. Without it, gamescope compiles those that it does need.
 */
static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    while (!strcmp(thread, "gamescope-shdr"))
        pause();
    return ((PFN_vkCreateComputePipelines)mesa_device_proc(device, "vkCreateComputePipelines"))(
        device, cache, count, infos, allocator, pipelines);
}

static PFN_vkVoidFunction get_device_proc(VkDevice device, const char *name)
{
    PFN_vkVoidFunction function = mesa_device_proc(device, name);
    if (!strcmp(name, "vkCreateComputePipelines"))
        return (PFN_vkVoidFunction)create_pipelines;
    return function && is_wanted("timing") && starts_with(name, "vkGetCalibratedTimestamps")
               ? (PFN_vkVoidFunction)calibrate
               : function;
}

static bool is_domain_query(const char *name)
{
    return is_wanted("timing") && starts_with(name, "vkGetPhysicalDeviceCalibrateableTimeDomains");
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance owner, const char *name)
{
    static const struct {
        const char *start;
        void *ours, *mesa;
    } hooks[] = {
        {"vkCreateInstance", create_instance},
        {"vkEnumeratePhysicalDevices", list_gpus},
        {"vkEnumeratePhysicalDeviceGroups", list_groups, &mesa_list_groups},
        {"vkGetPhysicalDeviceProperties2", get_properties, &mesa_get_properties},
        {"vkGetDeviceProcAddr", get_device_proc, &mesa_device_proc},
    };
    if (!mesa_proc) {
        mesa_proc = EXPORTED(vk_icdGetInstanceProcAddr);
        if (is_wanted("display"))
            offer_display();
    }
    PFN_vkVoidFunction function = mesa_proc(owner, name);
    for (size_t i = 0; function && i < sizeof(hooks) / sizeof(*hooks); i++) {
        if (!starts_with(name, hooks[i].start))
            continue;
        if (hooks[i].mesa)
            memcpy(hooks[i].mesa, &function, sizeof(function));
        return hooks[i].ours;
    }
    return function && is_domain_query(name) ? (PFN_vkVoidFunction)list_domains : function;
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance owner, const char *name)
{
    return is_domain_query(name) ? (PFN_vkVoidFunction)list_domains
                                 : EXPORTED(vk_icdGetPhysicalDeviceProcAddr)(owner, name);
}

/* From version 7 on, the loader could reach Mesa's entry points through its own. */
VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    *version = *version < 6 ? *version : 6;
    return EXPORTED(vk_icdNegotiateLoaderICDInterfaceVersion)(version);
}
