/* Holds runs to budgets and to a baseline, and puts what it finds into words. */
#ifndef PRESENTSCOPE_ARGUMENTS_BUDGETS_H
#define PRESENTSCOPE_ARGUMENTS_BUDGETS_H

#include "arguments/options.h"
#include "writers/checks.h"

// clang-format off
#define STATUS_FLAGS(checks)                                                                       \
    {"strict", NULL, "Exit with 1, not 3, where the runs cannot decide", .is_set = &(checks).strict}, \
    {"allow-inconclusive", NULL, "Exit with 0, not 3, where the runs cannot decide",               \
     .is_set = &(checks).lenient}
// clang-format on

void refuse_contrary_status_flags(const struct checks *checks);

#define BUDGET_COUNT (FIGURE_COUNT + PS_CAUSE_COUNT)

/* One for each figure, and then one for each cause of hitches. A limit that is not set is NAN. */
struct budgets {
    double limits[BUDGET_COUNT];
    char names[BUDGET_COUNT][48], helps[BUDGET_COUNT][80];
};

/* Fills in a flag for each, which points into `budgets`. */
void budgets_init(struct budgets *budgets, struct flag flags[BUDGET_COUNT]);
bool has_budget(const struct budgets *budgets);

/* The checks point into `budgets`. */
void check_budgets(struct checks *checks, const char *subject, const struct budgets *budgets,
                   const struct log *log, const struct summary *summary);

static inline bool ended_well(enum run_end ended)
{
    return ended == ENDED_EXIT || ended == ENDED_STOPPED;
}

/* Adds a check unless the run ended well. */
void check_ending(struct checks *checks, const char *subject, enum run_end ended);

/*
 * Holds the group at `index` to the first. `if_missing` is the result for a figure of the first
 * that this one lacks, or has in a form that cannot be compared.
 */
void check_against_first(struct checks *checks, const char *subject,
                         const struct comparison *comparison, size_t index, enum result if_missing);

#endif
