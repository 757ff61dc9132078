/* The display's switches, which README.md describes. Constant once the first instance exists. */
#ifndef DISPLAY_CONFIG_H
#define DISPLAY_CONFIG_H

#include "options.h"

enum {
    DRIVER_OTHER,
    DRIVER_MESA,
    DRIVER_NVIDIA
};
enum {
    NAMES_BOTH,
    NAMES_KHR,
    NAMES_EXT,
    NAMES_NONE
};
enum {
    DOMAIN_STAGE,
    DOMAIN_SWAPCHAIN,
    DOMAIN_DEVICE,
    DOMAIN_RAW,
    DOMAIN_MONOTONIC
};
enum {
    INTERVAL_KNOWN,
    INTERVAL_UNKNOWN,
    INTERVAL_LATE
};
enum {
    EARLY_NEVER,
    EARLY_VRR,
    EARLY_ALWAYS
};
enum {
    OMITS_DOMAIN = 1,
    OMITS_DOMAIN_ID = 2
};
enum {
    GPU_REAL,
    GPU_SIMULATED
};
enum {
    REJECT_NONE,
    REJECT_INSTANCE,
    REJECT_DEVICE,
    REJECT_SWAPCHAIN,
    REJECT_QUEUE,
    REJECT_DOMAINS
};

#define EVENT_KINDS                                                                                \
    "delay drop hide hz move out-of-date suboptimal surface-lost device-lost slow-create "         \
    "block alarm queue-full submit-lost"
enum {
    EVENT_DELAY,
    EVENT_DROP,
    EVENT_HIDE,
    EVENT_HZ,
    EVENT_MOVE,
    EVENT_OUT_OF_DATE,
    EVENT_SUBOPTIMAL,
    EVENT_SURFACE_LOST,
    EVENT_DEVICE_LOST,
    EVENT_SLOW_CREATE,
    EVENT_BLOCK,
    EVENT_ALARM,
    EVENT_QUEUE_FULL,
    EVENT_SUBMIT_LOST,
};

#define SWITCHES(X)                                                                                \
    X(driver, "other mesa nvidia")                                                                 \
    X(driver_version, NULL)                                                                        \
    X(timing, NULL)                                                                                \
    X(id1, NULL)                                                                                   \
    X(id2, NULL)                                                                                   \
    X(google, NULL)                                                                                \
    X(calibration, "both khr ext none")                                                            \
    X(stages, NULL)                                                                                \
    X(absolute, NULL)                                                                              \
    X(relative, NULL)                                                                              \
    X(plain_surface, NULL)                                                                         \
    X(no_maintenance1, NULL)                                                                       \
    X(no_mailbox, NULL)                                                                            \
    X(hz, NULL)                                                                                    \
    X(vrr, NULL)                                                                                   \
    X(composited, NULL)                                                                            \
    X(latch, NULL)                                                                                 \
    X(panel, NULL)                                                                                 \
    X(interval, "known unknown late")                                                              \
    X(domain, "stage swapchain device raw monotonic")                                              \
    X(fallback, NULL)                                                                              \
    X(drift, NULL)                                                                                 \
    X(noise, NULL)                                                                                 \
    X(outliers, NULL)                                                                              \
    X(seed, NULL)                                                                                  \
    X(late, NULL)                                                                                  \
    X(partial, NULL)                                                                               \
    X(reorder, NULL)                                                                               \
    X(missing, NULL)                                                                               \
    X(stuck, NULL)                                                                                 \
    X(drops_overflow, NULL)                                                                        \
    X(zeros_until_ready, NULL)                                                                     \
    X(refresh_after, NULL)                                                                         \
    X(frozen_counter, NULL)                                                                        \
    X(full_signals, NULL)                                                                          \
    X(failure_keeps_slot, NULL)                                                                    \
    X(skips_look_shown, NULL)                                                                      \
    X(omits, "nothing domain domain_id both")                                                      \
    X(resize_drops_finished, NULL)                                                                 \
    X(claimed_refresh_ns, NULL)                                                                    \
    X(trusts_stage_room, NULL)                                                                     \
    X(records_id1, NULL)                                                                           \
    X(targets_fifo_only, NULL)                                                                     \
    X(fake_wait, NULL)                                                                             \
    X(timeout_is_lost, NULL)                                                                       \
    X(stale_async_times, NULL)                                                                     \
    X(late_tear_times, NULL)                                                                       \
    X(stale_tear_times, NULL)                                                                      \
    X(discards_at_once, NULL)                                                                      \
    X(nearest_on_vrr, NULL)                                                                        \
    X(wakes_early, "never vrr always")                                                             \
    X(target_lag, NULL)                                                                            \
    X(fragile_chains, NULL)                                                                        \
    X(fragile_empty_mask, NULL)                                                                    \
    X(google_records_all, NULL)                                                                    \
    X(google_omits, NULL)                                                                          \
    X(google_history, NULL)                                                                        \
    X(erases_input_count, NULL)                                                                    \
    X(x11_events, NULL)                                                                            \
    X(first_serial, NULL)                                                                          \
    X(no_dot_clock, NULL)                                                                          \
    X(gpu, "real simulated")                                                                       \
    X(queues, NULL)                                                                                \
    X(period, NULL)                                                                                \
    X(bits, NULL)                                                                                  \
    X(wrap, NULL)                                                                                  \
    X(reject, "none instance device swapchain queue domains")                                      \
    X(bad_width, NULL)                                                                             \
    X(calibration_fails, NULL)                                                                     \
    X(event_surface, NULL)                                                                         \
    X(bench, NULL)

#define DECLARE_SWITCH(name, choices) double name;
struct config {
    SWITCHES(DECLARE_SWITCH)
    struct events events;
};

extern struct config config;

void config_load(void);

#endif
