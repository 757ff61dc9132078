/* doctor's output: a label, and wrapped text beside it. */
#ifndef PRESENTSCOPE_DOCTOR_ROWS_H
#define PRESENTSCOPE_DOCTOR_ROWS_H

#include "base/support.h"

PRINTF(2) void row(const char *label, const char *format, ...);

/* The exit status is taken from these rows, so the two cannot disagree. */
PRINTF(1) void problem(const char *format, ...);
unsigned problem_count(void);

#endif
