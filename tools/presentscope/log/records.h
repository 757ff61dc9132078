/* What the lines of a log mean: turns one parsed line into changes to a struct log. */
#ifndef PRESENTSCOPE_LOG_RECORDS_H
#define PRESENTSCOPE_LOG_RECORDS_H

#include "log/log.h"

#include <cJSON.h>

struct records {
    struct log *log;
    bool has_header;
    double highest_swapchain;
    double frames, unexplained; /* frame lines, and skipped frame numbers less those lost */
    char problem[320];          /* empty until a line is refused */
};

/* Returns false, with the cause in `problem`, when the line cannot be used. */
bool records_take(struct records *records, const cJSON *line);

#endif
