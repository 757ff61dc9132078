/*
 * The sensors that amdgpu, i915 and xe have in /sys. Only the rendering GPU is read, since a read
 * can wake a sleeping one. The sensors' thread only.
 */
#ifndef PS_SYSTEM_GPU_SENSORS_H
#define PS_SYSTEM_GPU_SENSORS_H

#include "system/amd_metrics.h"
#include "system/drm_clients.h"
#include "system/files.h"

#include <stdbool.h>

struct ps_gpu_sensors {
    char device[PS_PATH_SIZE], card[PS_PATH_SIZE], hwmon[PS_PATH_SIZE]; /* folders, or empty */
    bool is_nvidia, is_integrated;
    double card_energy, chip_energy; /* as last read */
    struct ps_amd_metrics metrics;
    struct ps_drm_clients clients;
};

/* It keeps both texts. `pci` may be empty. */
void ps_gpu_sensors_init(struct ps_gpu_sensors *gpu, const char *root, const char *pci);

/* These fill in what a reading still lacks. Its span and the CPU's values are set. */
void ps_gpu_sensors_read(struct ps_gpu_sensors *gpu, double *values);
void ps_gpu_sensors_read_slow(const struct ps_gpu_sensors *gpu, double *values);

#endif
