/* Gives the calls of a log's stacks their functions' names. The main thread only. */
#ifndef PRESENTSCOPE_NAMES_NAMES_H
#define PRESENTSCOPE_NAMES_NAMES_H

#include "log/log.h"

/* Where to look, beside the places that the modules ran from and the system's debug files. */
extern struct symbol_search {
    const char *folder; /* or NULL */
    bool asks_debuginfod;
} symbol_search;

/*
 * Names the profiles that are new since the last call. An inlined function becomes a call of its
 * own, and a module's path loses its folder, which a published report must not show.
 */
void name_functions(struct log *log);

#endif
