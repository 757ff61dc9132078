/* From a command's operands to named groups of runs, compared. docs/commands.md has the rules. */
#ifndef PRESENTSCOPE_ARGUMENTS_GROUPING_H
#define PRESENTSCOPE_ARGUMENTS_GROUPING_H

#include "arguments/selection.h"
#include "judging/comparison.h"

struct grouping {
    struct repeats splits, labels;
    double tolerance;
    bool is_one_group; /* whatever the number of operands */
};

#define USUAL_GROUPING ((struct grouping){.tolerance = USUAL_TOLERANCE_PERCENT})

// clang-format off
#define TOLERANCE_FLAG(percent)                                                                    \
    {"tolerance", "PERCENT", "The largest change that does not matter (default: 5)",               \
     .number = &(percent)}

#define GROUPING_FLAGS(grouping)                                                                   \
    {"vs", NULL, "Separates one group of runs from the next", .repeats = &(grouping).splits},      \
    {"label", "NAME", "Names a group; give it once for each, in order",                            \
     .repeats = &(grouping).labels},                                                               \
    TOLERANCE_FLAG((grouping).tolerance)
// clang-format on

/*
 * Loads one or more operands, or fails, and uses up `grouping`. There may be a single group, and
 * runs without frames. Unless `kept` is NULL it gets the logs, which each run's `log_index` then
 * points into. The caller finishes both.
 */
struct comparison load_comparison(struct operands operands, struct grouping *grouping,
                                  struct selection selection, enum low_method method,
                                  struct logs *kept);

/* Adds a run with what only its log tells. The result is valid until the next is added. */
struct run *add_log_to_group(struct group *group, const struct log *log,
                             const struct summary *summary, struct selection selection);

/* Once it has all its runs: leaves out, and names, those that are far shorter than the rest. */
void close_group(struct group *group);

/* Fails if a run has nothing to compare. */
void refuse_empty_runs(const struct group *group);

void warn_of_incomparable(const struct comparison *comparison);

#endif
