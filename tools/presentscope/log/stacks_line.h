#ifndef PRESENTSCOPE_LOG_STACKS_LINE_H
#define PRESENTSCOPE_LOG_STACKS_LINE_H

#include "log/log.h"
#include "log/members.h"

/* Adds the line's profile to the log's machine. */
void take_stacks(struct log *log, yyjson_val *line, struct problem *problem);

#endif
