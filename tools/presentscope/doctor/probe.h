/* Runs the test app in a child process, so that a driver's crash or hang is only a finding. */
#ifndef PRESENTSCOPE_DOCTOR_PROBE_H
#define PRESENTSCOPE_DOCTOR_PROBE_H

#include "doctor/app.h"

struct findings probe(struct task task, double timeout_s);

/* Repeats a task that went wrong without the layer, and returns a clause on whose fault it was. */
const char *blame(struct task task, double timeout_s);

#endif
