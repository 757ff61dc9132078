/* Marks and changed settings as JSON. The caller deletes results. */
#ifndef PRESENTSCOPE_WRITERS_MARKS_JSON_H
#define PRESENTSCOPE_WRITERS_MARKS_JSON_H

#include "log/segments.h"
#include "writers/json.h"

/* Adds "marks", with the changes of settings among them, if the kept range has any. */
void json_add_marks(cJSON *object, const struct log *log);

cJSON *json_of_segment(const struct log *log, const struct segment *segment,
                       enum low_method method);

#endif
