/* The names, layouts and constants are those of nvml.h. Every call returns 0 for success. */
#include "system/nvml.h"

#include "base/say.h"
#include "system/counter.h"

#include <presentscope/samples.h>

#include <dlfcn.h>

#define GRAPHICS_CLOCK 0
#define MEMORY_CLOCK 2
#define DIE_TEMPERATURE 0
#define POWER_REASONS (0x4 | 0x80) /* the software's cap, and the hardware's brake */
#define HEAT_REASONS (0x20 | 0x40) /* slowdowns by the software and by the hardware */

static bool call(const struct ps_nvml *nvml, const char *name)
{
    int (*function)(void) = (int (*)(void))dlsym(nvml->library, name);
    return function && function() == 0;
}

static bool ask(const struct ps_nvml *nvml, const char *name, void *answer)
{
    int (*function)(void *, void *) =
        nvml->device ? (int (*)(void *, void *))dlsym(nvml->library, name) : NULL;
    return function && function(nvml->device, answer) == 0;
}

static double ask_about(const struct ps_nvml *nvml, const char *name, int subject)
{
    int (*function)(void *, int, unsigned *) =
        nvml->device ? (int (*)(void *, int, unsigned *))dlsym(nvml->library, name) : NULL;
    unsigned answer;
    return function && function(nvml->device, subject, &answer) == 0 ? (double)answer : NAN;
}

void ps_nvml_open(struct ps_nvml *nvml, const char *pci)
{
    /* It is never unloaded, since it may have threads of its own. */
    nvml->library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (nvml->library && !call(nvml, "nvmlInit_v2")) {
        dlclose(nvml->library);
        nvml->library = NULL;
    }
    int (*find)(const char *, void **) =
        nvml->library ? (int (*)(const char *, void **))dlsym(nvml->library,
                                                              "nvmlDeviceGetHandleByPciBusId_v2")
                      : NULL;
    if (!find || find(pci, &nvml->device) != 0) {
        nvml->device = NULL;
        ps_say(PS_INFO, "libnvidia-ml.so.1 is missing, or has no sensors for the GPU at %s", pci);
    }
}

void ps_nvml_close(struct ps_nvml *nvml)
{
    if (nvml->library) {
        call(nvml, "nvmlShutdown");
        dlclose(nvml->library);
    }
    *nvml = (struct ps_nvml){0};
}

void ps_nvml_read(const struct ps_nvml *nvml, double *values)
{
    struct {
        unsigned gpu, memory;
    } load;
    /* The first version of this call counts what the driver has reserved as used. */
    struct {
        unsigned version;
        unsigned long long total, reserved, free, used;
    } memory = {.version = sizeof(memory) | 2 << 24};

    if (ask(nvml, "nvmlDeviceGetUtilizationRates", &load))
        values[PS_GPU_PERCENT] = load.gpu;
    if (ask(nvml, "nvmlDeviceGetMemoryInfo_v2", &memory))
        values[PS_VRAM_MIB] = (double)memory.used / PS_BYTES_PER_MIB;
}

void ps_nvml_read_slow(const struct ps_nvml *nvml, double *values)
{
    unsigned milliwatts;
    unsigned long long reasons;

    if (ask(nvml, "nvmlDeviceGetPowerUsage", &milliwatts))
        ps_offer_nonzero(&values[PS_GPU_WATTS], milliwatts / 1000.0);
    ps_offer_nonzero(&values[PS_GPU_MHZ],
                     ask_about(nvml, "nvmlDeviceGetClockInfo", GRAPHICS_CLOCK));
    ps_offer_nonzero(&values[PS_VRAM_MHZ], ask_about(nvml, "nvmlDeviceGetClockInfo", MEMORY_CLOCK));
    ps_offer_nonzero(&values[PS_GPU_CELSIUS],
                     ask_about(nvml, "nvmlDeviceGetTemperature", DIE_TEMPERATURE));
    if (ask(nvml, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons)) {
        values[PS_GPU_POWER_LIMIT] = (reasons & POWER_REASONS) != 0;
        values[PS_GPU_HEAT_LIMIT] = (reasons & HEAT_REASONS) != 0;
    }
}
