/* What apps do to their process: locales, forks, signals and sudden ends. */
#include "app.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_STATUS 7

/* Not allowed in a signal handler, and common in games. */
static void exit_from_handler(int number)
{
    exit(EXIT_STATUS); /* NOLINT(bugprone-signal-handler) */
}

void process_prepare(void)
{
    const char *own_file = getenv("SCRIPTED_APP_FILE");
    if (own_file)
        report("{\"type\":\"file\",\"descriptor\":%d}",
               open(own_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (script.exit_on_alarm) {
        signal(SIGALRM, exit_from_handler);
        signal(SIGTERM, exit_from_handler);
    }
    if (script.locale) {
        setlocale(LC_ALL, "");
        report("{\"type\":\"locale\",\"decimal_point\":\"%s\"}", localeconv()->decimal_point);
    }
}

static bool is_child;

/* LeakSanitizer asks this. A fork's child lacks the threads that point to the parent's memory. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return is_child;
}

static void fork_and_exit(void)
{
    int status = -1;
    pid_t child = fork();
    is_child = child == 0;
    if (is_child)
        exit(EXIT_STATUS);
    waitpid(child, &status, 0);
    report("{\"type\":\"child\",\"status\":%d}", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

/* A signal sent to the process may land on any thread that does not block it. */
static void report_signal_masks(void)
{
    glob_t paths;
    if (glob("/proc/self/task/*/status", 0, NULL, &paths) != 0)
        abort();
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char line[256];
        uint64_t blocked;
        FILE *file = fopen(paths.gl_pathv[i], "r");
        while (file && fgets(line, sizeof(line), file))
            if (sscanf(line, "SigBlk: %" SCNx64, &blocked) == 1)
                report("{\"type\":\"thread\",\"blocked\":%" PRIu64 "}", blocked);
        if (file)
            fclose(file);
    }
    globfree(&paths);
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count - 2;
}

static void report_resources(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        abort();
    fclose(file);
    report("{\"type\":\"resources\",\"resident_kib\":%ld,\"threads\":%d,\"descriptors\":%d}",
           pages * (sysconf(_SC_PAGESIZE) / 1024), count_entries("/proc/self/task"),
           count_entries("/proc/self/fd"));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static void remove_logs(void)
{
    const char *folder = getenv("PRESENTSCOPE_DIR");
    bool removed = folder && nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0;
    report("{\"type\":\"logs\",\"removed\":%s}", removed ? "true" : "false");
}

void process_event(int kind)
{
    if (kind == EVENT_FORK)
        fork_and_exit();
    else if (kind == EVENT_SIGNAL_MASKS)
        report_signal_masks();
    else if (kind == EVENT_REMOVE_LOGS)
        remove_logs();
    else
        report_resources();
}

void process_end(void)
{
    if (script.end == END_CLEAN)
        return;
    report("{\"type\":\"end\",\"time_ns\":%" PRId64 "}", now_ns());
    if (script.end == END_KILL)
        raise(SIGKILL);
    if (script.end == END_CRASH) {
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGSEGV, SIG_DFL); /* a sanitizer has a handler */
        raise(SIGSEGV);
    }
    if (script.end == END_QUICK)
        syscall(SYS_exit_group, EXIT_STATUS);
    if (script.end == END_DISCONNECT) {
        wayland_disconnect_and_reuse();
        sleep_until(now_ns() + from_ms(300)); /* for other threads to stumble over it */
    }
    exit(EXIT_STATUS);
}
