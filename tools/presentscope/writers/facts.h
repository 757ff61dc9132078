/* The labelled sentences about a window that the terminal and the report share. */
#ifndef PRESENTSCOPE_WRITERS_FACTS_H
#define PRESENTSCOPE_WRITERS_FACTS_H

#include "writers/words.h"

#include <cJSON.h>

struct subject {
    const struct log *log;
    const struct window *window;
    const struct summary *summary;
};

/* Each output shows some of these groups. */
enum fact_group {
    FACTS_OF_FRAMES,
    FACTS_OF_PACING,
    FACTS_OF_SOURCE,
    FACTS_OF_SWAPCHAIN,
    FACTS_OF_LOG, /* which no range changes, and which need no window */
};

struct fact_row {
    enum fact_group group;
    const char *label;
    void (*say)(struct sentence *line, const struct subject *subject); /* nothing, if unknown */
    bool is_brief; /* a summary shows it without --verbose */
};

extern const struct fact_row fact_rows[]; /* ends with one that has no label */

/* Adds the group's rows, each as a label and a sentence. */
void json_add_facts(cJSON *list, enum fact_group group, const struct subject *subject);

/* With how far it can be trusted, as in "Latency (estimate)". Empty if tables leave it out. */
struct sentence metric_label(const struct summary *summary, enum metric_id id);

#endif
