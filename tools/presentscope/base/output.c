#include "base/output.h"

#include "base/support.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat *inputs;
static size_t input_count;

/* The file being written, or "", and the one whose place it will take. */
static char draft[PATH_MAX], *target;

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_stdout(const struct stat *file)
{
    struct stat out;

    return fstat(STDOUT_FILENO, &out) == 0 && is_same_file(&out, file);
}

void protect_input(int descriptor, const char *name)
{
    struct stat status;

    if (descriptor == STDOUT_FILENO || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (is_stdout(&status))
        fail("%s is both the input and the output; write to another file", name);
    inputs = grow(inputs, input_count, sizeof(*inputs));
    inputs[input_count++] = status;
}

static void remove_draft(void)
{
    if (draft[0])
        unlink(draft);
}

static void remove_draft_and_die(int number)
{
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_draft_at_any_exit(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    atexit(remove_draft);
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        if (signal(fatal[i], remove_draft_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    }
    /* Past `ulimit -f` the write then fails, and can be explained. */
    signal(SIGXFSZ, SIG_IGN);
}

/* `old` is NULL when there is no such file yet. A symbolic link goes on naming the result. */
static FILE *open_draft(const char *path, const struct stat *old)
{
    mode_t mask = umask(0);

    umask(mask);
    target = old ? realpath(path, NULL) : format_text("%s", path);
    if (!target)
        return NULL;
    const char *slash = strrchr(target, '/');
    snprintf(draft, sizeof(draft), "%.*s.presentscope-XXXXXX",
             slash ? (int)(slash - target) + 1 : 0, target);
    remove_draft_at_any_exit();

    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) {
        draft[0] = '\0';
        /* A file may be ours to write in a folder that is not. */
        return old && (errno == EACCES || errno == EROFS) ? fopen(path, "we") : NULL;
    }
    fchmod(descriptor, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    return fdopen(descriptor, "w");
}

FILE *open_output(const char *path)
{
    struct stat old;
    FILE *file = NULL;

    if (!path || strcmp(path, "-") == 0)
        return stdout;
    bool exists = stat(path, &old) == 0;
    for (size_t i = 0; exists && i < input_count; i++) {
        if (is_same_file(&old, &inputs[i]))
            fail("%s is both the input and the output; write to another file", path);
    }
    if (!exists)
        file = open_draft(path, NULL);
    else if (!S_ISREG(old.st_mode) || is_stdout(&old))
        file = fopen(path, "we");
    else if (access(path, W_OK) == 0)
        file = open_draft(path, &old);
    if (!file)
        fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

void close_output(FILE *file, const char *path)
{
    if (fflush(file) != 0 || ferror(file))
        fail("cannot write %s: %s", file == stdout ? "the output" : path, strerror(errno));
    if (file == stdout)
        return;
    if (fclose(file) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
    if (draft[0] && rename(draft, target) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
    draft[0] = '\0';
    free(target);
    target = NULL;
}

bool make_folders(const char *path, mode_t mode)
{
    char *copy = format_text("%s", path);
    const char *parent = dirname(copy);
    struct stat status;

    if (stat(parent, &status) != 0 && strcmp(parent, path) != 0)
        make_folders(parent, mode);
    free(copy);
    return mkdir(path, mode) == 0 ||
           (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}
