/* Which logs, and which part of them, a command is to look at. */
#ifndef PRESENTSCOPE_ARGUMENTS_SELECTION_H
#define PRESENTSCOPE_ARGUMENTS_SELECTION_H

#include "arguments/options.h"
#include "log/files.h"
#include "log/log.h"
#include "names/names.h"

struct selection {
    double from, to, window;
    const char *from_mark, *to_mark; /* in place of `from` and `to`, unless NULL */
};

#define EVERYTHING ((struct selection){0, INFINITY, NAN, NULL, NULL})

// clang-format off
#define SELECTION_FLAGS(selection)                                                                 \
    {"from", "SECONDS|MARK", "Start this long after the first present, or at this mark",           \
     .number = &(selection).from, .or_text = &(selection).from_mark},                              \
    {"to", "SECONDS|MARK",                                                                         \
     "Stop this long after the first present (if negative, before the last), or at this mark",     \
     .signed_number = &(selection).to, .or_text = &(selection).to_mark},                           \
    {"window", "N", "Use this window, not the one with the most frames",                           \
     .number = &(selection).window}

#define ALL_FLAG(all)                                                                              \
    {"all", NULL, "Take every log of a directory, not only the newest", .is_set = &(all)}

#define LOWS_FLAG(method)                                                                          \
    {"lows", "METHOD", "How to work out the 1% and 0.1% lows", .choice = &(method),                \
     .choices = low_method_names}

#define SYMBOL_FLAGS                                                                               \
    {"symbols", "DIR", "Also look in this directory for the programs and debug files of stacks",   \
     .text = &symbol_search.folder},                                                               \
    {"debuginfod", NULL, "Also ask the servers in DEBUGINFOD_URLS for them, by their build ids",   \
     .is_set = &symbol_search.asks_debuginfod}
// clang-format on

/* Whether a log is piped in. It waits a moment for a pipe's first byte. */
bool has_input_on_stdin(void);

/* The newest log of the default folder. */
char *choose_default_log(void);

/* The file that a command's only operand means: with none, or a folder, the newest log. */
char *choose_log(struct operands operands);

/* Likewise for any number of operands. With `all`, a folder means every log in it. */
struct paths choose_logs(struct operands operands, bool all);

/* Adds every log of the file, or fails. */
void load_selections(struct logs *logs, const char *path, struct selection selection);

/* The window that `selection` means, or NULL if the log has none. */
const struct window *chosen_window(const struct log *log, struct selection selection);

/* Loads the log or fails. Returns the chosen window, or NULL if the log has none. */
const struct window *load_selection(struct log *log, const char *path, struct selection selection);

/* How the selected part ended: ENDED_STOPPED if the log goes on after it. */
enum run_end selection_end(const struct log *log, struct selection selection);

/* For outputs that have no place for notes. */
void warn_if_incomplete(const struct log *log);

/* Fails if `path`, where output is to go, holds a log: a capture cannot be made again. */
void refuse_to_overwrite_log(const char *path);

#endif
