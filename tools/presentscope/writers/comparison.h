/* A comparison in sentences and as JSON, which the terminal and the report share. */
#ifndef PRESENTSCOPE_WRITERS_COMPARISON_H
#define PRESENTSCOPE_WRITERS_COMPARISON_H

#include "writers/json.h"
#include "writers/words.h"

/* "worse", "inconclusive", "not comparable" and so on. */
const char *difference_label(const struct difference *difference);

/* "about 2 more runs a side", for an inconclusive difference. */
struct sentence describe_more_runs(const struct difference *difference);

/* The interval in percent of the baseline, or in the figure's unit where that is 0; or empty. */
struct sentence describe_interval(const struct difference *difference, enum figure_id id);

/* How the group at `index`, 1 or more, stands against the first. It leaves out the group's name. */
struct sentence describe_answer(const struct comparison *comparison, size_t index);

/* Empty unless the groups' latencies end at different stages. */
struct sentence describe_stages(const struct group *groups, size_t count);

/* What a reader must know to judge the comparison. Users' text is not in them. */
void gather_comparison_notes(struct notes *notes, const struct comparison *comparison);

/* Adds the means, the difference, its interval and its finding. */
void json_add_difference(cJSON *object, const struct difference *difference);

/* What `compare --json` prints. The caller deletes it. */
cJSON *json_of_comparison(const struct comparison *comparison);

#endif
