#include "system/cpu_sensors.h"

#include "system/counter.h"

#include <presentscope/samples.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu"

/* Finds the first of the class's devices whose name is one of these. */
static void find_device(char *path, const char *root, const char *class, const char *prefix,
                        const char *const *names)
{
    DIR *folder = ps_open_folder("%s/sys/class/%s", root, class);
    for (struct dirent *entry; folder && !path[0] && (entry = readdir(folder));) {
        char name[32];
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        ps_read(name, sizeof(name), "%s/sys/class/%s/%s/name", root, class, entry->d_name);
        for (const char *const *wanted = names; *wanted; wanted++) {
            if (strcmp(name, *wanted) == 0)
                snprintf(path, PS_PATH_SIZE, "%s/sys/class/%s/%s", root, class, entry->d_name);
        }
    }
    if (folder)
        closedir(folder);
}

/* Early Ryzens add up to 27 °C to their first temperature, for the fans, and then have a Tdie. */
static int find_temperature(const char *hwmon)
{
    char label[16] = "";
    if (hwmon[0])
        ps_read(label, sizeof(label), "%s/temp2_label", hwmon);
    return strcmp(label, "Tdie\n") == 0 ? 2 : 1;
}

void ps_cpu_sensors_init(struct ps_cpu_sensors *cpu, const char *root)
{
    *cpu =
        (struct ps_cpu_sensors){root, .busy = NAN, .total = NAN, .energy = NAN, .heat_events = NAN};
    find_device(
        cpu->hwmon, root, "hwmon", "hwmon",
        (const char *const[]){"coretemp\n", "k10temp\n", "zenpower\n", "cpu_thermal\n", NULL});
    cpu->temperature = find_temperature(cpu->hwmon);
    /* AMD's counters go by Intel's name too. */
    find_device(cpu->rapl, root, "powercap",
                "intel-rapl:", (const char *const[]){"package-0\n", NULL});
}

struct ticks {
    double busy, total;
};

static struct ticks read_ticks(char *fields)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        FIELDS = 8
    }; /* guests' time follows, and is counted in the users' */
    struct ticks sums = {0, 0};
    for (int field = 0; field < FIELDS; field++) {
        double ticks = (double)strtoll(fields, &fields, 10);
        sums.total += ticks;
        sums.busy += field == IDLE || field == IO_WAIT ? 0 : ticks;
    }
    return sums;
}

/*
 * An idle core's clock says nothing of the speed at which the game runs: the kernel then gives what
 * the governor asks for. So only the cores that were at least half as busy as the busiest count.
 */
static double read_fastest_clock(struct ps_cpu_sensors *cpu)
{
    double worked[PS_MOST_CORES] = {0}, most = 0, khz = NAN;
    for (char *at = cpu->stat; (at = strstr(at, "\ncpu"));) {
        unsigned long core = strtoul(at + strlen("\ncpu"), &at, 10);
        if (core >= PS_MOST_CORES)
            break;
        worked[core] = ps_growth(&cpu->core_busy[core], read_ticks(at).busy);
        most = fmax(most, worked[core]);
    }
    for (int core = 0; most > 0 && core < PS_MOST_CORES; core++) {
        if (2 * worked[core] >= most)
            khz = fmax(
                khz, ps_read_number("%s" CPUS "/cpu%d/cpufreq/scaling_cur_freq", cpu->root, core));
    }
    return khz / 1000;
}

static void read_cores(struct ps_cpu_sensors *cpu, double *values)
{
    if (ps_read(cpu->stat, sizeof(cpu->stat), "%s/proc/stat", cpu->root) < strlen("cpu"))
        return;
    struct ticks all = read_ticks(cpu->stat + strlen("cpu"));
    ps_offer_value(&values[PS_CPU_PERCENT],
                   100 * ps_growth(&cpu->busy, all.busy) / ps_growth(&cpu->total, all.total));
    ps_offer_nonzero(&values[PS_CPU_MHZ], read_fastest_clock(cpu));
}

static double read_power(struct ps_cpu_sensors *cpu, double span)
{
    double before = cpu->energy;
    cpu->energy = ps_read_number("%s/energy_uj", cpu->rapl);
    if (cpu->energy < before)
        before -= ps_read_number("%s/max_energy_range_uj", cpu->rapl);
    return PS_WATTS_PER_UJ_PER_NS * (cpu->energy - before) / span;
}

static void read_memory(const struct ps_cpu_sensors *cpu, double *values)
{
    char text[2048];
    ps_read(text, sizeof(text), "%s/proc/meminfo", cpu->root);
    ps_offer_value(&values[PS_RAM_MIB],
                   (ps_number_after(text, "MemTotal:") - ps_number_after(text, "MemAvailable:")) /
                       PS_KIB_PER_MIB);
    ps_read(text, sizeof(text), "%s/proc/self/status", cpu->root);
    ps_offer_value(&values[PS_APP_RAM_MIB], ps_number_after(text, "\nVmRSS:") / PS_KIB_PER_MIB);
}

void ps_cpu_sensors_read(struct ps_cpu_sensors *cpu, double *values)
{
    read_cores(cpu, values);
    if (cpu->hwmon[0])
        ps_offer_nonzero(&values[PS_CPU_CELSIUS],
                         ps_read_number("%s/temp%d_input", cpu->hwmon, cpu->temperature) / 1000);
    if (cpu->rapl[0])
        ps_offer_nonzero(&values[PS_CPU_WATTS], read_power(cpu, values[PS_SPAN]));

    double events = ps_growth(
        &cpu->heat_events,
        ps_read_number("%s" CPUS "/cpu0/thermal_throttle/package_throttle_count", cpu->root));
    if (!isnan(events))
        values[PS_CPU_HEAT_LIMIT] = events > 0;
    read_memory(cpu, values);
}
