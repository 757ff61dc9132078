/*
 * What the values in the table of log fields are written with. Each wrapper gives two arguments:
 * the value, and whether the line has it.
 */
#ifndef PS_LOG_FIELD_VALUES_H
#define PS_LOG_FIELD_VALUES_H

#include "base/time.h"
#include "core/frame.h"

#include <presentscope/log_fields.h>

#define WHEN(condition, value) value, condition
#define NONZERO(value) WHEN((value) != 0, value)
#define STALL_TIME(stall) WHEN((stall).count, (stall).ns)

/* These take a row's value, with or without a wrapper. The value is of use only if it is there. */
#define PS_VALUE_OF(...) PS_FIRST_OF(__VA_ARGS__, 0)
#define PS_IS_THERE(...) PS_SECOND_OF(__VA_ARGS__, true, 0)
#define PS_FIRST_OF(first, ...) (first)
#define PS_SECOND_OF(first, second, ...) (second)

static inline bool has_converted_time(const struct ps_resolved_frame *resolved)
{
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        if (resolved->outcome.stage_ns[stage])
            return true;
    }
    return resolved->gpu.span.end_ns != 0;
}

#endif
