/*
 * PRESENTSCOPE_STALLS: names the pipelines and shaders whose creation may have delayed a frame.
 * The threads that create them share one lock, which none holds in the driver, and for which a
 * present never waits.
 */
#include "stalls/pipelines.h"

#include "base/hot.h"
#include "base/thread.h"
#include "driver/present.h"
#include "stalls/catalogue.h"
#include "stalls/shortlist.h"
#include "stalls/spirv.h"

#include <presentscope/causes.h>
#include <pthread.h>
#include <stdlib.h>

#define PRESENTERS 8
#define NAMED_OF_BATCH 4
#define SURELY_SLOW_NS (50 * PS_MS)

/* The feature's state, which is all that most presents touch. */
struct frames {
    _Atomic int64_t presents, present_ns, usual_ns;
    atomic_bool has_candidates;
    struct pipelines *pipelines;
    _Atomic pthread_t presenters[PRESENTERS]; /* the latest, the newest first */
};

struct pipelines {
    struct frames *frames;
    atomic_bool was_slow;
    struct ps_runtime *runtime;

    pthread_mutex_t lock;
    struct ps_catalogue modules, libraries;
    struct ps_shortlist shortlist;
    struct ps_device_calls next;
};

/* What the kinds of pipeline have in common. */
struct recipe {
    VkPipelineCreateFlags flags;
    const void *info;
    uint32_t stage_count;
    const VkPipelineShaderStageCreateInfo *stages;
    const VkPipelineLibraryCreateInfoKHR *libraries;
};

extern const struct ps_feature ps_pipelines_feature;

static struct pipelines *state_of(VkDevice device)
{
    const struct frames *frames = ps_device_state(ps_device_of(device), &ps_pipelines_feature);
    return frames ? frames->pipelines : NULL;
}

/* In the child of a fork, a thread that no longer exists may hold the lock. */
static bool lock(struct pipelines *state)
{
    return !state->runtime->is_inherited && pthread_mutex_lock(&state->lock) == 0;
}

static void unlock(struct pipelines *state)
{
    pthread_mutex_unlock(&state->lock);
}

/* Of a call that has just returned. */
static struct ps_compile timed_call(struct pipelines *state, int64_t begin_ns, uint32_t batch)
{
    struct ps_compile call = {(double)begin_ns, (double)ps_now(), ps_own_tid(), .batch = batch};
    for (int i = 0; i < PRESENTERS; i++)
        call.presents |=
            pthread_equal(atomic_load(&state->frames->presenters[i]), pthread_self()) != 0;
    return call;
}

static void nominate_locked(struct pipelines *state, const struct ps_candidate *candidate)
{
    ps_shortlist_add(&state->shortlist, candidate);
    atomic_store(&state->frames->has_candidates, true);
}

