#include "system/programs.h"

#include "base/names.h"
#include "base/sandbox.h"
#include "base/time.h"
#include "system/tasks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Few kernels list a process's children, and reading every process would take too long. */
#define RECENT_IDS 64
#define MOST_RIVAL_THREADS 64

static bool read_program(int pid, struct ps_stat *stat)
{
    return ps_stat_read(pid, pid, stat);
}

void ps_program_name_of(int pid, char *name, size_t size)
{
    struct ps_stat stat;
    if (read_program(pid, &stat))
        ps_copy_utf8(name, size, stat.name);
}

static bool has_stream(int pid, uint64_t pipe)
{
    char wanted[32];
    ssize_t length = snprintf(wanted, sizeof(wanted), "pipe:[%" PRIu64 "]", pipe);
    for (int stream = 0; stream <= STDERR_FILENO; stream++) {
        char link[48], target[sizeof(wanted)];
        snprintf(link, sizeof(link), "/proc/%d/fd/%d", pid, stream);
        if (PS_UNLESS_SANDBOXED(readlink(link, target, sizeof(target))) == length &&
            memcmp(target, wanted, (size_t)length) == 0)
            return true;
    }
    return false;
}

/* 0 unless there is just one. */
static int find_child(int parent, uint64_t pipe)
{
    char load[128];
    ps_read(load, sizeof(load), "/proc/loadavg");
    const char *last = strrchr(load, ' ');
    int newest = last ? (int)strtol(last, NULL, 10) : 0, found = 0;
    for (int pid = newest; pid > 0 && pid > newest - RECENT_IDS && pid != parent; pid--) {
        struct ps_stat stat;
        if (!read_program(pid, &stat) || stat.parent != parent || stat.is_later_thread ||
            stat.state == 'Z' || (pipe && !has_stream(pid, pipe)))
            continue;
        if (found)
            return 0;
        found = pid;
    }
    return found;
}

/* A child also inherits the app's own streams, and then has the same end of them. */
void ps_name_child(int pid, uint64_t pipe, char *name, size_t size)
{
    if (pipe && has_stream(getpid(), pipe))
        return;
    pid = pid ? pid : find_child(getpid(), pipe);
    if (!pid)
        return;
    ps_program_name_of(pid, name, size);
    if (strcmp(name, "sh") == 0 || strcmp(name, "bash") == 0)
        ps_program_name_of(find_child(pid, 0), name, size);
}

/* It needs no right over the program, and no file. */
static int64_t running_ns_of(int pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? ps_read_clock(clock) : 0;
}

void ps_programs_read(struct ps_programs *programs)
{
    DIR *folder = ps_open_folder("/proc");
    size_t total = 0;
    int own = getpid();
    programs->time_ns = ps_now();
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != own)
            programs->items[total++ % PS_MOST_PROGRAMS] =
                (struct ps_program){pid, running_ns_of(pid)};
    }
    programs->count = total < PS_MOST_PROGRAMS ? total : PS_MOST_PROGRAMS;
    if (folder)
        closedir(folder);
}

struct ps_rivals ps_rivals_since(const struct ps_programs *programs)
{
    struct ps_rivals rivals = {.span_ns = ps_now() - programs->time_ns};
    for (size_t i = ps_is_sandboxed() ? 0 : programs->count; i-- > 0;) {
        struct ps_program program = programs->items[i], *least = rivals.items;
        program.running_ns = running_ns_of(program.pid) - program.running_ns;
        for (size_t k = 1; k < PS_MOST_RIVALS; k++)
            least = rivals.items[k].running_ns < least->running_ns ? &rivals.items[k] : least;
        if (program.running_ns > ps_max(least->running_ns, rivals.span_ns / 10))
            *least = program;
    }
    return rivals;
}

/* Of its threads that want a CPU, the share that want this one. */
static double share_on(int pid, int cpu)
{
    DIR *folder = ps_open_folder("/proc/%d/task", pid);
    int left = MOST_RIVAL_THREADS, here = 0, all = 0;
    for (struct dirent *entry; folder && left-- && (entry = readdir(folder));) {
        struct ps_stat stat;
        if (ps_stat_read(pid, (int)strtol(entry->d_name, NULL, 10), &stat) && stat.state == 'R') {
            all++;
            here += stat.cpu == cpu;
        }
    }
    if (folder)
        closedir(folder);
    return all ? (double)here / all : 0;
}

/* Programs of one name, such as a build's compilers, count together. */
void ps_name_rival(const struct ps_rivals *rivals, int tid, char *name, size_t size)
{
    struct ps_stat victim, stats[PS_MOST_RIVALS];
    double taken_ns[PS_MOST_RIVALS] = {0}, all_ns = 0;
    if (!ps_stat_read(0, tid, &victim) || victim.state != 'R')
        return;
    for (size_t i = 0; i < PS_MOST_RIVALS; i++) {
        struct ps_program rival = rivals->items[i];
        if (rival.pid && read_program(rival.pid, &stats[i]))
            taken_ns[i] = (double)rival.running_ns * share_on(rival.pid, victim.cpu);
        all_ns += taken_ns[i];
    }
    for (size_t i = 0; i < PS_MOST_RIVALS; i++) {
        double same_ns = 0;
        for (size_t k = 0; taken_ns[i] > 0 && k < PS_MOST_RIVALS; k++)
            same_ns +=
                taken_ns[k] > 0 && strcmp(stats[i].name, stats[k].name) == 0 ? taken_ns[k] : 0;
        if (3 * same_ns >= 2 * all_ns && 2 * same_ns >= (double)rivals->span_ns)
            ps_copy_utf8(name, size, stats[i].name);
    }
}
