/*
 * The calls through which an app gives latency markers: those of VK_NV_low_latency2 and
 * VK_AMD_anti_lag, which we note and pass on, and those of presentscope/markers.h. Any thread.
 */
#ifndef PS_INPUT_MARKER_CALLS_H
#define PS_INPUT_MARKER_CALLS_H

#include "driver/device.h"

/*
 * Returns our function of this name, or NULL. A device gets its `markers` when the first is looked
 * up, so that other apps' presents pay nothing.
 */
PFN_vkVoidFunction ps_marker_hook(struct ps_device *device, const char *name);

#endif
