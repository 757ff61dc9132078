#include "core/visibility.h"

#include "base/hot.h"
#include "base/time.h"

/* Presents that keep coming show that the compositor is there, and hands the images back. */
#define LONGEST_PAUSE_NS (250 * PS_MS)

PS_HOT_DATA struct ps_visibility ps_visibility;

void ps_map_state_change(enum ps_map_state *map_state, enum ps_map_state to)
{
    if (to == *map_state || (to == PS_UNMAPPED && *map_state == PS_NEVER_MAPPED))
        return;
    atomic_store(&ps_visibility.unmapped_ns, ps_now());
    atomic_fetch_add(&ps_visibility.mapped, (to == PS_MAPPED) - (*map_state == PS_MAPPED));
    atomic_fetch_add(&ps_visibility.unmapped, (to == PS_UNMAPPED) - (*map_state == PS_UNMAPPED));
    *map_state = to;
}

/* A compositor also discards every frame of an app whose GPU finishes none before the next. */
static bool was_spurned(const struct ps_resolved_frame *resolved)
{
    return resolved->outcome.status == PS_DISCARDED && atomic_load(&ps_visibility.is_wayland) &&
           (atomic_load(&ps_visibility.is_unfocused) ||
            atomic_load(&ps_visibility.has_software_gpu));
}

void ps_visibility_take_frame(const struct ps_resolved_frame *resolved)
{
    int64_t present_ns = resolved->frame.present.begin_ns;
    int64_t before_ns = atomic_load(&ps_visibility.discarded_to_ns);
    bool is_spurned = was_spurned(resolved);

    if (is_spurned && present_ns - before_ns > LONGEST_PAUSE_NS)
        atomic_store(&ps_visibility.discarded_from_ns, present_ns);
    if (is_spurned || before_ns)
        atomic_store(&ps_visibility.discarded_to_ns, is_spurned ? present_ns : 0);
}

int64_t ps_hidden_since(int64_t now_ns)
{
    if (atomic_load(&ps_visibility.unmapped) && !atomic_load(&ps_visibility.mapped))
        return atomic_load(&ps_visibility.unmapped_ns);
    int64_t to_ns = atomic_load(&ps_visibility.discarded_to_ns);
    int64_t from_ns = atomic_load(&ps_visibility.discarded_from_ns);
    return to_ns - from_ns >= PS_LEAST_WITHHELD_NS && now_ns - to_ns < 2 * LONGEST_PAUSE_NS
               ? from_ns
               : 0;
}
