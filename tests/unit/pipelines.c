/* The naming of pipelines, on a driver that only hands out numbers. */
#include "check.h"
#include "driver/present.h"
#include "stalls/catalogue.h"
#include "stalls/shortlist.h"
#include "stalls/spirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPE(name) VK_STRUCTURE_TYPE_##name

extern const struct ps_feature ps_pipelines_feature;

struct code {
    uint32_t words[64];
    size_t size;
};

/* A fragment shader's first instructions, with a source file if it is given one. */
static struct code code_of(const char *file, uint32_t salt)
{
    struct code code = {{0x07230203, 0x10000, salt, 9, 0, 0x0005000f, 4, 1, 0x6e69616d, 0}, 0};
    uint32_t *end = code.words + 10, length = file ? (uint32_t)strlen(file) / 4 + 3 : 0;
    if (file) {
        memcpy(end, (uint32_t[]){0x00030007, 3, 0x00737563}, 12); /* another string comes first */
        memcpy(end + 3, (uint32_t[]){length << 16 | 7, 2}, 8);
        memcpy(end + 5, file, strlen(file));
        end = mempcpy(end + 3 + length, (uint32_t[]){0x00040003, 0, 0, 2}, 16);
    }
    code.size = (size_t)(end - code.words) * sizeof(uint32_t);
    return code;
}

static bool is_named(struct code code, const char *name)
{
    return strcmp(ps_name_of_code(code.words, code.size).text, name) == 0;
}

static void test_code(void)
{
    CHECK(is_named(code_of("FS_6b31b350", 0), "FS_6b31b350"));
    CHECK(is_named(code_of("/home/ada/game/water.frag", 0), "water.frag"));
    CHECK(is_named(code_of("C:\\Users\\ada\\water.hlsl", 0), "water.hlsl"));
    CHECK(is_named(code_of("bad\xff", 0), "bad\xef\xbf\xbd"));
    CHECK(is_named(code_of(NULL, 0), "frag_c530f2c20e190fce"));
    CHECK(!is_named(code_of(NULL, 1), "frag_c530f2c20e190fce"));
    CHECK(strcmp(ps_name_of_code(NULL, 40).text, "shader_cbf29ce484222325") == 0);
}

/* Each lies alone on the heap, where a sanitizer sees any read beyond it. */
static void test_damaged_code(void)
{
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct code code = code_of("0123456789abcdef.dxil", 0);
        for (int i = rand_r(&seed) % 4; i > 0; i--)
            ((char *)code.words)[20 + rand_r(&seed) % 70] = (char)(rand_r(&seed) % 12 - 2);
        size_t size = (size_t)rand_r(&seed) % (code.size + 1);
        char *copy = malloc(size + 1);
        memcpy(copy + 1, code.words, size);
        CHECK(ps_name_of_code(copy + 1, size).text[0]);
        free(copy);
    }
}

static void test_catalogue_is_bounded(void)
{
    struct ps_catalogue catalogue = {0};
    struct ps_compile named = {0}, early = {0}, late = {0};
    ps_add_shader(&named, "FS_0123456789012345678901234567890123456789");
    for (uint64_t handle = 1; handle <= 200000; handle++)
        ps_catalogue_put(&catalogue, handle, &named);
    ps_catalogue_get(&catalogue, 100000, &early);
    ps_catalogue_get(&catalogue, 200000, &late);
    CHECK(early.shader_count == 1 && late.shader_count == 0);
    CHECK(catalogue.bytes <= PS_MOST_CATALOGUE_BYTES);
    for (uint64_t handle = 1; handle <= 200000; handle++)
        ps_catalogue_remove(&catalogue, handle);
    CHECK(catalogue.bytes == 0 && !catalogue.tree);
}

static void nominate(struct ps_shortlist *list, int tid, double ms)
{
    ps_shortlist_add(list,
                     &(struct ps_candidate){.compile = {0, ms * 1e6, tid, .presents = tid == 1}});
}

static void test_shortlist(void)
{
    static struct ps_shortlist list;
    size_t lines = 0, of_thread_2 = 0;

    /* Long compiles in the background do not crowd out another thread's longest. */
    nominate(&list, 2, 1);
    nominate(&list, 2, 3);
    for (int i = 0; i < 1000; i++)
        nominate(&list, 3 + i % 14, 50 + i);
    nominate(&list, 1, 2);
    CHECK(ps_shortlist_close(&list, 0, true) == PS_SHORTLIST_SIZE);
    CHECK(list.items[0].compile.tid == 1 && list.items[1].compile.end == 1049e6);
    for (size_t i = 0; i < PS_SHORTLIST_SIZE; i++)
        of_thread_2 += list.items[i].compile.tid == 2 && list.items[i].compile.end == 3e6;
    CHECK(of_thread_2 == 1);

    /* 100,000 in the background of 10,000 frames, of which one in 50 is slow. */
    for (int frame = 0; frame < 10000; frame++) {
        for (int i = 0; i < 10; i++)
            nominate(&list, 3 + i, 10);
        size_t count = ps_shortlist_close(&list, frame, frame % 50 == 0);
        CHECK(frame % 50 ? count == 0 : count >= 2);
        lines += count;
    }
    CHECK(lines < 2000);
}

