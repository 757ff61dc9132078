/* Stands in for NVIDIA's library, with one GPU. It names each call on stderr. */
#include <stdio.h>
#include <string.h>

#define NOT_SUPPORTED 3
#define NOT_FOUND 6
#define VERSION_MISMATCH 25
#define CALLED() fprintf(stderr, "%s\n", __func__)

static int gpu;

int nvmlInit_v2(void)
{
    CALLED();
    return 0;
}

int nvmlShutdown(void)
{
    CALLED();
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **device)
{
    *device = &gpu;
    return strcmp(pci, "0000:03:00.0") == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned *rates)
{
    rates[0] = device == &gpu ? 97 : 0;
    rates[1] = 40;
    return 0;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, unsigned long long *memory)
{
    memory[4] = 3000ULL << 20;
    return device == &gpu && (unsigned)memory[0] >> 24 == 2 ? 0 : VERSION_MISMATCH;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    CALLED();
    *milliwatts = device == &gpu ? 250000 : 0;
    return 0;
}

int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *mhz)
{
    CALLED();
    *mhz = 1800;
    return device == &gpu && clock == 0 ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons)
{
    CALLED();
    *reasons = device == &gpu ? 0x1 | 0x20 : 0;
    return 0;
}
