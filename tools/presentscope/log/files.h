/* Finding logs and loading them. */
#ifndef PRESENTSCOPE_LOG_FILES_H
#define PRESENTSCOPE_LOG_FILES_H

#include "log/log.h"

/* Owns its paths. */
struct paths {
    char **items;
    size_t count;
};

void paths_add(struct paths *paths, const char *path);
bool paths_contain(const struct paths *paths, const char *path);
void paths_finish(struct paths *paths);

#define LOG_PATTERN "*.jsonl"

/* Adds the files in `folder` whose names match, in order. A folder that cannot be read has none. */
void paths_add_matches(struct paths *paths, const char *folder, const char *pattern);

/* Adds a file, or every log in a folder; fails if that has none. */
void paths_add_logs(struct paths *paths, const char *file_or_folder);

/* The layer's log folder under the current environment. */
const char *default_log_folder(void);

/* The last log written in `folder`, or NULL. The caller frees it. */
char *newest_log(const char *folder);

bool is_folder(const char *path);

/*
 * Reads the file, "-" being stdin, and arranges the frames in [from, to] seconds. On failure it
 * says why on stderr and returns false. The caller finishes the log in either case.
 */
bool log_load(struct log *log, const char *path, double from, double to);

/* Owns its logs. */
struct logs {
    struct log *items;
    size_t count;
};

/* Like log_load(), but adds every log of the file: one made with cat holds several. */
bool logs_load(struct logs *logs, const char *path, double from, double to);
void logs_finish(struct logs *logs);

/* Reads little more than the header, and says nothing. The caller finishes the log. */
bool log_peek(struct log *log, const char *path);

#endif
