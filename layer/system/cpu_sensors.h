/* The CPU's sensors and the use of memory, from /proc and /sys. The sensors' thread only. */
#ifndef PS_SYSTEM_CPU_SENSORS_H
#define PS_SYSTEM_CPU_SENSORS_H

#include "system/files.h"

#define PS_MOST_CORES 256

struct ps_cpu_sensors {
    const char *root;
    char hwmon[PS_PATH_SIZE], rapl[PS_PATH_SIZE]; /* folders, or empty */
    int temperature;                              /* its number in `hwmon` */
    double busy, total, energy, heat_events;      /* as last read */
    double core_busy[PS_MOST_CORES];              /* likewise */
    char stat[128 * (PS_MOST_CORES + 1)];         /* room for the cores' lines of /proc/stat */
};

void ps_cpu_sensors_init(struct ps_cpu_sensors *cpu, const char *root);

/* Fills in a reading's values, whose span is set. */
void ps_cpu_sensors_read(struct ps_cpu_sensors *cpu, double *values);

#endif
