/* The report: a fixed page with its scripts, around the data of one or more runs. */
#ifndef PRESENTSCOPE_REPORT_PAGE_H
#define PRESENTSCOPE_REPORT_PAGE_H

#include "analysis/summary.h"

#include <cJSON.h>
#include <stdio.h>

/* One window of one log. */
struct report_run {
    struct log log;
    const struct window *window; /* NULL if the log has none */
    struct summary summary;
};

/* Generated from page.html: the text before and after the data. */
extern const unsigned char page_start[], page_end[];

/* All that the scripts show, except the values of each frame. The caller deletes it. */
cJSON *report_data(const struct report_run *runs, size_t count);

void write_report(FILE *out, const struct report_run *runs, size_t count);

#endif
