/*
 * NVIDIA's sensors, through its management library, which is loaded only for one of its GPUs. Each
 * call takes a lock of the driver's that the game's submissions need too, whichever thread makes
 * it. The sensors' thread only.
 */
#ifndef PS_SYSTEM_NVML_H
#define PS_SYSTEM_NVML_H

/* Zeroed, it is closed, and reads nothing. */
struct ps_nvml {
    void *library, *device;
};

void ps_nvml_open(struct ps_nvml *nvml, const char *pci);
void ps_nvml_close(struct ps_nvml *nvml);

/* These fill in a reading's values: load and memory; and power, clocks, heat and their limits. */
void ps_nvml_read(const struct ps_nvml *nvml, double *values);
void ps_nvml_read_slow(const struct ps_nvml *nvml, double *values);

#endif
