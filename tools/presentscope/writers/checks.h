/* What `check` found: one entry for each budget of each log, and each figure against a baseline. */
#ifndef PRESENTSCOPE_WRITERS_CHECKS_H
#define PRESENTSCOPE_WRITERS_CHECKS_H

#include "judging/comparison.h"

#include <stdio.h>

struct check {
    const char *name; /* the budget's flag, or the compared figure's key */
    char *subject;    /* the log, or the logs that were compared as a group */
    char *text;
    enum result result;
    double value, budget; /* NAN where there is none */
    bool is_comparison;
    struct difference difference;
};

/* Starts zeroed, and owns its checks' subjects and texts. */
struct checks {
    struct check *items;
    size_t count, results[RESULT_COUNT];
    bool simulated;
    bool strict;  /* what is inconclusive counts as failed */
    bool lenient; /* it leaves the exit status at 0 */
};

/* Copies the subject and the text. The result is valid until the next is added. */
struct check *checks_add(struct checks *checks, const char *subject, const char *name,
                         enum result result, const char *text);
void checks_finish(struct checks *checks);

int exit_status_of(const struct checks *checks);

/* Those that did not pass, on stderr. */
void warn_of_checks(const struct checks *checks);

void print_checks(const struct checks *checks);
void print_checks_json(const struct checks *checks);
void write_checks_junit(FILE *out, const struct checks *checks);

#endif
