#include "hud/election.h"

#include "base/time.h"

/* A popup's few presents over an editor that draws only on demand are not enough. */
#define RIVAL_PRESENTS 30
#define PATIENCE_NS (3 * PS_SECOND)
/* The window may only be between two swapchains. */
#define PATIENCE_WHEN_CLOSED_NS (500 * PS_MS)

static bool has_gone_quiet(struct ps_election *election, int64_t now_ns)
{
    unsigned presents = atomic_fetch_add(&election->rival_presents, 1);
    if (presents == 0)
        atomic_store(&election->first_rival_ns, now_ns);

    int64_t quiet_ns = now_ns - atomic_load(&election->first_rival_ns);
    return atomic_load(&election->is_closed)
               ? quiet_ns >= PATIENCE_WHEN_CLOSED_NS
               : quiet_ns >= PATIENCE_NS && presents >= RIVAL_PRESENTS;
}

bool ps_is_main_window(struct ps_election *election, uint64_t window, uint64_t pixels,
                       int64_t now_ns)
{
    if (window != atomic_load(&election->window) && pixels <= atomic_load(&election->pixels) &&
        !has_gone_quiet(election, now_ns))
        return false;
    atomic_store_explicit(&election->window, window, memory_order_relaxed);
    atomic_store_explicit(&election->pixels, pixels, memory_order_relaxed);
    atomic_store_explicit(&election->is_closed, false, memory_order_relaxed);
    atomic_store_explicit(&election->rival_presents, 0, memory_order_relaxed);
    return true;
}

void ps_window_may_close(struct ps_election *election, uint64_t window)
{
    if (window == atomic_load(&election->window))
        atomic_store(&election->is_closed, true);
}
