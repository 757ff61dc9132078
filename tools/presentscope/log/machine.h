/* What a log says of the process and the machine, beside the frames. It belongs to the log. */
#ifndef PRESENTSCOPE_LOG_MACHINE_H
#define PRESENTSCOPE_LOG_MACHINE_H

#include "analysis/frame.h"

/* Makes the machine if there is none yet. */
struct machine *machine_of(struct machine **machine);

void machine_add(struct machine *machine, const struct ps_sample *sample);
void machine_sort(struct machine *machine);
void machine_free(struct machine *machine);

#endif
