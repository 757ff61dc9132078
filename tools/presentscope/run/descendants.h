/* What /proc tells of the processes that the app has started. */
#ifndef PRESENTSCOPE_RUN_DESCENDANTS_H
#define PRESENTSCOPE_RUN_DESCENDANTS_H

#include <stdbool.h>

/* When the youngest began, in nanoseconds of CLOCK_BOOTTIME; or NAN. */
double youngest_descendant(void);

/* Whether the layer is measuring in this process. It has a thread there, with or without a log. */
bool is_measured(int pid);

/* One of which that is true, or 0. */
int measured_descendant(void);

void signal_descendants(int signal);

/* Since the machine started, over all its cores. Only differences mean anything. */
struct cpu_seconds {
    double available;
    double by_others; /* than this process and its descendants; NAN if /proc does not tell */
};

struct cpu_seconds cpu_seconds_so_far(void);

#endif
