/*
 * PRESENTSCOPE_STALLS: adds up the time that a device's threads spend in waits and in creating
 * pipelines and shaders. Any thread may use a device's ledger, without a lock.
 */
#include "base/hot.h"
#include "core/visibility.h"
#include "driver/present.h"
#include "stalls/monitoring.h"

#include <pthread.h>
#include <stdalign.h>

/* Thread-local storage is simpler, but in a loaded library it aborts when memory runs out. */
#define ACCOUNTS 16

#define PIPELINES(Info)                                                                            \
    (VkDevice a, VkPipelineCache b, uint32_t c, const Info *d, const VkAllocationCallbacks *e,     \
     VkPipeline *f),                                                                               \
        (a, b, c, d, e, f)
#define SEMAPHORES (VkDevice a, const VkSemaphoreWaitInfo *b, uint64_t c), (a, b, c)

// clang-format off
#define STALLING_CALLS(X) \
    X(PRESENT_WAIT, WaitForPresentKHR, \
      (VkDevice a, VkSwapchainKHR b, uint64_t c, uint64_t d), (a, b, c, d)) \
    X(PRESENT_WAIT, WaitForPresent2KHR, \
      (VkDevice a, VkSwapchainKHR b, const VkPresentWait2InfoKHR *c), (a, b, c)) \
    X(SYNC, WaitForFences, \
      (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), (a, b, c, d, e)) \
    X(SYNC, WaitSemaphores, SEMAPHORES) \
    X(SYNC, WaitSemaphoresKHR, SEMAPHORES) \
    X(SYNC, QueueWaitIdle, (VkQueue a), (a)) \
    X(SYNC, DeviceWaitIdle, (VkDevice a), (a)) \
    X(COMPILE, CreateGraphicsPipelines, PIPELINES(VkGraphicsPipelineCreateInfo)) \
    X(COMPILE, CreateComputePipelines, PIPELINES(VkComputePipelineCreateInfo)) \
    X(COMPILE, CreateRayTracingPipelinesNV, PIPELINES(VkRayTracingPipelineCreateInfoNV)) \
    X(COMPILE, CreateRayTracingPipelinesKHR, \
      (VkDevice a, VkDeferredOperationKHR b, VkPipelineCache c, uint32_t d, \
       const VkRayTracingPipelineCreateInfoKHR *e, const VkAllocationCallbacks *f, VkPipeline *g), \
      (a, b, c, d, e, f, g)) \
    X(COMPILE, CreateShaderModule, \
      (VkDevice a, const VkShaderModuleCreateInfo *b, const VkAllocationCallbacks *c, \
       VkShaderModule *d), (a, b, c, d)) \
    X(COMPILE, CreateShadersEXT, \
      (VkDevice a, uint32_t b, const VkShaderCreateInfoEXT *c, const VkAllocationCallbacks *d, \
       VkShaderEXT *e), (a, b, c, d, e))
// clang-format on

#define DECLARE_NEXT(kind, name, ...) PS_DECLARE_CALL(name)

struct total {
    _Atomic int64_t ns, count;
};

struct account {
    alignas(PS_CACHE_LINE) _Atomic pthread_t presenter;
    struct total totals[PS_STALL_KINDS];
    struct total collected[PS_STALL_KINDS]; /* as of the thread's last present */
};

/* With one presenting thread, a present touches only the first lines. */
struct ledger {
    struct total all[PS_STALL_KINDS];
    atomic_uint presenter_count;
    struct {
        STALLING_CALLS(DECLARE_NEXT)
    } next;
    struct account accounts[ACCOUNTS];
};

/* Where a swapchain's previous present left off. It belongs to the presenting thread. */
struct cursor {
    struct ledger *ledger;
    const struct account *account;
    struct ps_stall own[PS_STALL_KINDS], all[PS_STALL_KINDS];
    struct ps_stalls latest;
};

extern const struct ps_feature ps_stalls_feature;

static struct account *find_account(struct ledger *ledger)
{
    pthread_t self = pthread_self();
    unsigned count = atomic_load(&ledger->presenter_count);
    for (unsigned i = 0; i < count && i < ACCOUNTS; i++) {
        if (pthread_equal(atomic_load(&ledger->accounts[i].presenter), self))
            return &ledger->accounts[i];
    }
    return NULL;
}

static void add(struct total *total, int64_t ns)
{
    atomic_fetch_add(&total->ns, ns);
    atomic_fetch_add(&total->count, 1);
}

/* Adds a call that the calling thread has just come back from. */
PS_BESIDE static void record(struct ledger *ledger, enum ps_stall_kind kind, int64_t begin_ns)
{
    int64_t ns = ps_now() - begin_ns;
    struct account *account = find_account(ledger);
    if (account)
        add(&account->totals[kind], ns);
    add(&ledger->all[kind], ns);
}

