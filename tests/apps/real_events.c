/*
 * Delays that really happen, for the tests that ask the kernel what the app was doing: work, a
 * lock, reads from storage, a slow shader and a slow compile. For one player only.
 */
#include "app.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PIECE 65536
#define SHORT_SHADER 100
#define MEASURED_SHADER 1000
#define MEASURED_GROUPS 2000

static struct {
    pthread_t helper;
    sem_t asked, begun;
    pthread_mutex_t lock;
    int kind; /* of the helper's next job, or -1 to end */
    double ms;

    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline shader;
    double group_ms;
    uint64_t random;
} real = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void compute(double ms)
{
    int64_t until = read_clock(CLOCK_THREAD_CPUTIME_ID) + from_ms(ms);
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
    }
}

/* Reads pieces of the file in SCRIPTED_APP_DATA, each of which it first drops from the cache. */
static void read_storage(double ms, bool is_mapped)
{
    static char piece[PIECE];
    const char *path = getenv("SCRIPTED_APP_DATA");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    off_t pieces = lseek(file, 0, SEEK_END) / PIECE;
    if (pieces < 1)
        check_result(VK_ERROR_UNKNOWN, "opening SCRIPTED_APP_DATA");
    /* The cache drops only whole folios, and those that were written may be large. */
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);

    for (int64_t until = now_ns() + from_ms(ms); now_ns() < until;) {
        off_t at = (off_t)(random_unit(&real.random) * (double)pieces) * PIECE;
        posix_fadvise(file, at, PIECE, POSIX_FADV_DONTNEED);
        if (is_mapped) {
            char *map = mmap(NULL, PIECE, PROT_READ, MAP_SHARED, file, at);
            madvise(map, PIECE, MADV_RANDOM);
            memcpy(piece, map, PIECE);
            munmap(map, PIECE);
        } else if (pread(file, piece, PIECE, at) != PIECE) {
            abort();
        }
    }
    close(file);
}

/* By the thread that made it. */
static void name_pipeline(const struct device *device, VkPipeline pipeline)
{
    const struct instance *instance = device->instance;
    char name[16];
    pthread_getname_np(pthread_self(), name, sizeof(name));
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name};
    PFN_vkSetDebugUtilsObjectNameEXT set_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)instance->get_proc_addr(instance->handle,
                                                                  "vkSetDebugUtilsObjectNameEXT");
    CHECK(set_name(device->handle, &info));
}

