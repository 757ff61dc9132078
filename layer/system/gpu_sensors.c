#include "system/gpu_sensors.h"

#include "base/memory.h"
#include "system/counter.h"

#include <presentscope/samples.h>

#include <stdio.h>
#include <string.h>

#define NVIDIA "0x10de"
#define INTEL "0x8086"
#define INTEL_INTEGRATED "0000:00:02.0"
#define APU_RAIL "vddnb" /* amdgpu has a voltage of this name on APUs alone */

enum folder {
    DEVICE,
    CARD,
    HWMON,
};

/* Clocks and temperatures. The first file that has a value gives it. */
static const struct sensor {
    enum ps_value value;
    enum folder folder;
    const char *file;
    double per_unit;
} sensors[] = {
    /* amdgpu */
    {PS_GPU_MHZ, HWMON, "freq1_input", 1e6},
    {PS_VRAM_MHZ, HWMON, "freq2_input", 1e6},
    {PS_GPU_CELSIUS, HWMON, "temp1_input", 1000},
    /* i915 */
    {PS_GPU_MHZ, CARD, "gt_act_freq_mhz", 1},
    /* xe */
    {PS_GPU_MHZ, DEVICE, "tile0/gt0/freq0/act_freq", 1},
    {PS_GPU_CELSIUS, HWMON, "temp2_input", 1000},
};

/* Why i915 and xe hold the clock down. A limit on the current counts as one on power. */
static const struct {
    enum ps_value value;
    const char *name;
} intel_reasons[] = {
    {PS_GPU_POWER_LIMIT, "pl1"},    {PS_GPU_POWER_LIMIT, "pl2"},
    {PS_GPU_POWER_LIMIT, "pl4"},    {PS_GPU_POWER_LIMIT, "vr_tdc"},
    {PS_GPU_HEAT_LIMIT, "thermal"}, {PS_GPU_HEAT_LIMIT, "prochot"},
    {PS_GPU_HEAT_LIMIT, "ratl"},    {PS_GPU_HEAT_LIMIT, "vr_thermalert"},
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
    char vendor[16], rail[16] = "";
    *gpu = (struct ps_gpu_sensors){.card_energy = NAN, .chip_energy = NAN};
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
    if (gpu->hwmon[0])
        ps_read(rail, sizeof(rail), "%s/in1_label", gpu->hwmon);
    gpu->is_integrated =
        strncmp(rail, APU_RAIL, strlen(APU_RAIL)) == 0 ||
        (strncmp(vendor, INTEL, strlen(INTEL)) == 0 && strcmp(pci, INTEL_INTEGRATED) == 0);
}

static double read_file(const struct ps_gpu_sensors *gpu, enum folder folder, const char *file)
{
    const char *folders[] = {[DEVICE] = gpu->device, [CARD] = gpu->card, [HWMON] = gpu->hwmon};
    return folders[folder][0] ? ps_read_number("%s/%s", folders[folder], file) : NAN;
}

static void read_intel_limits(const struct ps_gpu_sensors *gpu, double *values)
{
    double i915 = read_file(gpu, CARD, "gt/gt0/throttle_reason_status");
    double status = isnan(i915) ? read_file(gpu, DEVICE, "tile0/gt0/freq0/throttle/status") : i915;
    bool is_explained = status == 0;

    for (size_t i = 0; status > 0 && i < PS_COUNT(intel_reasons); i++) {
        const char *name = intel_reasons[i].name;
        double is_set =
            isnan(i915) ? ps_read_number("%s/tile0/gt0/freq0/throttle/reason_%s", gpu->device, name)
                        : ps_read_number("%s/gt/gt0/throttle_reason_%s", gpu->card, name);
        if (is_set > 0) {
            values[intel_reasons[i].value] = 1;
            is_explained = true;
        }
    }
    /* A reason that we do not know may be of either kind. */
    if (is_explained) {
        ps_offer_value(&values[PS_GPU_POWER_LIMIT], 0);
        ps_offer_value(&values[PS_GPU_HEAT_LIMIT], 0);
    }
}

/* Some of Intel's cards lack the whole card's counter, or leave it at 0. */
static void read_intel_power(struct ps_gpu_sensors *gpu, double *values)
{
    double card = ps_growth(&gpu->card_energy, read_file(gpu, HWMON, "energy1_input"));
    double chip = ps_growth(&gpu->chip_energy, read_file(gpu, HWMON, "energy2_input"));
    ps_offer_nonzero(&values[PS_GPU_WATTS], PS_WATTS_PER_UJ_PER_NS / values[PS_SPAN] *
                                                (gpu->card_energy > 0 ? card : chip));
}

void ps_gpu_sensors_read(struct ps_gpu_sensors *gpu, double *values)
{
    ps_drm_clients_read(&gpu->clients, gpu->is_integrated, values);
    if (!gpu->device[0])
        return;
    for (const struct sensor *sensor = sensors; sensor < sensors + PS_COUNT(sensors); sensor++) {
        if (isnan(values[sensor->value]))
            ps_offer_nonzero(&values[sensor->value],
                             read_file(gpu, sensor->folder, sensor->file) / sensor->per_unit);
    }
    read_intel_limits(gpu, values);
    read_intel_power(gpu, values);

    /* What is set aside for an APU is often small, and the rest of its data is in the GTT. */
    double shared = gpu->is_integrated ? read_file(gpu, DEVICE, "mem_info_gtt_used") : 0;
    ps_offer_value(&values[PS_VRAM_MIB],
                   (read_file(gpu, DEVICE, "mem_info_vram_used") + shared) / PS_BYTES_PER_MIB);
    ps_offer_value(&values[PS_GPU_PERCENT], read_file(gpu, DEVICE, "gpu_busy_percent"));

    char table[PS_AMD_METRICS_SIZE];
    size_t size = ps_read(table, sizeof(table), "%s/gpu_metrics", gpu->device);
    double package = gpu->is_integrated ? values[PS_CPU_WATTS] : NAN;
    ps_amd_metrics_read(&gpu->metrics, table, size, values);
    ps_offer_value(&values[PS_SOCKET_WATTS], package);
}

/* On older AMD cards, the driver samples the power for a while, with its lock held. */
void ps_gpu_sensors_read_slow(const struct ps_gpu_sensors *gpu, double *values)
{
    double *watts = &values[gpu->is_integrated ? PS_SOCKET_WATTS : PS_GPU_WATTS];
    if (isnan(*watts))
        ps_offer_nonzero(watts, read_file(gpu, HWMON, "power1_average") / 1e6);
    if (isnan(*watts))
        ps_offer_nonzero(watts, read_file(gpu, HWMON, "power1_input") / 1e6);
}
