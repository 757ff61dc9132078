/* The lines of a log that tell of something beside the frames. For the main thread only. */
#ifndef PRESENTSCOPE_LOG_NOTE_LINES_H
#define PRESENTSCOPE_LOG_NOTE_LINES_H

#include "log/log.h"
#include "log/members.h"

void take_mark(struct log *log, yyjson_val *line, struct problem *problem);
void take_compile(struct log *log, yyjson_val *line, struct problem *problem);
void take_setting(struct log *log, yyjson_val *line, struct problem *problem);

/* Keeps the header's values of the settings that may change later. */
void take_first_settings(struct log *log, yyjson_val *settings);

#endif
