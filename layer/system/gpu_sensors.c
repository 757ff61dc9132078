#include "system/gpu_sensors.h"

#include "base/memory.h"
#include "system/counter.h"

#include <presentscope/samples.h>

#include <stdio.h>
#include <string.h>

#define NVIDIA "0x10de"

enum folder {
    DEVICE,
    CARD,
    HWMON,
};

static const struct sensor {
    enum ps_value value;
    enum folder folder;
    const char *file;
    double per_unit;
} sensors[] = {
    /* amdgpu */
    {PS_GPU_PERCENT, DEVICE, "gpu_busy_percent", 1},
    {PS_VRAM_MIB, DEVICE, "mem_info_vram_used", PS_BYTES_PER_MIB},
    {PS_GPU_MHZ, HWMON, "freq1_input", 1e6},
    {PS_VRAM_MHZ, HWMON, "freq2_input", 1e6},
    {PS_GPU_CELSIUS, HWMON, "temp1_input", 1000},
    /* i915 */
    {PS_GPU_MHZ, CARD, "gt_act_freq_mhz", 1},
    {PS_GPU_HEAT_LIMIT, CARD, "gt/gt0/throttle_reason_thermal", 1},
    {PS_GPU_POWER_LIMIT, CARD, "gt/gt0/throttle_reason_pl1", 1},
    /* xe */
    {PS_GPU_MHZ, DEVICE, "tile0/gt0/freq0/act_freq", 1},
    {PS_GPU_HEAT_LIMIT, DEVICE, "tile0/gt0/freq0/throttle/reason_thermal", 1},
    {PS_GPU_POWER_LIMIT, DEVICE, "tile0/gt0/freq0/throttle/reason_pl1", 1},
    {PS_GPU_CELSIUS, HWMON, "temp2_input", 1000},
};

/* On older AMD cards, the driver samples the power for a while, with its lock held. */
static const struct sensor slow_sensors[] = {
    {PS_GPU_WATTS, HWMON, "power1_average", 1e6},
    {PS_GPU_WATTS, HWMON, "power1_input", 1e6},
};

static void find_child(char *path, const char *parent, const char *kind, const char *prefix)
{
    DIR *folder = ps_open_folder("%s/%s", parent, kind);
    for (struct dirent *entry; folder && !path[0] && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            snprintf(path, PS_PATH_SIZE, "%s/%s/%s", parent, kind, entry->d_name) >= PS_PATH_SIZE)
            path[0] = '\0';
    }
    if (folder)
        closedir(folder);
}

void ps_gpu_sensors_init(struct ps_gpu_sensors *gpu, const char *root, const char *pci)
{
    char vendor[16];
    *gpu = (struct ps_gpu_sensors){.energy = NAN};
    ps_amd_metrics_init(&gpu->metrics);
    ps_drm_clients_init(&gpu->clients, root, pci);
    if (!pci[0])
        return;
    snprintf(gpu->device, PS_PATH_SIZE, "%s/sys/bus/pci/devices/%s", root, pci);
    find_child(gpu->card, gpu->device, "drm", "card");
    find_child(gpu->hwmon, gpu->device, "hwmon", "hwmon");
    /* A sandbox may hide the device. NVIDIA's library then says whether it is one of its own. */
    gpu->is_nvidia = !ps_read(vendor, sizeof(vendor), "%s/vendor", gpu->device) ||
                     strncmp(vendor, NVIDIA, strlen(NVIDIA)) == 0;
}

static void read_each(const struct ps_gpu_sensors *gpu, const struct sensor *list, size_t count,
                      double *values)
{
    const char *folders[] = {[DEVICE] = gpu->device, [CARD] = gpu->card, [HWMON] = gpu->hwmon};
    for (const struct sensor *sensor = list; sensor < list + count; sensor++) {
        const char *folder = folders[sensor->folder];
        if (folder[0] && isnan(values[sensor->value]))
            ps_offer_value(&values[sensor->value],
                           ps_read_number("%s/%s", folder, sensor->file) / sensor->per_unit);
    }
}

void ps_gpu_sensors_read(struct ps_gpu_sensors *gpu, double *values)
{
    ps_drm_clients_read(&gpu->clients, values);
    read_each(gpu, sensors, PS_COUNT(sensors), values);
    if (gpu->hwmon[0])
        ps_offer_value(&values[PS_GPU_WATTS],
                       PS_WATTS_PER_UJ_PER_NS / values[PS_SPAN] *
                           ps_growth(&gpu->energy, ps_read_number("%s/energy1_input", gpu->hwmon)));
    if (gpu->device[0]) {
        char table[PS_AMD_METRICS_SIZE];
        size_t size = ps_read(table, sizeof(table), "%s/gpu_metrics", gpu->device);
        ps_amd_metrics_read(&gpu->metrics, table, size, values);
    }
}

void ps_gpu_sensors_read_slow(const struct ps_gpu_sensors *gpu, double *values)
{
    read_each(gpu, slow_sensors, PS_COUNT(slow_sensors), values);
}
