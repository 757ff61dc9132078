/* What a log says of the process and the machine, beside the frames. It belongs to the log. */
#ifndef PRESENTSCOPE_LOG_MACHINE_H
#define PRESENTSCOPE_LOG_MACHINE_H

#include "analysis/frame.h"

/* Makes the machine if there is none yet. */
struct machine *machine_of(struct machine **machine);

void machine_add(struct machine *machine, const struct ps_sample *sample);
void machine_sort(struct machine *machine);

/* Of a sorted machine, drops what tells nothing of the time between those instants. */
void machine_keep(struct machine *machine, double from, double to);

void machine_free(struct machine *machine);

#endif
