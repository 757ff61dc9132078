/* Reads a `system` line. */
#ifndef PRESENTSCOPE_LOG_SYSTEM_LINE_H
#define PRESENTSCOPE_LOG_SYSTEM_LINE_H

#include "log/log.h"
#include "log/members.h"

void take_system(struct log *log, yyjson_val *line, struct problem *problem);

#endif
