/*
 * What a report is made of. The files that use only this header are compiled twice: into the
 * command, and to WebAssembly for the page, which so works out a range with the command's own code.
 */
#ifndef PRESENTSCOPE_REPORT_REPORT_H
#define PRESENTSCOPE_REPORT_REPORT_H

#include "log/log.h"

#include <cJSON.h>
#include <stdio.h>

/* One window of one log. */
struct report_run {
    struct log log;
    const struct window *window; /* NULL if the log has none */
    struct summary summary;
    size_t group;
};

/* Owns its runs, which are in the order of their groups. */
struct report {
    struct report_run *runs;
    size_t count, group_count;
    enum low_method low_method;
    double tolerance;
};

void report_finish(struct report *report);

/* All that the page shows of the summarised frames. The caller deletes these. */
cJSON *report_view(const struct report *report);
cJSON *report_hitch(const struct report *report, size_t run, size_t index);

/* Parts of the view. */
void add_plots(cJSON *object, const struct report_run *run);
void add_distributions(cJSON *view, const struct report *report);
void add_hitch_pipeline(cJSON *object, const struct summary *summary, const struct hitch *hitch);
void add_hitch_threads(cJSON *object, const struct summary *summary, const struct hitch *hitch);
void add_middle_pipeline(cJSON *object, const struct summary *summary);

/* The runs as bytes, exactly. What is unpacked is neither arranged nor summarised yet. */
void pack_report(FILE *out, struct report *report);
void unpack_report(FILE *in, struct report *report);

#endif
