#include "system/quota.h"

#include <math.h>
#include <string.h>

/* With no quota, version 2 says "max" and version 1 says -1. */
static struct ps_kept_file open_nearest(const char *root, const char *mount, char *group,
                                        const char *limit)
{
    for (;;) {
        if (ps_read_number("%s%s%s/%s", root, mount, group, limit) > 0)
            return ps_keep_open("%s%s%s/cpu.stat", root, mount, group);
        char *slash = strrchr(group, '/');
        if (!slash)
            return (struct ps_kept_file){0};
        *slash = '\0';
    }
}

struct ps_kept_file ps_quota_open(const char *root)
{
    char text[4096], *rest = text;
    struct ps_kept_file file = {0};
    ps_read(text, sizeof(text), "%s/proc/self/cgroup", root);

    /* Each line is "number:controllers:path". */
    for (char *line; !ps_is_kept(&file) && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        if (!controllers[0])
            file = open_nearest(root, "/sys/fs/cgroup", line, "cpu.max");
        else if (strcmp(controllers, "cpu") == 0 || strcmp(controllers, "cpu,cpuacct") == 0)
            file = open_nearest(root, "/sys/fs/cgroup/cpu", line, "cpu.cfs_quota_us");
    }
    return file;
}

double ps_quota_throttled(struct ps_kept_file *file)
{
    char text[512];
    ps_reread(file, text, sizeof(text));
    return fmax(1000 * ps_number_after(text, "\nthrottled_usec"),
                ps_number_after(text, "\nthrottled_time"));
}
