/* What --low-latency gained and cost, or what it would gain. */
#ifndef PRESENTSCOPE_WRITERS_LOW_LATENCY_H
#define PRESENTSCOPE_WRITERS_LOW_LATENCY_H

#include "writers/facts.h"

void say_low_latency(struct sentence *line, const struct subject *subject);

void json_add_low_latency(cJSON *parent, const struct log *log, const struct summary *summary);

#endif
