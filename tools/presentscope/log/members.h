/* Typed values from the members of a parsed line. Any thread may call these. */
#ifndef PRESENTSCOPE_LOG_MEMBERS_H
#define PRESENTSCOPE_LOG_MEMBERS_H

#include "base/support.h"

#include <yyjson.h>

/* A name that was cut inside a character must not spoil its line. */
#define JSON_READ_FLAGS YYJSON_READ_ALLOW_INVALID_UNICODE

/* Empty until a line is refused. */
struct problem {
    char text[320];
};

/* Keeps the first cause, so that a line can be read to its end and judged once. */
PRINTF(2) void refuse(struct problem *problem, const char *format, ...);

/* NAN for an absent or null item. `name` is for messages. */
double whole_number(struct problem *problem, yyjson_val *item, const char *name, double least);
double required(struct problem *problem, double value, const char *name);

/* The index of the item's word. One that a later version adds gives `otherwise`. */
int choice(yyjson_val *item, const char *const *words, size_t count, int otherwise);

#endif
