/* Which logs, and which part of them, a command is to look at. */
#ifndef PRESENTSCOPE_SELECTION_H
#define PRESENTSCOPE_SELECTION_H

#include "analysis/comparison.h"
#include "options.h"

struct selection {
    double from, to, window;
};

#define EVERYTHING ((struct selection){0, INFINITY, NAN})

// clang-format off
#define SELECTION_FLAGS(selection)                                                                 \
    {"from", "SECONDS", "Start this long after the first present", .number = &(selection).from},   \
    {"to", "SECONDS", "Stop this long after the first present", .number = &(selection).to},        \
    {"window", "N", "Use this window, not the one with the most frames",                           \
     .number = &(selection).window}

#define LOWS_FLAG(method)                                                                          \
    {"lows", "METHOD", "How to work out the 1% and 0.1% lows", .choice = &(method),                \
     .choices = low_method_names}
// clang-format on

/* The file that a command's only operand means: with none, or a folder, the newest log. */
char *choose_log(struct operands operands);

/* Loads the log or fails. Returns the chosen window, or NULL if the log has none. */
const struct window *load_selection(struct log *log, const char *path, struct selection selection);

/* For outputs that have no place for notes. */
void warn_if_incomplete(const struct log *log);

/* Adds a run for the log, or for each log in the folder. Returns whether any was simulated. */
bool load_side(struct side *side, const char *file_or_folder, struct selection selection,
               enum low_method method);

/* Fails if `path`, where output is to go, holds a log: a capture cannot be made again. */
void refuse_to_overwrite_log(const char *path);

#endif
