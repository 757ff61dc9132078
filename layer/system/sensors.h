/*
 * PRESENTSCOPE_SENSORS: load, clocks, temperature, power and memory. A sensor that the machine
 * lacks, or does not let us read, is absent. The sensors belong to one thread.
 */
#ifndef PS_SYSTEM_SENSORS_H
#define PS_SYSTEM_SENSORS_H

#include <presentscope/samples.h>

#define PS_PCI_SIZE 16

struct ps_sensor_choice {
    const char *root;      /* goes before each path: "" outside tests */
    char pci[PS_PCI_SIZE]; /* the rendering GPU, as in 0000:03:00.0, or empty */
    bool with_slow;        /* also the reads that are known to stall some games */
};

struct ps_sensors;

/* Returns NULL when out of memory. It can take seconds, while NVIDIA's library starts. */
struct ps_sensors *ps_sensors_create(const struct ps_sensor_choice *choice);
void ps_sensors_destroy(struct ps_sensors *sensors);

/* Loads and powers that come from counters are means since the previous reading. */
void ps_sensors_read(struct ps_sensors *sensors, struct ps_sample *reading);

#endif
