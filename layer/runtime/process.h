/* The process's one runtime, and what becomes of it at a fork and at exit. Any thread. */
#ifndef PS_RUNTIME_PROCESS_H
#define PS_RUNTIME_PROCESS_H

#include "runtime/runtime.h"

/*
 * The first call reads the settings. The child of a fork gets a runtime of its own, or without
 * memory the inherited one.
 */
struct ps_runtime *ps_process_runtime(void);

/* Call it once the driver is loaded and in use, so that our exit handler runs before its own. */
void ps_process_watch_exit(void);

#endif
