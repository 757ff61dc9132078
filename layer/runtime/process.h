/* The process's one runtime, and what becomes of it at a fork and at exit. Any thread. */
#ifndef PS_RUNTIME_PROCESS_H
#define PS_RUNTIME_PROCESS_H

#include "runtime/runtime.h"

#include <presentscope/config.h>

/*
 * For each new instance. The first call reads the settings; a later one can add the app's own, as
 * long as there is no runtime yet. Returns false if this program is to be left alone.
 */
bool ps_process_configure(const struct ps_app_setting *app_settings, size_t count);

/*
 * After that. The child of a fork gets a runtime of its own, or without memory the inherited one.
 */
struct ps_runtime *ps_process_runtime(void);

/* Empty if no config file is read. Once there is a runtime. */
void ps_process_config_path(char path[PATH_MAX]);

/* Reads that file again, and makes the changes that were made in it. One thread at a time. */
void ps_process_follow_config(struct ps_runtime *runtime, bool names_bad_lines);

/* Call it once the driver is loaded and in use, so that our exit handler runs before its own. */
void ps_process_handle_exit(void);

#endif
