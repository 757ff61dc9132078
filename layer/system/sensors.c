#include "system/sensors.h"

#include "base/time.h"
#include "system/battery.h"
#include "system/cpu_sensors.h"
#include "system/gpu_sensors.h"
#include "system/nvml.h"

#include <stdlib.h>

struct ps_sensors {
    struct ps_sensor_choice choice;
    int64_t read_ns;
    struct ps_cpu_sensors cpu;
    struct ps_gpu_sensors gpu;
    struct ps_nvml nvml;
    struct ps_battery battery;
};

struct ps_sensors *ps_sensors_create(const struct ps_sensor_choice *choice)
{
    struct ps_sensors *sensors = calloc(1, sizeof(*sensors));
    if (!sensors)
        return NULL;
    sensors->choice = *choice;
    ps_cpu_sensors_init(&sensors->cpu, choice->root);
    ps_gpu_sensors_init(&sensors->gpu, choice->root, sensors->choice.pci);
    ps_battery_init(&sensors->battery, choice->root);
    if (sensors->gpu.is_nvidia)
        ps_nvml_open(&sensors->nvml, choice->pci);

    struct ps_sample first;
    sensors->read_ns = ps_now();
    ps_sensors_read(sensors, &first);
    return sensors;
}

void ps_sensors_destroy(struct ps_sensors *sensors)
{
    if (sensors)
        ps_nvml_close(&sensors->nvml);
    free(sensors);
}

static double lap(int64_t *from_ns)
{
    int64_t before_ns = *from_ns;
    *from_ns = ps_now();
    return (double)(*from_ns - before_ns);
}

void ps_sensors_read(struct ps_sensors *sensors, struct ps_sample *reading)
{
    double *values = reading->values;
    ps_sample_init(reading, 0);
    values[PS_SPAN] = lap(&sensors->read_ns);

    int64_t now_ns = sensors->read_ns;
    ps_cpu_sensors_read(&sensors->cpu, values);
    values[PS_CPU_READ] = lap(&now_ns);
    ps_gpu_sensors_read(&sensors->gpu, values);
    ps_nvml_read(&sensors->nvml, values);
    values[PS_GPU_READ] = lap(&now_ns);
    if (sensors->choice.with_slow) {
        ps_gpu_sensors_read_slow(&sensors->gpu, values);
        ps_nvml_read_slow(&sensors->nvml, values);
        values[PS_SLOW_READ] = lap(&now_ns);
    }
    reading->time = (double)now_ns;
    /* It takes no lock that the game needs, so its time is not among those that explain a hitch. */
    ps_battery_read(&sensors->battery, values);
}