static struct ps_runtime runtime;
static struct ps_device device;
static void *dispatch = &dispatch, *state;
#define DEVICE ((VkDevice)&dispatch)

static void hand_out(void *handles, uint32_t count)
{
    static uint64_t last;
    for (uint32_t i = 0; i < count; i++)
        memcpy((uint64_t *)handles + i, &(uint64_t){++last}, sizeof(last));
}

#define IGNORED __attribute__((unused))
#define ALLOCATOR IGNORED const VkAllocationCallbacks *allocator
#define DEFINE_DRIVER(name, Handle, count, ...)                                                    \
    static VkResult name(IGNORED VkDevice a, __VA_ARGS__, ALLOCATOR, Handle *handles)              \
    {                                                                                              \
        hand_out(handles, count);                                                                  \
        return VK_SUCCESS;                                                                         \
    }
#define BATCH(Info) IGNORED VkPipelineCache cache, uint32_t count, IGNORED const Info *infos
DEFINE_DRIVER(create_graphics, VkPipeline, count, BATCH(VkGraphicsPipelineCreateInfo))
DEFINE_DRIVER(create_compute, VkPipeline, count, BATCH(VkComputePipelineCreateInfo))
DEFINE_DRIVER(create_rays, VkPipeline, count, IGNORED VkDeferredOperationKHR operation,
              BATCH(VkRayTracingPipelineCreateInfoKHR))
DEFINE_DRIVER(create_module, VkShaderModule, 1, IGNORED const VkShaderModuleCreateInfo *info)
DEFINE_DRIVER(create_shaders, VkShaderEXT, count, uint32_t count,
              IGNORED const VkShaderCreateInfoEXT *infos)

static VkResult set_name(IGNORED VkDevice a, IGNORED const VkDebugUtilsObjectNameInfoEXT *info)
{
    return VK_SUCCESS;
}

static void destroy_module(IGNORED VkDevice a, IGNORED VkShaderModule module, ALLOCATOR)
{
}

static void attach(void)
{
    static struct ps_settings settings = {.value[PS_SETTING_STALLS] = 1};
    atomic_store(&runtime.snapshots.current, &settings);
    device.runtime = &runtime;
    device.hooked = (struct ps_device_calls){
        .CreateGraphicsPipelines = create_graphics,
        .CreateComputePipelines = create_compute,
        .CreateRayTracingPipelinesKHR = create_rays,
        .CreateShaderModule = create_module,
        .CreateShadersEXT = create_shaders,
        .SetDebugUtilsObjectNameEXT = set_name,
        .DestroyShaderModule = destroy_module,
    };
    state = ps_pipelines_feature.attach(&device);
    device.addons[device.addon_count++] =
        (struct ps_addon){.feature = &ps_pipelines_feature, .state = state};
    ps_map_add(&ps_devices, ps_dispatch_key(DEVICE), &device);
}

/* Ends a slow frame, and says whether it logged just these, in any order, as "name:shader,". */
static bool logs(size_t count, const char *const *wanted)
{
    static struct ps_present_call call;
    size_t found = 0, logged = 0;
    call.begin_ns += PS_SECOND;
    ps_pipelines_feature.begin_call(state, &call);
    for (struct ps_note *note = atomic_exchange(&runtime.hub.posted, NULL), *next; note;
         note = next, logged++) {
        const struct ps_compile *compile = &((struct ps_compile_note *)note)->compile;
        char text[1024], *end = stpcpy(stpcpy(text, compile->name.text), ":");
        for (size_t i = 0; i < compile->shader_count; i++)
            end = stpcpy(stpcpy(end, compile->shaders[i].text), ",");
        for (size_t i = 0; i < count; i++)
            found += strcmp(text, wanted[i]) == 0;
        next = note->next;
        free(note);
    }
    return found == count && logged == count;
}
#define LOGS(...) logs(PS_COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

static void give_name(VkObjectType type, uint64_t handle, const char *name)
{
    device.hooked.SetDebugUtilsObjectNameEXT(
        DEVICE, &(VkDebugUtilsObjectNameInfoEXT){TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, type,
                                                 handle, name});
}

