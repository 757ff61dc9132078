#include "pacing/deadlines.h"

#include "base/thread.h"
#include "base/time.h"

void ps_deadlines_add(struct ps_deadlines *deadlines, struct ps_point point,
                      struct ps_deadline deadline)
{
    struct ps_deadline_slot *slot =
        &deadlines->slots[atomic_fetch_add(&deadlines->count, 1) % PS_DEADLINE_SLOTS];
    atomic_store(&slot->value, 0);
    atomic_store(&slot->object, point.object);
    atomic_store(&slot->passed_ns, 0);
    atomic_store(&slot->key, deadline.key);
    atomic_store(&slot->deadline_ns, deadline.time_ns);
    atomic_store(&slot->value, point.value);
}

static bool share_swapchain(uint64_t key, uint64_t other)
{
    return key >> PS_FRAME_KEY_BITS == other >> PS_FRAME_KEY_BITS;
}

void ps_deadlines_move(struct ps_deadlines *deadlines, uint64_t key, int64_t deadline_ns,
                       int64_t step_ns)
{
    for (int i = 0; i < PS_DEADLINE_SLOTS; i++) {
        struct ps_deadline_slot *slot = &deadlines->slots[i];
        uint64_t own = atomic_load(&slot->key);
        int64_t steps = ps_clamp((int64_t)(own - key), -PS_DEADLINE_SLOTS, PS_DEADLINE_SLOTS);
        if (share_swapchain(own, key) && !atomic_load(&slot->passed_ns))
            atomic_store(&slot->deadline_ns, deadline_ns + steps * step_ns);
    }
}

/* The slot's value if the wait has reached it, or else 0. */
static uint64_t reached_value(struct ps_deadline_slot *slot, struct ps_point reached)
{
    uint64_t value = atomic_load(&slot->value);
    return value <= reached.value && atomic_load(&slot->object) == reached.object ? value : 0;
}

/* Returns -1 if the wait has reached no point. */
static int64_t latest_deadline(struct ps_deadlines *deadlines, struct ps_point reached)
{
    int64_t latest_ns = -1;
    for (int i = 0; i < PS_DEADLINE_SLOTS; i++) {
        struct ps_deadline_slot *slot = &deadlines->slots[i];
        uint64_t value = reached_value(slot, reached);
        int64_t deadline_ns = atomic_load(&slot->deadline_ns);
        if (value && atomic_load(&slot->value) == value)
            latest_ns = ps_max(latest_ns, deadline_ns);
    }
    return latest_ns;
}

void ps_deadlines_hold(struct ps_deadlines *deadlines, struct ps_point reached, int64_t begin_ns,
                       uint64_t timeout_ns)
{
    int64_t deadline_ns = timeout_ns ? latest_deadline(deadlines, reached) : -1;
    if (deadline_ns < 0)
        return;
    int64_t now_ns = ps_now(), passed_ns = now_ns;
    int64_t limit_ns =
        timeout_ns < (uint64_t)(PS_NEVER - begin_ns) ? begin_ns + (int64_t)timeout_ns : PS_NEVER;
    atomic_store(&deadlines->waited_ns, now_ns);
    for (; ps_min(deadline_ns, limit_ns) > passed_ns;
         deadline_ns = latest_deadline(deadlines, reached))
        ps_sleep_until(passed_ns = ps_min(deadline_ns, limit_ns));
    if (passed_ns > now_ns)
        atomic_fetch_add(&deadlines->held_ns, ps_now() - now_ns);

    for (int i = 0; i < PS_DEADLINE_SLOTS; i++) {
        struct ps_deadline_slot *slot = &deadlines->slots[i];
        if (reached_value(slot, reached) && !atomic_load(&slot->passed_ns))
            atomic_store(&slot->passed_ns, passed_ns);
    }
}

uint64_t ps_deadlines_newest_passed(struct ps_deadlines *deadlines, uint64_t key)
{
    uint64_t newest = 0;
    for (int i = 0; i < PS_DEADLINE_SLOTS; i++) {
        struct ps_deadline_slot *slot = &deadlines->slots[i];
        uint64_t own = atomic_load(&slot->key);
        if (share_swapchain(own, key) && own > newest && atomic_load(&slot->passed_ns))
            newest = own;
    }
    return newest;
}

struct ps_passage ps_deadlines_passage(struct ps_deadlines *deadlines, uint64_t key)
{
    for (int i = 0; i < PS_DEADLINE_SLOTS; i++) {
        struct ps_deadline_slot *slot = &deadlines->slots[i];
        int64_t passed_ns = atomic_load(&slot->passed_ns);
        if (atomic_load(&slot->key) == key && passed_ns)
            return (struct ps_passage){passed_ns, passed_ns == atomic_load(&slot->deadline_ns)};
    }
    return (struct ps_passage){0};
}
