/* The threads and the sensors, for the terminal, the JSON and the report. */
#ifndef PRESENTSCOPE_WRITERS_USAGE_H
#define PRESENTSCOPE_WRITERS_USAGE_H

#include "writers/words.h"

#include <cJSON.h>

enum usage_row {
    ROW_THREADS,
    ROW_POWER,
    ROW_CPU,
    ROW_GPU,
    ROW_BATTERY,
    USAGE_ROWS,
};

extern const char *const usage_labels[USAGE_ROWS];

/* A sensor's name for people, with its unit; NULL for the other values. */
extern const char *const sensor_labels[PS_VALUE_COUNT];

/* Empty when nothing of it was measured. */
struct sentence describe_usage(const struct summary *summary, enum usage_row row);

void json_add_usage(cJSON *object, const struct summary *summary);
void note_usage(struct notes *notes, const struct log *log, const struct summary *summary);

#endif