/* A compute shader that stirs a word of its buffer so many times. No two are alike. */
static VkPipeline compile(const struct device *device, uint32_t steps)
{
    enum {
        MAIN = 1,
        VOID,
        FUNCTION,
        UINT,
        BLOCK,
        TO_BLOCK,
        TO_UINT,
        BUFFER,
        ZERO,
        SHIFT,
        SALT,
        LABEL,
        WORD,
        FIRST
    };
    uint32_t last = FIRST + 3 * steps,
             salt = (uint32_t)(random_unit(&real.random) * UINT32_MAX) | 1;
    // clang-format off
    const uint32_t head[] = {
        0x07230203, 0x00010000, 0, last + 1, 0,
        0x00020011, 1,                          /* OpCapability Shader */
        0x0003000e, 0, 1,                       /* OpMemoryModel Logical GLSL450 */
        0x0005000f, 5, MAIN, 0x6e69616d, 0,     /* OpEntryPoint GLCompute "main" */
        0x00060010, MAIN, 17, 64, 1, 1,         /* OpExecutionMode LocalSize */
        0x00030047, BLOCK, 3,                   /* OpDecorate BufferBlock */
        0x00050048, BLOCK, 0, 35, 0,            /* OpMemberDecorate Offset */
        0x00040047, BUFFER, 34, 0,              /* OpDecorate DescriptorSet */
        0x00040047, BUFFER, 33, 0,              /* OpDecorate Binding */
        0x00020013, VOID,                       /* OpTypeVoid */
        0x00030021, FUNCTION, VOID,             /* OpTypeFunction */
        0x00040015, UINT, 32, 0,                /* OpTypeInt */
        0x0003001e, BLOCK, UINT,                /* OpTypeStruct */
        0x00040020, TO_BLOCK, 2, BLOCK,         /* OpTypePointer Uniform */
        0x00040020, TO_UINT, 2, UINT,
        0x0004003b, TO_BLOCK, BUFFER, 2,        /* OpVariable */
        0x0004002b, UINT, ZERO, 0,              /* OpConstant */
        0x0004002b, UINT, SHIFT, 7,
        0x0004002b, UINT, SALT, salt,
        0x00050036, VOID, MAIN, 0, FUNCTION,    /* OpFunction */
        0x000200f8, LABEL,                      /* OpLabel */
        0x00050041, TO_UINT, WORD, BUFFER, ZERO, /* OpAccessChain */
        0x0004003d, UINT, FIRST, WORD,          /* OpLoad */
    };
    const uint32_t tail[] = {0x0003003e, WORD, last, 0x000100fd, 0x00010038}; /* OpStore, OpReturn */
    size_t size = sizeof(head) + sizeof(uint32_t) * 15 * steps + sizeof(tail);
    char *code = allocate(size), *at = mempcpy(code, head, sizeof(head));
    for (uint32_t id = FIRST; id < last; id += 3) {
        const uint32_t step[] = {
            0x000500c2, UINT, id + 1, id, SHIFT,      /* OpShiftRightLogical */
            0x000500c6, UINT, id + 2, id, id + 1,     /* OpBitwiseXor */
            0x00050084, UINT, id + 3, id + 2, SALT,   /* OpIMul */
        };
        at = mempcpy(at, step, sizeof(step));
    }
    // clang-format on
    memcpy(at, tail, sizeof(tail));

    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = size, .pCode = (const uint32_t *)code};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = real.layout};
    VkPipeline pipeline;
    CHECK(device->vk.CreateShaderModule(device->handle, &module, NULL, &info.stage.module));
    CHECK(device->vk.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL,
                                            &pipeline));
    if (script.debug_names)
        name_pipeline(device, pipeline);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    free(code);
    return pipeline;
}

static void compile_for(const struct device *device, double ms)
{
    int64_t until = read_clock(CLOCK_THREAD_CPUTIME_ID) + from_ms(ms);
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until)
        device->vk.DestroyPipeline(device->handle, compile(device, MEASURED_SHADER), NULL);
}

/* It holds the lock during each job, whether or not the game then asks for it. */
static void *help(void *argument)
{
    const struct player *player = argument;
    pthread_setname_np(pthread_self(), "helper");
    while (sem_wait(&real.asked) != 0 || real.kind >= 0) {
        int kind = real.kind;
        double ms = real.ms;
        pthread_mutex_lock(&real.lock);
        sem_post(&real.begun);
        if (kind == EVENT_LOCK)
            compute(ms);
        else
            compile_for(player->device, ms);
        pthread_mutex_unlock(&real.lock);
    }
    return NULL;
}

static void ask_helper(int kind, double ms)
{
    real.kind = kind;
    real.ms = ms;
    sem_post(&real.asked);
    sem_wait(&real.begun);
    if (kind != EVENT_UNAWAITED_COMPILE) {
        pthread_mutex_lock(&real.lock);
        pthread_mutex_unlock(&real.lock);
    }
}

