/*
 * The simulated display's objects. A surface is one presentation engine, and its lock guards the
 * surface, its swapchains and their presents. A device's queue lock guards the real queues and
 * the simulated GPU. Neither is taken while the other is held.
 */
#ifndef DISPLAY_DISPLAY_H
#define DISPLAY_DISPLAY_H

#include "config.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <vulkan/vk_layer.h>
#include <vulkan_tables.h>

#define NEVER INT64_MAX
#define MAX_IMAGES 8
#define MAX_QUEUES 32

enum {
    QUEUE_END,
    DEQUEUED,
    PIXEL_OUT,
    PIXEL_VISIBLE,
    STAGE_COUNT
};

struct instance {
    VkInstance handle;
    struct instance_table next;
    PFN_vkGetInstanceProcAddr next_proc_addr;
    PFN_GetPhysicalDeviceProcAddr next_physical_proc_addr;
    bool version_1_1, properties2, surface, capabilities2, maintenance1;
};

enum extension {
    CORE,
    SWAPCHAIN,
    DISPLAY_SWAPCHAIN,
    MAINTENANCE1_KHR,
    MAINTENANCE1_EXT,
    ID1,
    WAIT1,
    ID2,
    WAIT2,
    TIMING,
    GOOGLE,
    CALIBRATION_KHR,
    CALIBRATION_EXT,
    EXTENSION_COUNT,
};

struct features {
    bool id1, wait1, id2, wait2, timing, absolute, relative, maintenance1;
};

/* Queues beyond those of the real driver are aliases, whose handle is this structure. */
struct queue {
    _Alignas(64) void *loader_data;
    VkQueue handle, real;
    uint32_t family, index;
    atomic_bool claimed;
    int64_t busy_until;
};

struct device {
    VkDevice handle;
    struct device_table next;
    PFN_vkGetDeviceProcAddr next_proc_addr;
    VkPhysicalDeviceMemoryProperties memory;
    bool enabled[EXTENSION_COUNT];
    struct features features;
    int64_t created, raw_offset;
    atomic_bool lost, submits_say_lost;
    atomic_uint_fast64_t calibrations;
    _Atomic(struct swapchain *) swapchains; /* destroyed ones too, so that late uses are caught */

    struct queue *queues;
    uint32_t queue_count;
    pthread_mutex_t queue_lock;
    void *gpu_objects;
};

struct present {
    struct present *next_queued, *next_in_history;
    struct swapchain *swapchain;
    uint64_t frame, id, record_id;
    uint32_t image, generation;
    VkPresentModeKHR mode;
    VkResult result;
    VkPresentTimingInfoEXT timing;
    VkPresentTimeGOOGLE google;
    bool holds_slot, holds_google_record, finds_queue_full, raises_alarm;
    int64_t submitted, target, delay, lag, block, hidden_until;
    int64_t misreport;         /* added to the display stages' times when they are reported */
    int64_t time[STAGE_COUNT]; /* 0 until known; all but the first stay 0 unless shown */
    bool resolved, shown, is_dropped;
    int64_t finished;   /* when it was shown or thrown away */
    int64_t reportable; /* when its complete result can be read */
};

struct surface {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint32_t number, swapchain_count, generation;
    struct swapchain *current;
    uint64_t presents, refresh_changes;
    int64_t period, grid, last_out, hidden_until, next_creation;
    int64_t last_claimed; /* where a relative target counts from */
    bool lost;
    struct present *queue;
    struct swapchain *showing;
    uint32_t showing_image;
    void *x11_connection;
    uint32_t x11_window;
};

struct image {
    VkImage handle;
    VkDeviceMemory memory;
    VkFence ready;
    int64_t free_at;
    bool acquired;
};

struct swapchain {
    struct swapchain *next;
    struct device *device;
    struct surface *surface;
    uint32_t number, height;
    VkSwapchainCreateFlagsKHR flags;
    uint32_t listed_modes; /* a bit for each mode that the app may switch to */
    uint32_t image_count;
    struct image images[MAX_IMAGES];
    pthread_t watcher;
    atomic_bool claimed, destroyed, retiring, retired;
    atomic_int visitors;

    VkPresentModeKHR mode;
    VkResult state;
    bool closing;
    uint64_t frames, last_id, completed_id, resolved, first_period_changes;
    uint64_t recent_ids[1024]; /* of successful presents, by frame */
    uint32_t slots, slots_used, generations_listed;
    struct present *history;
    struct bench *bench;
};

