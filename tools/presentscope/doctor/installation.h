/* Whether the layer is installed, and whether the loader loads it. */
#ifndef PRESENTSCOPE_DOCTOR_INSTALLATION_H
#define PRESENTSCOPE_DOCTOR_INSTALLATION_H

#include "doctor/app.h"

/*
 * Tries PRESENTSCOPE=1 alone, then as `run` does, and leaves the environment as `run` would.
 * Returns the second try's findings, whose `layer` is empty unless there is any use in going on.
 */
struct findings check_installation(double timeout_s);

#endif
