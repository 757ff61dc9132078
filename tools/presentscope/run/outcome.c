#include "run/outcome.h"

#include "base/support.h"

#include <errno.h>
#include <presentscope/log_fields.h>
#include <presentscope/log_files.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAIL_SIZE (1 << 16) /* the layer writes no longer line */

static enum run_end ending_by(int signal)
{
    switch (signal) {
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGSEGV:
    case SIGSYS:
    case SIGTRAP:
        return ENDED_CRASH;
    default:
        return asks_to_stop(signal) ? ENDED_STOPPED : ENDED_KILLED;
    }
}

char *describe_signal(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return NULL;
    int signal = WTERMSIG(wait_status);
    return format_text("%s signal %d (%s)",
                       ending_by(signal) == ENDED_CRASH ? "crashed with" : "was ended by", signal,
                       strsignal(signal));
}

/*
 * A wait status, or -1. A game that a script started is no child of ours, but a shell passes its
 * signal on, as 128 and the number. That can speak only for the process that wrote last.
 */
static int status_of(const struct written_log *file, const struct harvest *harvest,
                     const struct ending *ending)
{
    for (size_t i = 0; i < ending->child_count; i++) {
        if (ending->children[i].pid == file->writer)
            return ending->children[i].status;
    }
    double own = 0, others = 0;
    for (size_t i = 0; i < harvest->count; i++) {
        double *newest = harvest->logs[i].writer == file->writer ? &own : &others;
        *newest = fmax(*newest, harvest->logs[i].written);
    }
    int signal = ending->status - EXIT_BY_SIGNAL;
    return own >= others && signal > 0 && signal < NSIG ? W_EXITCODE(0, signal) : -1;
}

/* Fills `tail` with the end of the file, and a zero. Returns where that starts, or -1. */
static off_t read_tail(int descriptor, char tail[TAIL_SIZE + 1], struct stat *status)
{
    if (fstat(descriptor, status) != 0)
        return -1;
    off_t start = status->st_size > TAIL_SIZE ? status->st_size - TAIL_SIZE : 0;
    ssize_t size = pread(descriptor, tail, TAIL_SIZE, start);

    tail[size < 0 ? 0 : size] = '\0';
    return size > 0 ? start : -1;
}

bool may_lack_outcome(const char *path)
{
    static char tail[TAIL_SIZE + 1];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_settled = read_tail(descriptor, tail, &(struct stat){0}) >= 0 &&
                      strstr(tail, "{\"type\":\"end\"") && !strstr(tail, "{\"type\":\"alive\"") &&
                      !strstr(tail, "\"ended\":\"unknown\"");

    if (descriptor >= 0)
        close(descriptor);
    return !is_settled;
}

/* The line goes before the `end`, and takes the place of one that was cut short. */
static bool insert_line(int descriptor, const char *line, bool has_end)
{
    static char tail[TAIL_SIZE + 1];
    struct stat status;
    off_t start = read_tail(descriptor, tail, &status);
    size_t size = start < 0 ? 0 : strlen(tail);
    const char *newline = size ? memrchr(tail, '\n', size - has_end) : NULL;

    if (!newline)
        return false;

    int kept = (int)(newline + 1 - tail);
    char *text = format_text("%s%s", line, has_end ? tail + kept : "");
    ssize_t length = (ssize_t)strlen(text);
    /* A full disk must not cost the log its end. */
    errno = posix_fallocate(descriptor, start + kept, length);
    bool is_written = !errno && pwrite(descriptor, text, length, start + kept) == length &&
                      ftruncate(descriptor, start + kept + length) == 0;
    free(text);
    /* The newest log is the one whose app wrote last. */
    if (is_written)
        futimens(descriptor, (struct timespec[]){status.st_atim, status.st_mtim});
    return is_written;
}

static void write_outcome(struct log *log, const char *path, enum run_end ended, const char *clause)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

    if (descriptor < 0 || !ps_is_file_claimed(descriptor)) {
        char *line = format_text("{\"type\":\"outcome\",\"%s\":\"%s\",\"%s\":\"the app %s\"}\n",
                                 PS_KEY(outcome, ended), run_end_names[ended],
                                 PS_KEY(outcome, reason), clause);
        log->ended = ended;
        if (descriptor < 0 || !insert_line(descriptor, line, log->complete))
            warn("cannot add to %s that the app %s: %s", log->name, clause, strerror(errno));
        free(line);
    }
    if (descriptor >= 0)
        close(descriptor);
}

static void record_status(struct log *log, const char *path, int status, bool was_asked_to_stop)
{
    enum run_end ended = WIFSIGNALED(status) ? ending_by(WTERMSIG(status))
                         : was_asked_to_stop ? ENDED_STOPPED
                                             : ENDED_EXIT;
    bool had_hung = log->ended == ENDED_HANG && ended != ENDED_CRASH && ended != ENDED_EXIT;
    char *clause =
        WIFSIGNALED(status)
            ? describe_signal(status)
            : format_text("exited with status %d before the log was finished", WEXITSTATUS(status));

    write_outcome(log, path, had_hung ? ENDED_HANG : ended, clause);
    free(clause);
}

void record_outcome(struct log *log, const struct written_log *file, const struct harvest *harvest,
                    const struct ending *ending)
{
    double asked = ending->asked_to_stop;
    int status = status_of(file, harvest, ending);
    struct idle_time idle = idle_parts(log->machine, log->last, asked);

    if (status >= 0 && (log->ended == ENDED_UNKNOWN || log->ended == ENDED_HANG))
        record_status(log, file->path, status, !isnan(asked));
    /* To the layer, an app whose signal handler calls exit has ended by itself. */
    if (log->ended == ENDED_EXIT && log->last_sign_of_life >= asked &&
        asked - log->last - idle.waiting - idle.hidden >= PS_HANG_NS)
        write_outcome(log, file->path, ENDED_HANG, "presented nothing, and exited on a signal");
}