static struct ps_stall load(const struct total *total)
{
    return (struct ps_stall){atomic_load(&total->ns), atomic_load(&total->count)};
}

static struct ps_stall minus(struct ps_stall a, struct ps_stall b)
{
    return (struct ps_stall){ps_max(a.ns - b.ns, 0), ps_max(a.count - b.count, 0)};
}

/* Takes what has been added since the cursor, with the calling thread as the presenting one. */
static void collect(struct cursor *cursor)
{
    struct ledger *ledger = cursor->ledger;
    struct ps_stalls *stalls = &cursor->latest;
    struct account *account = find_account(ledger);
    bool is_new = !account;
    if (is_new) {
        unsigned index = atomic_fetch_add(&ledger->presenter_count, 1) % ACCOUNTS;
        account = &ledger->accounts[index];
        atomic_store(&account->presenter, pthread_self());
    }

    for (int kind = 0; kind < PS_STALL_KINDS; kind++) {
        struct ps_stall own = load(&account->totals[kind]), all = load(&ledger->all[kind]);
        /* If another thread made the previous present, count from this thread's own last one. */
        struct ps_stall before = is_new                       ? own
                                 : cursor->account == account ? cursor->own[kind]
                                                              : load(&account->collected[kind]);
        stalls->own[kind] = minus(own, before);
        stalls->other[kind] = minus(minus(all, cursor->all[kind]), stalls->own[kind]);
        cursor->own[kind] = own;
        cursor->all[kind] = all;
        atomic_store_explicit(&account->collected[kind].ns, own.ns, memory_order_relaxed);
        atomic_store_explicit(&account->collected[kind].count, own.count, memory_order_relaxed);
    }
    cursor->account = account;
}

#define DEFINE_HOOK(...) DEFINE_EXPANDED_HOOK(__VA_ARGS__)
#define DEFINE_EXPANDED_HOOK(kind, name, parameters, arguments)                                    \
    static VkResult VKAPI_CALL timed_##name parameters                                             \
    {                                                                                              \
        struct ps_device *device = ps_device_of(a);                                                \
        struct ledger *ledger = ps_device_state(device, &ps_stalls_feature);                       \
        int64_t begin_ns = ps_now();                                                               \
        if (PS_STALL_##kind == PS_STALL_PRESENT_WAIT)                                              \
            atomic_fetch_add(&ps_visibility.present_waits, 1);                                     \
        VkResult result = ledger->next.name arguments;                                             \
        if (PS_STALL_##kind == PS_STALL_PRESENT_WAIT)                                              \
            atomic_fetch_sub(&ps_visibility.present_waits, 1);                                     \
        record(ledger, PS_STALL_##kind, begin_ns);                                                 \
        if (PS_STALL_##kind == PS_STALL_COMPILE && ps_monitor_of(device))                          \
            ps_pulse_compile(&ps_pulse, begin_ns, ps_now());                                       \
        /* Some drivers say of a present wait that timed out that the device is lost. */           \
        return PS_STALL_##kind == PS_STALL_SYNC ? ps_check_for_loss(device, result) : result;      \
    }

/* The waits that apps make in every frame. */
PS_HOT static __typeof__(vkWaitForFences) timed_WaitForFences;
PS_HOT static __typeof__(vkWaitSemaphores) timed_WaitSemaphores;
PS_HOT static __typeof__(vkWaitForPresentKHR) timed_WaitForPresentKHR;
PS_HOT static __typeof__(vkWaitForPresent2KHR) timed_WaitForPresent2KHR;

STALLING_CALLS(DEFINE_HOOK)

static void *attach(struct ps_device *device)
{
    /* Untimed, a present wait would pass for the app's work. */
    bool times_all = ps_choice(ps_settings_of(device->runtime), PS_SETTING_STALLS);
    bool is_needed = times_all || device->app.wait1 || device->app.wait2;
    struct ledger *ledger = is_needed ? PS_TAKE_ROOM(device->room, sizeof(*ledger)) : NULL;
    if (!ledger)
        return NULL;
#define HOOK(kind, name, ...)                                                                      \
    ledger->next.name = device->hooked.name;                                                       \
    if (times_all || PS_STALL_##kind == PS_STALL_PRESENT_WAIT)                                     \
        PS_HOOK(device, name, timed_##name);
    STALLING_CALLS(HOOK)
    return ledger;
}

static void *attach_swapchain(void *ledger, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    struct cursor *cursor = PS_TAKE_ROOM(swapchain->room, sizeof(*cursor));
    if (cursor) {
        cursor->ledger = ledger;
        collect(cursor);
    }
    return cursor;
}

PS_HOT static void after_present(void *state, struct ps_present *present)
{
    struct cursor *cursor = state;
    collect(cursor);
    present->stalls = &cursor->latest;
}

const struct ps_feature ps_stalls_feature = {
    .attach = attach,
    .attach_swapchain = attach_swapchain,
    .after_present = after_present,
};