static bool is_library(struct recipe recipe)
{
    const VkPipelineCreateFlags2CreateInfoKHR *more =
        ps_chain_find(recipe.info, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return (more ? more->flags : recipe.flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
}

/* Where a pipeline has no shaders of its own, the driver ignores its stages, whatever they are. */
static struct recipe graphics_recipe(const VkGraphicsPipelineCreateInfo *info)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        ps_chain_find(info, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    struct recipe recipe = {
        info->flags, info, info->stageCount, info->pStages,
        ps_chain_find(info, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)};
    bool has_shaders =
        parts ? parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
              : !is_library(recipe) && !(recipe.libraries && recipe.libraries->libraryCount);
    recipe.stage_count = has_shaders && recipe.stages ? recipe.stage_count : 0;
    return recipe;
}

static struct recipe compute_recipe(const VkComputePipelineCreateInfo *info)
{
    return (struct recipe){info->flags, info, 1, &info->stage, NULL};
}

static struct recipe ray_recipe(const VkRayTracingPipelineCreateInfoKHR *info)
{
    return (struct recipe){info->flags, info, info->stageCount, info->pStages, info->pLibraryInfo};
}

static struct recipe old_ray_recipe(const VkRayTracingPipelineCreateInfoNV *info)
{
    return (struct recipe){info->flags, info, info->stageCount, info->pStages, NULL};
}

static void name_stage(struct pipelines *state, const VkPipelineShaderStageCreateInfo *stage,
                       struct ps_compile *compile)
{
    const VkDebugUtilsObjectNameInfoEXT *given =
        ps_chain_find(stage, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const VkShaderModuleCreateInfo *code =
        ps_chain_find(stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);

    if (given && given->pObjectName && given->pObjectName[0]) {
        ps_add_shader(compile, given->pObjectName);
    } else if (!stage->module && code) {
        ps_add_shader(compile, ps_name_of_code(code->pCode, code->codeSize).text);
    } else if (lock(state)) {
        ps_catalogue_get(&state->modules, (uint64_t)stage->module, compile);
        unlock(state);
    }
}

static void take_pipeline(struct pipelines *state, const struct ps_compile *call, uint32_t index,
                          struct recipe recipe, VkPipeline pipeline)
{
    struct ps_candidate candidate = {*call, (uint64_t)pipeline, true};
    struct ps_compile *compile = &candidate.compile;
    if (index >= NAMED_OF_BATCH && !is_library(recipe))
        return;
    for (uint32_t i = 0; i < recipe.stage_count && compile->shader_count < PS_MOST_SHADERS; i++)
        name_stage(state, &recipe.stages[i], compile);
    if (!lock(state))
        return;
    for (uint32_t i = 0; recipe.libraries && i < recipe.libraries->libraryCount; i++)
        ps_catalogue_get(&state->libraries, (uint64_t)recipe.libraries->pLibraries[i], compile);
    if (is_library(recipe))
        ps_catalogue_put(&state->libraries, candidate.handle, compile);
    if (index < NAMED_OF_BATCH)
        nominate_locked(state, &candidate);
    unlock(state);
}

/* A deferred call has not yet written its handles. */
#define TAKE_PIPELINES(recipe_of, creation)                                                        \
    struct pipelines *state = state_of(device);                                                    \
    int64_t begin_ns = ps_now();                                                                   \
    VkResult result = state->next.creation;                                                        \
    struct ps_compile call = timed_call(state, begin_ns, count);                                   \
    for (uint32_t i = 0; result >= 0 && result != VK_OPERATION_DEFERRED_KHR && i < count; i++) {   \
        if (pipelines[i])                                                                          \
            take_pipeline(state, &call, i, recipe_of(&infos[i]), pipelines[i]);                    \
    }                                                                                              \
    return result;

#define DEFINE_CREATION(name, Info, recipe_of)                                                     \
    static VkResult VKAPI_CALL named_##name(                                                       \
        VkDevice device, VkPipelineCache cache, uint32_t count, const Info *infos,                 \
        const VkAllocationCallbacks *allocator, VkPipeline *pipelines)                             \
    {                                                                                              \
        TAKE_PIPELINES(recipe_of, name(device, cache, count, infos, allocator, pipelines))         \
    }
DEFINE_CREATION(CreateGraphicsPipelines, VkGraphicsPipelineCreateInfo, graphics_recipe)
DEFINE_CREATION(CreateComputePipelines, VkComputePipelineCreateInfo, compute_recipe)
DEFINE_CREATION(CreateRayTracingPipelinesNV, VkRayTracingPipelineCreateInfoNV, old_ray_recipe)

static VkResult VKAPI_CALL named_CreateRayTracingPipelinesKHR(
    VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
    const VkRayTracingPipelineCreateInfoKHR *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *pipelines)
{
    TAKE_PIPELINES(ray_recipe, CreateRayTracingPipelinesKHR(device, operation, cache, count, infos,
                                                            allocator, pipelines));
}

static void take_shader(struct pipelines *state, const struct ps_compile *call, uint64_t handle,
                        struct ps_shader_name name, bool is_module)
{
    struct ps_candidate candidate = {*call, handle, false};
    ps_add_shader(&candidate.compile, name.text);
    if (!lock(state))
        return;
    if (is_module)
        ps_catalogue_put(&state->modules, handle, &candidate.compile);
    nominate_locked(state, &candidate);
    unlock(state);
}

static VkResult VKAPI_CALL named_CreateShaderModule(VkDevice device,
                                                    const VkShaderModuleCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkShaderModule *module)
{
    struct pipelines *state = state_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = state->next.CreateShaderModule(device, info, allocator, module);
    struct ps_compile call = timed_call(state, begin_ns, 1);
    if (result == VK_SUCCESS)
        take_shader(state, &call, (uint64_t)*module, ps_name_of_code(info->pCode, info->codeSize),
                    true);
    return result;
}

static VkResult VKAPI_CALL named_CreateShadersEXT(VkDevice device, uint32_t count,
                                                  const VkShaderCreateInfoEXT *infos,
                                                  const VkAllocationCallbacks *allocator,
                                                  VkShaderEXT *shaders)
{
    struct pipelines *state = state_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = state->next.CreateShadersEXT(device, count, infos, allocator, shaders);
    struct ps_compile call = timed_call(state, begin_ns, count);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count && i < NAMED_OF_BATCH; i++)
        take_shader(state, &call, (uint64_t)shaders[i],
                    ps_name_of_code(infos[i].pCode, infos[i].codeSize), false);
    return result;
}

/* Before the driver can hand the same handle out again. */
static void forget(struct pipelines *state, struct ps_catalogue *catalogue, uint64_t handle,
                   bool is_pipeline)
{
    if (!handle || !lock(state))
        return;
    struct ps_candidate *candidate = ps_shortlist_find(&state->shortlist, handle, is_pipeline);
    if (candidate)
        candidate->handle = 0;
    if (catalogue)
        ps_catalogue_remove(catalogue, handle);
    unlock(state);
}

#define DEFINE_DESTRUCTION(name, Handle, catalogue, is_pipeline)                                   \
    static void VKAPI_CALL named_##name(VkDevice device, Handle handle,                            \
                                        const VkAllocationCallbacks *allocator)                    \
    {                                                                                              \
        struct pipelines *state = state_of(device);                                                \
        forget(state, catalogue, (uint64_t)handle, is_pipeline);                                   \
        state->next.name(device, handle, allocator);                                               \
    }
