/* A tiny Vulkan app, run in a child process so that a driver's crash or hang is only a finding. */
#ifndef PRESENTSCOPE_DOCTOR_PROBE_H
#define PRESENTSCOPE_DOCTOR_PROBE_H

#include "doctor/window.h"

#define MOST_GPUS 16

struct probe {
    uint32_t loader_version; /* 0 when there is no loader */
    uint32_t gpu_count;
    char gpus[MOST_GPUS][VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    char failure[160]; /* empty on success */
};

/* Presents one frame on that GPU. With no `system`, it only lists the GPUs. */
void probe(struct probe *result, const struct window_system *system, uint32_t gpu);

#endif
