#include "doctor/evidence.h"

#include "doctor/rows.h"

#include <dlfcn.h>
#include <glob.h>
#include <presentscope/stack_methods.h>
#include <string.h>

#define RAPL "/sys/class/powercap/intel-rapl:0/energy_uj"

/* Whether any file that matches can be read, and begins with `start`. */
static bool can_read(const char *pattern, const char *start)
{
    glob_t paths = {0};
    bool found = false;

    glob(pattern, 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "re");
        char line[64];

        if (!file)
            continue;
        found = fgets(line, sizeof(line), file) && strncmp(line, start, strlen(start)) == 0;
        fclose(file);
    }
    globfree(&paths);
    return found;
}

static bool exists(const char *pattern)
{
    glob_t paths = {0};
    bool found = glob(pattern, 0, NULL, &paths) == 0;

    globfree(&paths);
    return found;
}

static void check_kernel(void)
{
    if (!can_read("/proc/self/schedstat", "")) {
        row("Causes", "the kernel does not count each thread's time, so most hitches will have an "
                      "unknown cause. That needs one built with CONFIG_SCHED_INFO, and /proc");
        return;
    }
    row("Causes", "the kernel counts each thread's time on a CPU and waiting for one");
    if (!can_read("/proc/self/io", "rchar"))
        row("", "Reads from storage are not counted, so only page faults can be blamed on it. That "
                "needs a kernel built with CONFIG_TASK_IO_ACCOUNTING");
    if (can_read("/proc/sys/kernel/task_delayacct", "0"))
        row("", "Waits for storage are sampled. 'sudo sysctl kernel.task_delayacct=1', before the "
                "app starts, has the kernel count them");
    if (!can_read("/proc/pressure/cpu", "some"))
        row("", "There are no pressure stall figures. They need CONFIG_PSI, and on some systems "
                "psi=1 on the kernel's command line");
}

static void check_stacks(void)
{
    const char *reason;
    enum ps_stack_method method = ps_find_stack_method(false, &reason);

    if (method == PS_STACKS_NONE) {
        row("Stacks", "none: %s", reason);
    } else if (method == PS_STACKS_ASLEEP_ONLY) {
        row("Stacks", "only of sleeping threads: %s", reason);
    } else if (method == PS_STACKS_BY_TIMER) {
        row("Stacks", "--stacks samples running threads with a timer, except those that block "
                      "SIGURG, as Mesa's do, and unless the app handles it");
        row("", "%s",
            ps_perf_allowance() < PS_LEAST_PERF_ALLOWANCE
                ? "perf would see them all, but needs 'ulimit -l' to be at least 2048"
            : ps_may_kill_for_perf(false)
                ? "perf would see them all, but is not tried under a seccomp filter"
                : "perf would see them all, but is refused. 'sudo sysctl "
                  "kernel.perf_event_paranoid=2' allows it, and so does --allow=devel in a "
                  "Flatpak");
    } else {
        row("Stacks", "--stacks samples running threads with perf");
        if (method == PS_STACKS_BY_USER_PERF)
            row("", "Time in system calls is not sampled. 'sudo sysctl "
                    "kernel.perf_event_paranoid=1' allows that");
    }
    if (method != PS_STACKS_NONE && !can_read("/proc/thread-self/syscall", ""))
        row("", "Sleeping threads cannot be read, for lack of /proc/thread-self/syscall");
}

static void check_sensors(void)
{
    static const char names[] = "/sys/class/hwmon/*/name";
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    bool has_temperature = can_read(names, "coretemp") || can_read(names, "k10temp") ||
                           can_read(names, "zenpower") || can_read(names, "cpu_thermal");
    const struct {
        const char *name;
        bool is_there;
    } sensors[] = {
        {"CPU load and memory", can_read("/proc/stat", "cpu")},
        {"CPU clock", can_read("/sys/devices/system/cpu/cpufreq/*/scaling_cur_freq", "")},
        {"CPU temperature", has_temperature},
        {"CPU power", can_read(RAPL, "")},
        {"an AMD GPU's", exists("/sys/class/drm/card*/device/gpu_busy_percent")},
        {"an Intel GPU's", exists("/sys/class/drm/card*/gt_act_freq_mhz") ||
                               exists("/sys/class/drm/card*/device/tile0")},
        {"an NVIDIA GPU's", nvml},
        {"a battery's", exists("/sys/class/power_supply/*/energy_now") ||
                            exists("/sys/class/power_supply/*/charge_now")},
    };
    char found[256] = "";

    for (size_t i = 0; i < LENGTH(sensors); i++) {
        if (sensors[i].is_there)
            append(found, sizeof(found), "%s%s", found[0] ? "; " : "", sensors[i].name);
    }
    row("Sensors", "%s", found[0] ? found : "none");
    if (exists("/sys/devices/system/cpu/cpufreq/policy0") && !has_temperature)
        row("", "The CPU's temperature needs the kernel module coretemp (Intel) or k10temp (AMD)");
    if (exists(RAPL) && !can_read(RAPL, ""))
        row("", "Only root may read the CPU's power, since it can betray what other programs "
                "compute. 'sudo chmod a+r " RAPL "' allows it until the next boot");
    if (nvml) {
        row("", "NVIDIA's power, clocks and temperature need --slow-sensors, since reading them "
                "makes some games stutter");
        dlclose(nvml);
    } else if (exists("/proc/driver/nvidia/version")) {
        row("", "NVIDIA's sensors need libnvidia-ml.so.1, which comes with its driver's utilities");
    }
}

void check_evidence(void)
{
    check_kernel();
    check_stacks();
    check_sensors();
}