DEFINE_DESTRUCTION(DestroyPipeline, VkPipeline, &state->libraries, true)
DEFINE_DESTRUCTION(DestroyShaderModule, VkShaderModule, &state->modules, false)
DEFINE_DESTRUCTION(DestroyShaderEXT, VkShaderEXT, NULL, false)

static void rename_object(struct pipelines *state, VkObjectType type, uint64_t handle,
                          const char *name)
{
    bool is_pipeline = type == VK_OBJECT_TYPE_PIPELINE;
    if ((!is_pipeline && type != VK_OBJECT_TYPE_SHADER_MODULE &&
         type != VK_OBJECT_TYPE_SHADER_EXT) ||
        !name || !name[0] || !lock(state))
        return;
    struct ps_compile named = {0};
    ps_add_shader(&named, name);
    if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        ps_catalogue_put(&state->modules, handle, &named);

    struct ps_candidate *candidate = ps_shortlist_find(&state->shortlist, handle, is_pipeline);
    if (candidate)
        *(is_pipeline ? &candidate->compile.name : candidate->compile.shaders) = named.shaders[0];
    unlock(state);
}

static VkResult VKAPI_CALL
named_SetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct pipelines *state = state_of(device);
    rename_object(state, info->objectType, info->objectHandle, info->pObjectName);
    return state->next.SetDebugUtilsObjectNameEXT(device, info);
}

VkResult VKAPI_CALL ps_SetDebugUtilsObjectNameEXT(VkDevice device,
                                                  const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct pipelines *state = state_of(device);
    if (state)
        rename_object(state, info->objectType, info->objectHandle, info->pObjectName);
    return ps_device_of(device)->instance->vk.SetDebugUtilsObjectNameEXT(device, info);
}

