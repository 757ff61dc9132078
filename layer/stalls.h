/*
 * PRESENTSCOPE_STALLS: adds up the time that a device's threads spend in waits and in creating
 * pipelines and shaders. The device owns the ledger, which any thread may use without a lock.
 */
#ifndef PS_STALLS_H
#define PS_STALLS_H

#include "log/records.h"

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

/* What has been added since the cursor, with the calling thread as the presenting one. */
void ps_stalls_collect(struct ps_stall_ledger *ledger, struct ps_stall_cursor *cursor,
                       struct ps_stalls *stalls);

#endif
