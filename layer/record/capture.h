/* The span in which presents are logged, counted from the process's first present. Any thread. */
#ifndef PS_RECORD_CAPTURE_H
#define PS_RECORD_CAPTURE_H

#include <stdbool.h>
#include <stdint.h>

/* The first call starts the count. */
bool ps_capture_includes(int64_t present_ns);

/* INT64_MAX when there is no duration, or nothing has been presented. */
int64_t ps_capture_end_ns(void);

/* For the child of a fork. */
void ps_capture_forget(void);

#endif