/* The older extension numbers pipelines and shader modules as the newer one does. */
static VkResult VKAPI_CALL
named_DebugMarkerSetObjectNameEXT(VkDevice device, const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct pipelines *state = state_of(device);
    rename_object(state, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return state->next.DebugMarkerSetObjectNameEXT(device, info);
}

static void post(struct pipelines *state, const struct ps_compile *compile)
{
    bool is_named = compile->name.text[0] || compile->shader_count;
    struct ps_compile_note *note = is_named ? malloc(sizeof(*note)) : NULL;
    if (!note)
        return;
    *note = (struct ps_compile_note){{NULL, PS_NOTE_COMPILE, (int64_t)compile->end, sizeof(*note)},
                                     *compile};
    ps_hub_post(&state->runtime->hub, &note->note);
    ps_worker_nudge(&state->runtime->worker);
}

/* If the lock is taken, the next present does it. */
PS_ASIDE static void post_candidates(struct pipelines *state, bool was_slow)
{
    if (was_slow)
        atomic_store(&state->was_slow, true);
    if (pthread_mutex_trylock(&state->lock) != 0)
        return;
    size_t count = ps_shortlist_close(&state->shortlist, atomic_load(&state->frames->presents),
                                      atomic_exchange(&state->was_slow, false));
    for (size_t i = 0; i < count; i++)
        post(state, &state->shortlist.items[i].compile);
    atomic_store(&state->frames->has_candidates, false);
    unlock(state);
}

PS_ASIDE static void add_presenter(struct frames *frames)
{
    pthread_t self = pthread_self(), moved = self;
    for (int i = 0; i < PRESENTERS && (i == 0 || !pthread_equal(moved, self)); i++)
        moved = atomic_exchange(&frames->presenters[i], moved);
}

#define LOAD(member) atomic_load_explicit(&frames->member, memory_order_relaxed)
#define STORE(member, value) atomic_store_explicit(&frames->member, value, memory_order_relaxed)

/* The usual time falls quickly and rises slowly, so that a storm of slow frames stays slow. */
PS_HOT static bool begin_call(void *state, struct ps_present_call *call)
{
    struct frames *frames = state;
    int64_t frame_ns = ps_clamp(call->begin_ns - LOAD(present_ns), 0, SURELY_SLOW_NS);
    int64_t usual_ns = LOAD(usual_ns), excess_ns = frame_ns - usual_ns;

    STORE(presents, LOAD(presents) + 1);
    STORE(present_ns, call->begin_ns);
    STORE(usual_ns, usual_ns + (excess_ns < 0 ? excess_ns / 2 : excess_ns / 1024));
    if (PS_RARELY(!pthread_equal(LOAD(presenters[0]), pthread_self())))
        add_presenter(frames);
    if (PS_RARELY(LOAD(has_candidates)))
        post_candidates(frames->pipelines,
                        frame_ns == SURELY_SLOW_NS || excess_ns >= PS_LEAST_HITCH_EXCESS);
    return false;
}

static void *attach(struct ps_device *device)
{
    bool is_wanted = ps_choice(ps_settings_of(device->runtime), PS_SETTING_STALLS);
    struct frames *frames = is_wanted ? PS_TAKE_ROOM(device->room, sizeof(*frames)) : NULL;
    struct pipelines *state = frames ? ps_new_state(sizeof(*state)) : NULL;
    if (!state)
        return NULL;
    frames->pipelines = state;
    state->frames = frames;
    state->runtime = device->runtime;
    state->next = device->hooked;
    atomic_init(&frames->usual_ns, SURELY_SLOW_NS / 2);
    pthread_mutex_init(&state->lock, NULL);
#define HOOK(name) PS_HOOK(device, name, named_##name)
    HOOK(CreateGraphicsPipelines);
    HOOK(CreateComputePipelines);
    HOOK(CreateRayTracingPipelinesNV);
    HOOK(CreateRayTracingPipelinesKHR);
    HOOK(CreateShaderModule);
    HOOK(CreateShadersEXT);
    HOOK(DestroyPipeline);
    HOOK(DestroyShaderModule);
    HOOK(DestroyShaderEXT);
    HOOK(SetDebugUtilsObjectNameEXT);
    HOOK(DebugMarkerSetObjectNameEXT);
    return frames;
}

/* A fork may have copied the catalogues in the middle of a change. */
static void detach(void *frames)
{
    struct pipelines *state = ((struct frames *)frames)->pipelines;
    ps_catalogue_finish(&state->modules);
    ps_catalogue_finish(&state->libraries);
    pthread_mutex_destroy(&state->lock);
}

static void free_device(void *frames)
{
    free(((struct frames *)frames)->pipelines);
}

const struct ps_feature ps_pipelines_feature = {
    .attach = attach,
    .detach = detach,
    .free_device = free_device,
    .begin_call = begin_call,
};