/* Hooks: each file lists its own, ending with an empty entry. */
struct hook {
    const char *name;
    PFN_vkVoidFunction function;
    enum extension extension;
};
#define HOOK(name, function, extension)                                                            \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)(function), extension                                      \
    }
extern const struct hook instance_hooks[], surface_hooks[], device_hooks[], queue_hooks[],
    gpu_hooks[], swapchain_hooks[], present_hooks[], result_hooks[], wait_hooks[], clock_hooks[],
    bench_hooks[];

/* layer.c */
void object_register(const void *dispatchable, void *object);
void object_forget(const void *dispatchable);
void *object_of(const void *dispatchable);
const void *chain_find(const void *structure, VkStructureType type);
void chain_check(const void *structure);
bool name_listed(const char *const *names, uint32_t count, const char *name);
VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *out);
_Noreturn void invalid_use(const char *rule);

#define REQUIRE(condition, rule) ((condition) ? (void)0 : invalid_use(rule))
#define FROM_HANDLE(type, handle) ((struct type *)(uintptr_t)(handle))

/* instance.c */
extern const char *const extension_names[EXTENSION_COUNT];
bool extension_offered(enum extension extension);
bool domain_calibrateable(VkTimeDomainKHR domain);

/* device.c */
VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkDevice *handle);

/* surface.c */
bool surface_is_plain(const struct surface *surface);
bool mode_offered(VkPresentModeKHR mode);
bool modes_compatible(VkPresentModeKHR a, VkPresentModeKHR b);

/* queue.c */
struct queue *queue_claim(struct device *device, VkQueue handle);
void queue_release(struct queue *queue);
void queue_signal(struct device *device, VkSemaphore semaphore, VkFence fence);
/* Returns when the waits end on the simulated GPU, or 0 on a real one. */
int64_t queue_consume(struct device *device, const struct queue *queue, uint32_t count,
                      const VkSemaphore *semaphores, VkFence fence);

/* gpu.c: the queue lock is held. */
void gpu_wait_locked(struct device *device, struct queue *queue, VkSemaphore semaphore);
void gpu_run_locked(struct device *device, struct queue *queue, VkCommandBuffer commands);
void gpu_signal_locked(struct device *device, const struct queue *queue,
                       uint64_t semaphore_or_fence, uint64_t value);
void gpu_finish(struct device *device);

/* swapchain.c: a claim is exclusive, as external synchronisation demands; a visit is not. */
struct swapchain *swapchain_claim(VkSwapchainKHR handle);
void swapchain_release(struct swapchain *swapchain);
struct swapchain *swapchain_visit(VkSwapchainKHR handle);
void swapchain_leave(struct swapchain *swapchain);
VkResult swapchain_state_locked(const struct swapchain *swapchain);

/* present.c */
bool thread_has_presented(void);

/* engine.c */
void engine_enqueue_locked(struct present *present);
/* Makes the decisions that are due, and returns when something next changes by itself. */
int64_t engine_advance_locked(struct swapchain *swapchain, int64_t now);
void engine_close_locked(struct swapchain *swapchain);
void engine_wait_locked(struct surface *surface, int64_t deadline);
bool every(double interval, const struct present *present);
int64_t wait_end(const struct present *present);
int64_t deadline_after(uint64_t timeout);

/* clocks.c */
#define DOMAINS_PER_GENERATION 2
VkTimeDomainKHR domain_of_id(uint64_t id);
uint64_t domain_id(uint32_t generation, bool stage_local);
bool domain_id_listed(const struct swapchain *swapchain, uint64_t id);
uint64_t clock_read(const struct swapchain *swapchain, uint64_t id, int stage, int64_t time);
int64_t clock_to_monotonic(const struct swapchain *swapchain, uint64_t id, int stage,
                           uint64_t value);
uint64_t clock_ticks(const struct device *device, int64_t time);
int64_t clock_raw_offset(void);

/* truth.c */
void truth_present(const struct present *present);
void truth_destroyed(const struct swapchain *swapchain);
void truth_calibration(void);
void truth_faked_wait(void);
void truth_work(uint32_t queue, int64_t begin, int64_t end);

/* x11.c */
void x11_present(const struct present *present);

/* bench.c */
struct bench *bench_create(void);

#endif
