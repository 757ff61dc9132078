#include "log/system.h"

#include "base/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define HEAD_SIZE 4096

static size_t read_head(const char *path, char head[HEAD_SIZE])
{
    int file = PS_UNLESS_SANDBOXED(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = file < 0 ? 0 : read(file, head, HEAD_SIZE - 1);
    if (file >= 0)
        close(file);
    length = length < 0 ? 0 : length;
    head[length] = '\0';
    return (size_t)length;
}

/* Reads the value of a `key: value` or `key="value"` line. */
static void read_field(const char *path, const char *key, char value[PS_NAME_SIZE])
{
    char head[HEAD_SIZE];
    read_head(path, head);
    char *text = strstr(head, key);
    if (text) {
        text += strlen(key);
        text += strspn(text, " \t:=\"");
        text[strcspn(text, "\"\n")] = '\0';
    }
    ps_copy_utf8(value, PS_NAME_SIZE, text);
}

void ps_app_names_init(struct ps_app_names *names, const char *title, const char *engine)
{
    struct tm local = {0};
    localtime_r(&(time_t){time(NULL)}, &local);
    names->utc_offset = local.tm_gmtoff;
    ps_copy_utf8(names->title, PS_NAME_SIZE, title ? ps_title_without_path(title) : NULL);
    ps_copy_utf8(names->engine, PS_NAME_SIZE, engine);
    ps_copy_utf8(names->run_id, PS_NAME_SIZE, getenv("PRESENTSCOPE_RUN_ID"));
}

void ps_own_name(char name[PS_NAME_SIZE])
{
    char arguments[HEAD_SIZE], executable[PATH_MAX] = "";
    size_t length = read_head("/proc/self/cmdline", arguments);
    /* The process may be out of descriptors for a moment. */
    if (!length)
        length = (size_t)snprintf(arguments, HEAD_SIZE, "%.4000s", program_invocation_name);
    if (PS_UNLESS_SANDBOXED(readlink("/proc/self/exe", executable, PATH_MAX - 1)) < 0)
        executable[0] = '\0';
    ps_copy_utf8(name, PS_NAME_SIZE, ps_program_name(arguments, length, executable));
}

void ps_system_describe(struct ps_system *system)
{
    ps_own_name(system->app);
    if (ps_is_sandboxed())
        return;

    struct utsname kernel;
    ps_copy_utf8(system->kernel, PS_NAME_SIZE, uname(&kernel) == 0 ? kernel.release : NULL);
    read_field("/etc/os-release", "PRETTY_NAME", system->os);
    read_field("/proc/cpuinfo", "model name", system->cpu);
    system->ram_kib = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024;
}
