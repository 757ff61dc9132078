#include "pacing/deadlines.h"

#include "base/thread.h"
#include "base/time.h"

void ps_deadlines_add(struct ps_deadlines *deadlines, struct ps_point point, int64_t deadline_ns)
{
    unsigned slot = atomic_fetch_add(&deadlines->count, 1) % PS_DEADLINE_SLOTS;
    atomic_store(&deadlines->slots[slot].value, 0);
    atomic_store(&deadlines->slots[slot].object, point.object);
    atomic_store(&deadlines->slots[slot].deadline_ns, deadline_ns);
    atomic_store(&deadlines->slots[slot].value, point.value);
}

static int64_t latest_deadline(struct ps_deadlines *deadlines, struct ps_point reached)
{
    int64_t latest_ns = 0;
    for (int slot = 0; slot < PS_DEADLINE_SLOTS; slot++) {
        uint64_t value = atomic_load(&deadlines->slots[slot].value);
        if (!value || value > reached.value ||
            atomic_load(&deadlines->slots[slot].object) != reached.object)
            continue;
        int64_t deadline_ns = atomic_load(&deadlines->slots[slot].deadline_ns);
        if (atomic_load(&deadlines->slots[slot].value) == value)
            latest_ns = ps_max(latest_ns, deadline_ns);
    }
    return latest_ns;
}

void ps_deadlines_hold(struct ps_deadlines *deadlines, struct ps_point reached, int64_t begin_ns,
                       uint64_t timeout_ns)
{
    int64_t deadline_ns = timeout_ns ? latest_deadline(deadlines, reached) : 0;
    if (!deadline_ns)
        return;
    int64_t now_ns = ps_now();
    atomic_store(&deadlines->waited_ns, now_ns);
    if (deadline_ns <= now_ns)
        return;
    bool times_out = timeout_ns < (uint64_t)(deadline_ns - begin_ns);
    ps_sleep_until(times_out ? begin_ns + (int64_t)timeout_ns : deadline_ns);
    atomic_fetch_add(&deadlines->held_ns, ps_now() - now_ns);
}
