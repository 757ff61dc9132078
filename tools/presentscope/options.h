/* Subcommands and their flags. One table for each drives parsing and --help. */
#ifndef PRESENTSCOPE_OPTIONS_H
#define PRESENTSCOPE_OPTIONS_H

#include "log/log.h"

struct command {
    const char *name;
    const char *purpose; /* one line, for the list of commands */
    const char *usage;
    const char *description;
    const char *examples; /* one a line */
    int (*run)(int argc, char **argv);
};

extern const struct command run_command, summary_command, report_command, compare_command,
    check_command, export_command, top_command, doctor_command;

/* A flag has one of the destinations, which keeps its value when the flag is not given. */
struct flag {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag that takes none */
    const char *help;
    char letter;
    bool optional; /* the argument can only be given as --name=ARGUMENT; without it, it is "1" */

    bool *is_set;
    const char **text;
    double *number; /* 0 or more */
    int *choice;    /* an index into `choices`, which ends with NULL */
    const char *const *choices;
    int *position; /* how many operands came before the flag */
};

struct operands {
    char **items; /* in argv, ending with NULL */
    int count;
};

/*
 * Exits after --help and on bad usage. With `stop_at_operand`, all from the first operand on is
 * an operand; otherwise flags may stand anywhere.
 */
struct operands parse_flags(const struct command *command, const struct flag *flags, size_t count,
                            int argc, char **argv, bool stop_at_operand);

/* The part of a log that a command is to look at. */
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
// clang-format on

/* The file that a command's only operand means: with none, or a folder, the newest log. */
char *choose_log(struct operands operands);

/* Loads the log or fails. Returns the chosen window, or NULL if the log has none. */
const struct window *load_selection(struct log *log, const char *path, struct selection selection);

/* Fails if `path`, where output is to go, holds a log: a capture cannot be made again. */
void refuse_to_overwrite_log(const char *path);

#endif
