/* Subcommands and their flags. One table for each drives parsing and --help. */
#ifndef PRESENTSCOPE_ARGUMENTS_OPTIONS_H
#define PRESENTSCOPE_ARGUMENTS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct command {
    const char *name;
    const char *purpose; /* one line, for the list of commands */
    const char *usage;
    const char *description;
    const char *examples; /* one a line */
    int (*run)(int argc, char **argv);
};

extern const struct command run_command, bench_command, summary_command, report_command,
    compare_command, check_command, export_command, top_command, ctl_command, doctor_command;

/* Each time that a flag was given. The caller frees `items`. */
struct repeats {
    struct repeat {
        const char *text; /* in argv */
        int position;     /* how many operands came before it */
    } * items;
    size_t count;
};

void add_repeat(struct repeats *repeats, const char *text, int position);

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
    double *signed_number;
    const char **or_text; /* beside one of those two: takes what is not a number */
    int *choice;          /* an index into `choices`, which ends with NULL */
    const char *const *choices;
    struct repeats *repeats;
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

#endif
