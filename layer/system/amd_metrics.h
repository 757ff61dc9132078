/* Power and throttling from amdgpu's gpu_metrics, a binary table. Plain functions. */
#ifndef PS_SYSTEM_AMD_METRICS_H
#define PS_SYSTEM_AMD_METRICS_H

#include <stddef.h>

#define PS_AMD_METRICS_SIZE 512

/* Format 3 counts the time under each limit. These are its counts as last read. */
struct ps_amd_metrics {
    double power, cpu_heat, gpu_heat;
};

void ps_amd_metrics_init(struct ps_amd_metrics *last);

/* Fills in what a reading still lacks, but an APU's rail replaces its package as the CPU's power. A
 * table of a layout that we do not know adds nothing. */
void ps_amd_metrics_read(struct ps_amd_metrics *last, const char *bytes, size_t size,
                         double *values);

#endif
