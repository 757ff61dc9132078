/*
 * PRESENTSCOPE_STALLS: adds up the time that a device's threads spend in waits and in creating
 * pipelines and shaders. The device owns the ledger, which any thread may use without a lock.
 */
#ifndef PS_STALLS_LEDGER_H
#define PS_STALLS_LEDGER_H

#include "core/frame.h"

#include <vulkan/vulkan_core.h>

struct ps_stall_ledger;

/* Where a swapchain's previous present left off. It belongs to the presenting thread. */
struct ps_stall_cursor {
    const void *account;
    struct ps_stall own[PS_STALL_KINDS], all[PS_STALL_KINDS];
};

/* Returns NULL when out of memory. Release it with free(). */
struct ps_stall_ledger *ps_stall_ledger_create(void);

/* Returns our hook if `name` is a call that stalls, else NULL. */
PFN_vkVoidFunction ps_stall_hook(const char *name);

/* Adds a call that the calling thread has just come back from. */
void ps_stalls_record(struct ps_stall_ledger *ledger, enum ps_stall_kind kind, int64_t begin_ns);

/* What has been added since the cursor, with the calling thread as the presenting one. */
void ps_stalls_collect(struct ps_stall_ledger *ledger, struct ps_stall_cursor *cursor,
                       struct ps_stalls *stalls);

#endif
