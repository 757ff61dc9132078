#include "run/descendants.h"

#include "base/support.h"

#include <dirent.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
    int pid, parent;
    double start, used; /* in clock ticks; the latter with the children that it has waited for */
};

static bool read_process(struct process *process, int pid)
{
    char path[64], text[1024];

    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);

    const char *rest = strrchr(text, ')');
    if (!rest)
        return false;
    process->pid = pid;
    /* The parent is the 4th field, the CPU times are the 14th to 17th, and the start the 22nd. */
    double used[4] = {0};
    int count = sscanf(
        rest, ") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %lf %lf %lf %lf %*s %*s %*s %*s %lf",
        &process->parent, used, used + 1, used + 2, used + 3, &process->start);
    process->used = used[0] + used[1] + used[2] + used[3];
    return count == 6;
}

/* The caller frees the list. */
static struct process *list_descendants(size_t *found)
{
    struct process *all = NULL, process;
    DIR *folder = opendir("/proc");
    size_t count = 0;

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);

        if (pid > 0 && read_process(&process, pid)) {
            all = grow(all, count, sizeof(*all));
            all[count++] = process;
        }
    }
    if (folder)
        closedir(folder);

    /* Moves our children to the front, then theirs. */
    *found = 0;
    for (size_t next = 0; next <= *found; next++) {
        int parent = next ? all[next - 1].pid : getpid();

        for (size_t i = *found; i < count; i++) {
            if (all[i].parent != parent)
                continue;
            process = all[i];
            all[i] = all[*found];
            all[(*found)++] = process;
        }
    }
    return all;
}

double youngest_descendant(void)
{
    size_t count;
    struct process *processes = list_descendants(&count);
    double start = NAN;

    for (size_t i = 0; i < count; i++)
        start = fmax(start, processes[i].start);
    free(processes);
    return start * NS_PER_S / (double)sysconf(_SC_CLK_TCK);
}

bool is_measured(int pid)
{
    char pattern[64], name[32];
    bool found = false;
    glob_t names = {0};

    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/comm", pid);
    /* With one thread, it is this command's own child, whose name is the same. */
    size_t count = glob(pattern, GLOB_NOSORT, NULL, &names) == 0 ? names.gl_pathc : 0;
    for (size_t i = 0; count > 1 && i < count && !found; i++) {
        FILE *file = fopen(names.gl_pathv[i], "re");

        found = file && fgets(name, sizeof(name), file) && strcmp(name, "presentscope\n") == 0;
        if (file)
            fclose(file);
    }
    globfree(&names);
    return found;
}

int measured_descendant(void)
{
    size_t count;
    struct process *processes = list_descendants(&count);
    int found = 0;

    for (size_t i = 0; i < count && !found; i++)
        found = is_measured(processes[i].pid) ? processes[i].pid : 0;
    free(processes);
    return found;
}

void signal_descendants(int signal)
{
    size_t count;
    struct process *processes = list_descendants(&count);

    for (size_t i = 0; i < count; i++)
        kill(processes[i].pid, signal);
    free(processes);
}

struct cpu_seconds cpu_seconds_so_far(void)
{
    double ticks[8], all = 0, ours = 0, per_second = (double)sysconf(_SC_CLK_TCK);
    FILE *file = fopen("/proc/stat", "re");
    struct process self;
    size_t count;

    /* The 4th and the 5th are idle, and the 8th is what a hypervisor gave to others. */
    bool is_known = file &&
                    fscanf(file, "cpu %lf %lf %lf %lf %lf %lf %lf %lf", ticks, ticks + 1, ticks + 2,
                           ticks + 3, ticks + 4, ticks + 5, ticks + 6, ticks + 7) == 8 &&
                    read_process(&self, getpid());
    if (file)
        fclose(file);
    if (!is_known)
        return (struct cpu_seconds){NAN, NAN};

    struct process *processes = list_descendants(&count);
    for (size_t i = 0; i < count; i++)
        ours += processes[i].used;
    free(processes);
    for (size_t i = 0; i < LENGTH(ticks); i++)
        all += ticks[i];
    return (struct cpu_seconds){all / per_second,
                                (all - ticks[3] - ticks[4] - ours - self.used) / per_second};
}
