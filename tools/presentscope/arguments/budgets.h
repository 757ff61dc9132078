/* Holds runs to budgets and to a baseline, and puts what it finds into words. */
#ifndef PRESENTSCOPE_ARGUMENTS_BUDGETS_H
#define PRESENTSCOPE_ARGUMENTS_BUDGETS_H

#include "arguments/options.h"
#include "writers/checks.h"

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

/* The runs as a group, and each alone, so that one bad run cannot hide among good ones. */
void check_baseline(struct checks *checks, const struct group *baseline, const struct group *runs,
                    double tolerance);

#endif
