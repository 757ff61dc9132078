/*
 * sensor-probe ROOT PCI [slow]: the layer's sensors on the files under ROOT. It says when it is
 * ready, and then prints a reading and the cgroup's throttled time for each line that it is sent.
 */
#include "log/sample_line.h"
#include "system/quota.h"
#include "system/sensors.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    struct ps_sensor_choice choice = {.root = argv[1], .with_slow = argc > 3};
    snprintf(choice.pci, sizeof(choice.pci), "%s", argv[2]);
    struct ps_sensors *sensors = ps_sensors_create(&choice);
    struct ps_kept_file quota = ps_quota_open(choice.root);
    char text[4096];

    for (puts("ready"); sensors && fflush(stdout) == 0 && fgets(text, sizeof(text), stdin);) {
        struct ps_sample reading;
        ps_sensors_read(sensors, &reading);
        reading.values[PS_OVER_QUOTA] = ps_quota_throttled(&quota);
        fwrite(text, 1, ps_json_print(ps_sample_line(&reading), text, sizeof(text)), stdout);
    }
    ps_sensors_destroy(sensors);
    return 0;
}
