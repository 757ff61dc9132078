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

/*
 * Adds a file, or the logs in a folder, compressed or not. From a folder without any it adds the
 * captures of other tools, and fails if there are none. It says what it leaves out.
 */
void paths_add_logs(struct paths *paths, const char *file_or_folder);

/* The layer's log folder under the current environment. */
const char *default_log_folder(void);

/*
 * The main log of the newest launch in `folder`, or NULL. The caller frees it. It fails when the
 * newest launch is a `run` that left no log, since an older one would pass for its result.
 */
char *newest_log(const char *folder);

/* Notes in `folder` why a `run` left no log, or with NULL that it left one. */
void note_run(const char *folder, const char *why_no_log);

bool is_folder(const char *path);

/*
 * Reads the file, "-" being stdin, and adds each log in it: cat may have joined several, and
 * CapFrameX keeps several runs in one. It arranges their frames in [from, to] seconds. On failure
 * it says why on stderr and returns false. The caller finishes the logs in either case.
 */
bool logs_load(struct logs *logs, const char *path, double from, double to);

/* Likewise for one log. Of several it takes the one with the most frames, and says so. */
bool log_load(struct log *log, const char *path, double from, double to);

/* Reads the header, if it is a log of ours, and says nothing. The caller finishes the log. */
bool log_peek(struct log *log, const char *path);

/* Whether it is another tool's capture, by its first lines. */
bool is_capture(const char *path);

#endif
