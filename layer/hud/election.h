/*
 * Finds the main window, which alone gets the HUD: the largest of those that go on presenting. Any
 * thread. Nothing waits, so two threads can disagree for a present. A zeroed election is open.
 */
#ifndef PS_HUD_ELECTION_H
#define PS_HUD_ELECTION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct ps_election {
    _Atomic uint64_t window, pixels;
    atomic_bool is_closed;      /* one of its swapchains has gone since its last present */
    atomic_uint rival_presents; /* by other windows since then */
    _Atomic int64_t first_rival_ns;
};

/* For each present. A window is its surface, which a resize keeps. */
bool ps_is_main_window(struct ps_election *election, uint64_t window, uint64_t pixels,
                       int64_t now_ns);

/* When a swapchain is destroyed. */
void ps_window_may_close(struct ps_election *election, uint64_t window);

#endif
