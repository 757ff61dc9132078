/*
 * The spans in which presents are logged, numbered from 1. At most one runs at a time, but one that
 * has ended stays until its frames are resolved. Any thread, unless noted.
 */
#ifndef PS_RUNTIME_CAPTURES_H
#define PS_RUNTIME_CAPTURES_H

#include "base/time.h"
#include "log/receipt.h"

#include <presentscope/settings.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct ps_capture {
    struct ps_capture *next;
    uint32_t number;
    int64_t begin_ns;   /* 0 for the one that begins with the app */
    int64_t end_ns;     /* PS_NEVER while it runs */
    const char *reason; /* why it ended: a string constant */
    bool is_for_player; /* its start, or then its end, as in struct ps_sign */
    const struct ps_settings
        *settings;              /* at its start; NULL for the one that begins with the app */
    struct ps_receipt *receipt; /* held by the capture */
};

struct ps_captures {
    pthread_mutex_t lock;
    uint32_t started;
    const char *last_reason;
    struct ps_capture *oldest, *newest, first;
    struct ps_receipt first_receipt;

    /* What each present reads. `begin_ns` is 0 while it is to be counted from the next present. */
    _Atomic uint32_t running;
    _Atomic int64_t begin_ns, duration_ns;
    int64_t delay_ns;
};

/* Unless capture is manual, the first begins by itself, after the settings' delay. */
void ps_captures_init(struct ps_captures *captures, const struct ps_settings *settings);

/* The capture that a present belongs to, or 0. It takes no lock. */
uint32_t ps_capture_at(struct ps_captures *captures, int64_t present_ns);

/*
 * Returns NULL, or why not. It takes the place of a first capture that still waits for its delay.
 * The caller holds the receipt, if it wants one.
 */
const char *ps_captures_start(struct ps_captures *captures, const struct ps_settings *settings,
                              bool is_for_player, struct ps_receipt **held);

/* Returns the receipt of the capture that it ended, for the caller to drop; or NULL. */
struct ps_receipt *ps_captures_stop(struct ps_captures *captures, const char *reason,
                                    bool is_for_player);

/* Ends that capture, unless it has ended. */
#define PS_ANY_CAPTURE 0
void ps_captures_cut(struct ps_captures *captures, uint32_t number, const char *reason);

/* The running capture's receipt, for the caller to drop; or NULL. */
struct ps_receipt *ps_captures_receipt(struct ps_captures *captures);

/* Why the latest one ended, or NULL. */
const char *ps_captures_last_reason(struct ps_captures *captures);

/* Whether one runs, and has begun. It takes no lock. */
bool ps_captures_are_on(const struct ps_captures *captures);

/* The worker. Each copies a capture that has not been taken, if there is such a one. */
bool ps_captures_find(struct ps_captures *captures, uint32_t number, struct ps_capture *found);
bool ps_captures_find_at(struct ps_captures *captures, int64_t instant_ns,
                         struct ps_capture *found);

/* When the running capture's duration is over, or PS_NEVER. */
int64_t ps_captures_due_ns(const struct ps_captures *captures);

/* The worker. The newest capture that had ended by then and is still here, or 0. */
uint32_t ps_captures_ended_by(struct ps_captures *captures, int64_t instant_ns);

/* The worker. Takes the oldest capture out, if it has ended and its number is below `limit`. The
 * caller drops its receipt. */
bool ps_captures_take(struct ps_captures *captures, uint32_t limit, struct ps_capture *taken);

#endif
