/* The logs that one `run` has written, among all those in the folder. */
#ifndef PRESENTSCOPE_RUN_HARVEST_H
#define PRESENTSCOPE_RUN_HARVEST_H

#include <stdbool.h>
#include <sys/types.h>

struct written_log {
    char *path;
    pid_t writer;   /* or 0 */
    double begun;   /* CLOCK_BOOTTIME, in nanoseconds; or NAN */
    double written; /* CLOCK_REALTIME, in nanoseconds, when it was last looked at */
};

struct harvest {
    const char *folder;
    char *id;    /* the layer copies it into each log's header */
    void *known; /* a tsearch() tree of the names that need no second look */
    struct written_log *logs;
    size_t count;
};

/* Takes all that is in the folder now for the logs of others. */
void harvest_init(struct harvest *harvest, const char *folder);
void harvest_finish(struct harvest *harvest);

/* Adds the new logs of this run, and puts them all in order: the newest comes last. */
void harvest_update(struct harvest *harvest);

#endif