void real_events_play(const struct player *player, uint64_t frame)
{
    compute(script.work);
    for (const struct event *event = script.events.list;
         event < script.events.list + script.events.count; event++) {
        if (event->frame != frame)
            continue;
        if (event->kind == EVENT_WORK)
            compute(event->value);
        else if (event->kind == EVENT_READ || event->kind == EVENT_PAGE_IN)
            read_storage(event->value, event->kind == EVENT_PAGE_IN);
        else if (event->kind == EVENT_REAL_COMPILE)
            compile_for(player->device, event->value);
        else if (event->kind >= EVENT_LOCK && event->kind <= EVENT_UNAWAITED_COMPILE)
            ask_helper(event->kind, event->value);
        else if (event->kind >= EVENT_AWAIT && event->kind <= EVENT_AWAIT_WORKER)
            await_events(event->kind, event->value);
        else if (event->kind == EVENT_WAIT)
            real_waits_play(event->value);
        else if (event->kind == EVENT_CUE)
            report("{\"type\":\"cue\",\"frame\":%" PRIu64 ",\"tid\":%d}", frame, gettid());
    }
}

static void dispatch(const struct device *device, VkCommandBuffer commands, double groups)
{
    device->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, real.shader);
    device->vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, real.layout, 0, 1,
                                     &real.set, 0, NULL);
    device->vk.CmdDispatch(commands, 100, (uint32_t)ceil(groups / 100), 1);
}

void real_events_record(const struct player *player, VkCommandBuffer commands, uint64_t frame)
{
    double ms = event_value(frame, EVENT_SHADER);
    if (ms > 0)
        dispatch(player->device, commands, ms / real.group_ms);
}

/* The first dispatch also finishes the compile, so the quickest of a few counts. */
static void measure_shader(const struct player *player)
{
    const struct device *device = player->device;
    VkCommandBuffer commands = player->slots[0].work;
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};

    real.shader = compile(device, SHORT_SHADER);
    real.group_ms = INFINITY;
    CHECK(device->vk.BeginCommandBuffer(commands, &begin));
    dispatch(device, commands, MEASURED_GROUPS);
    CHECK(device->vk.EndCommandBuffer(commands));
    for (int round = 0; round < 5; round++) {
        int64_t start = now_ns();
        CHECK(device->vk.QueueSubmit(player->queue, 1, &submit, VK_NULL_HANDLE));
        CHECK(device->vk.QueueWaitIdle(player->queue));
        real.group_ms =
            fmin(real.group_ms, (double)(now_ns() - start) / NS_PER_MS / MEASURED_GROUPS);
    }
}

void real_events_init(struct player *player)
{
    const struct device *device = player->device;
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                            VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set_layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &binding};
    VkDescriptorPoolSize size = {binding.descriptorType, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 1, .pPoolSizes = &size};
    CHECK(
        device->vk.CreateDescriptorSetLayout(device->handle, &set_layout, NULL, &real.set_layout));
    CHECK(device->vk.CreateDescriptorPool(device->handle, &pool, NULL, &real.pool));

    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &real.set_layout};
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       real.pool, 1, &real.set_layout};
    CHECK(device->vk.CreatePipelineLayout(device->handle, &layout, NULL, &real.layout));
    CHECK(device->vk.AllocateDescriptorSets(device->handle, &set, &real.set));

    VkDescriptorBufferInfo buffer = {player->buffer, 0, sizeof(uint32_t)};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = real.set,
                                  .descriptorCount = 1, .descriptorType = binding.descriptorType,
                                  .pBufferInfo = &buffer};
    device->vk.UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    measure_shader(player);

    sem_init(&real.asked, 0, 0);
    sem_init(&real.begun, 0, 0);
    pthread_create(&real.helper, NULL, help, player);
}

void real_events_finish(const struct player *player)
{
    const struct device *device = player->device;
    real.kind = -1;
    sem_post(&real.asked);
    pthread_join(real.helper, NULL);
    device->vk.DestroyPipeline(device->handle, real.shader, NULL);
    device->vk.DestroyPipelineLayout(device->handle, real.layout, NULL);
    device->vk.DestroyDescriptorPool(device->handle, real.pool, NULL);
    device->vk.DestroyDescriptorSetLayout(device->handle, real.set_layout, NULL);
}