static VkPipelineShaderStageCreateInfo stage_of(const char *file)
{
    struct code code = code_of(file, 0);
    VkPipelineShaderStageCreateInfo stage = {.sType = TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO)};
    device.hooked.CreateShaderModule(
        DEVICE, &(VkShaderModuleCreateInfo){.codeSize = code.size, .pCode = code.words}, NULL,
        &stage.module);
    return stage;
}

static VkPipeline graphics(VkGraphicsPipelineCreateInfo info)
{
    VkPipeline pipeline;
    device.hooked.CreateGraphicsPipelines(DEVICE, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    return pipeline;
}

static void test_modules_and_debug_names(void)
{
    VkPipelineShaderStageCreateInfo stages[] = {stage_of("a.vert"), stage_of("a.frag")};
    give_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)stages[1].module, "foam");
    give_name(VK_OBJECT_TYPE_BUFFER, (uint64_t)stages[0].module, "of another type");
    give_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)stages[0].module, NULL);
    CHECK(LOGS(":a.vert,", ":foam,"));

    VkGraphicsPipelineCreateInfo info = {.stageCount = 2, .pStages = stages};
    give_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)graphics(info), "water");
    CHECK(LOGS("water:a.vert,foam,"));

    device.hooked.DestroyShaderModule(DEVICE, stages[0].module, NULL);
    graphics(info);
    CHECK(LOGS(":foam,"));
}

static void test_libraries_of_inline_modules(void)
{
    struct code code = code_of("FS_1", 0);
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = code.size,
                                       .pCode = code.words};
    VkDebugUtilsObjectNameInfoEXT name = {TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), &module,
                                          .pObjectName = "skinning"};
    VkPipelineShaderStageCreateInfo stages[] = {{.pNext = &name}, {.pNext = &module}};
    const void *ignored[] = {stages, stages + 1, (void *)8};
    VkGraphicsPipelineLibraryFlagsEXT parts[] = {
        VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
        VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT};
    VkPipelineCreateFlags2CreateInfoKHR flags = {TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR),
                                                 .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR};
    VkPipeline libraries[3];

    for (int i = 0; i < 3; i++) {
        VkGraphicsPipelineLibraryCreateInfoEXT part = {
            TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), i ? &flags : NULL, parts[i]};
        libraries[i] = graphics((VkGraphicsPipelineCreateInfo){
            .pNext = &part, .flags = i ? 0 : flags.flags, .stageCount = 1, .pStages = ignored[i]});
    }
    CHECK(LOGS(":skinning,", ":FS_1,"));

    VkPipelineLibraryCreateInfoKHR link = {TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 3,
                                           libraries};
    graphics(
        (VkGraphicsPipelineCreateInfo){.pNext = &link, .stageCount = 1, .pStages = ignored[2]});
    CHECK(LOGS(":skinning,FS_1,"));
}

static void test_other_kinds(void)
{
    VkPipelineShaderStageCreateInfo stages[] = {stage_of("cull"), stage_of("sort")};
    VkComputePipelineCreateInfo computes[] = {{.stage = stages[0]}, {.stage = stages[1]}};
    VkPipeline made[2];
    CHECK(LOGS(":cull,", ":sort,"));
    device.hooked.CreateComputePipelines(DEVICE, VK_NULL_HANDLE, 2, computes, NULL, made);
    CHECK(LOGS(":cull,", ":sort,"));

    VkPipelineLibraryCreateInfoKHR link = {.libraryCount = 1, .pLibraries = made};
    VkRayTracingPipelineCreateInfoKHR rays[] = {
        {.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .stageCount = 1, .pStages = stages},
        {.stageCount = 1, .pStages = stages + 1, .pLibraryInfo = &link}};
    for (int i = 0; i < 2; i++)
        device.hooked.CreateRayTracingPipelinesKHR(DEVICE, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                   rays + i, NULL, made + i);
    CHECK(LOGS(":cull,", ":sort,cull,"));

    struct code code = code_of("sky.frag", 0);
    VkShaderCreateInfoEXT shader = {.codeSize = code.size, .pCode = code.words};
    VkShaderEXT objects[2];
    device.hooked.CreateShadersEXT(DEVICE, 2, (VkShaderCreateInfoEXT[]){shader, shader}, NULL,
                                   objects);
    give_name(VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)objects[1], "/home/ada/clouds");
    CHECK(LOGS(":sky.frag,", ":clouds,"));
}

int main(void)
{
    test_code();
    test_damaged_code();
    test_catalogue_is_bounded();
    test_shortlist();
    attach();
    test_modules_and_debug_names();
    test_libraries_of_inline_modules();
    test_other_kinds();
    ps_pipelines_feature.detach(state);
    ps_pipelines_feature.free_device(state);
    return 0;
}
