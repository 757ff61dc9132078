#include "stalls/ledger.h"

#include "base/hot.h"
#include "base/say.h"
#include "driver/device.h"
#include "system/monitor.h"

#include <pthread.h>
#include <stdalign.h>
#include <string.h>

/* Thread-local storage is simpler, but in a loaded library it aborts when memory runs out. */
#define ACCOUNTS 16

struct total {
    _Atomic int64_t ns, count;
};

struct account {
    alignas(PS_CACHE_LINE) struct total totals[PS_STALL_KINDS];
    struct total collected[PS_STALL_KINDS]; /* as of the thread's last present */
};

struct ps_stall_ledger {
    _Atomic pthread_t presenters[ACCOUNTS];
    atomic_uint presenter_count;
    struct account accounts[ACCOUNTS], all;
};

struct ps_stall_ledger *ps_stall_ledger_create(void)
{
    struct ps_stall_ledger *ledger = ps_alloc_lines(sizeof(*ledger));
    if (!ledger)
        ps_warn_out_of_memory();
    return ledger;
}

static struct account *find_account(struct ps_stall_ledger *ledger)
{
    pthread_t self = pthread_self();
    for (int i = 0; i < ACCOUNTS; i++) {
        if (pthread_equal(atomic_load(&ledger->presenters[i]), self))
            return &ledger->accounts[i];
    }
    return NULL;
}

static void add(struct total *total, int64_t ns)
{
    atomic_fetch_add(&total->ns, ns);
    atomic_fetch_add(&total->count, 1);
}

void ps_stalls_record(struct ps_stall_ledger *ledger, enum ps_stall_kind kind, int64_t begin_ns)
{
    int64_t ns = ps_now() - begin_ns;
    struct account *account = find_account(ledger);
    if (account)
        add(&account->totals[kind], ns);
    add(&ledger->all.totals[kind], ns);
}

static struct ps_stall load(const struct total *total)
{
    return (struct ps_stall){atomic_load(&total->ns), atomic_load(&total->count)};
}

static struct ps_stall minus(struct ps_stall a, struct ps_stall b)
{
    return (struct ps_stall){ps_max(a.ns - b.ns, 0), ps_max(a.count - b.count, 0)};
}

PS_ASIDE void ps_stalls_collect(struct ps_stall_ledger *ledger, struct ps_stall_cursor *cursor,
                                struct ps_stalls *stalls)
{
    struct account *account = find_account(ledger);
    bool is_new = !account;
    if (is_new) {
        unsigned index = atomic_fetch_add(&ledger->presenter_count, 1) % ACCOUNTS;
        atomic_store(&ledger->presenters[index], pthread_self());
        account = &ledger->accounts[index];
    }

    for (int kind = 0; kind < PS_STALL_KINDS; kind++) {
        struct ps_stall own = load(&account->totals[kind]), all = load(&ledger->all.totals[kind]);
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

#define PIPELINES(Info)                                                                            \
    (VkDevice a, VkPipelineCache b, uint32_t c, const Info *d, const VkAllocationCallbacks *e,     \
     VkPipeline *f),                                                                               \
        (a, b, c, d, e, f)
#define SEMAPHORES (VkDevice a, const VkSemaphoreWaitInfo *b, uint64_t c), (a, b, c)

// clang-format off
#define STALLING_CALLS(X) \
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

#define DEFINE_HOOK(...) DEFINE_EXPANDED_HOOK(__VA_ARGS__)
#define DEFINE_EXPANDED_HOOK(kind, name, parameters, arguments)                                    \
    static VkResult VKAPI_CALL timed_##name parameters                                             \
    {                                                                                              \
        const struct ps_device *device = ps_device_of(a);                                          \
        int64_t begin_ns = ps_now();                                                               \
        VkResult result = device->vk.name arguments;                                               \
        ps_stalls_record(device->stalls, PS_STALL_##kind, begin_ns);                               \
        if (PS_STALL_##kind == PS_STALL_COMPILE && device->monitor)                                \
            ps_pulse_compile(ps_monitor_pulse(device->monitor), begin_ns, ps_now());               \
        return result;                                                                             \
    }
STALLING_CALLS(DEFINE_HOOK)

PFN_vkVoidFunction ps_stall_hook(const char *name)
{
#define LIST_HOOK(kind, name, ...) {"vk" #name, (PFN_vkVoidFunction)timed_##name},
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } hooks[] = {STALLING_CALLS(LIST_HOOK)};

    for (size_t i = 0; i < PS_COUNT(hooks); i++) {
        if (strcmp(hooks[i].name, name) == 0)
            return hooks[i].function;
    }
    return NULL;
}
