/* PRESENTSCOPE_SYSTEM and PRESENTSCOPE_SENSORS: joins the process's monitor to a device. */
#ifndef PS_STALLS_MONITORING_H
#define PS_STALLS_MONITORING_H

#include "driver/device.h"
#include "system/monitor.h"

extern const struct ps_feature ps_monitor_feature;

/* NULL unless the kernel or the sensors are sampled. Any thread. */
static inline struct ps_monitor *ps_monitor_of(const struct ps_device *device)
{
    return ps_device_state(device, &ps_monitor_feature);
}

#endif
