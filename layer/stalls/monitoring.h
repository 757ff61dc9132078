/* Joins the process's monitor, and its profiler of the stacks, to a device. Any thread. */
#ifndef PS_STALLS_MONITORING_H
#define PS_STALLS_MONITORING_H

#include "driver/device.h"
#include "stacks/profiler.h"
#include "system/monitor.h"

/* The feature's state. Either may be NULL. */
struct ps_monitoring {
    struct ps_monitor *monitor;
    struct ps_profiler *profiler;
};

extern const struct ps_feature ps_monitor_feature;

/* NULL unless the kernel or the sensors are sampled. */
static inline struct ps_monitor *ps_monitor_of(const struct ps_device *device)
{
    const struct ps_monitoring *monitoring = ps_device_state(device, &ps_monitor_feature);
    return monitoring ? monitoring->monitor : NULL;
}

/* NULL unless the stacks are sampled. */
static inline struct ps_profiler *ps_profiler_of(const struct ps_device *device)
{
    const struct ps_monitoring *monitoring = ps_device_state(device, &ps_monitor_feature);
    return monitoring ? monitoring->profiler : NULL;
}

#endif
