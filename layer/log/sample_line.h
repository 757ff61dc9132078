/* The note that carries a sample of the kernel's counters or the sensors, and its line. */
#ifndef PS_LOG_SAMPLE_LINE_H
#define PS_LOG_SAMPLE_LINE_H

#include "core/note.h"
#include "log/json_line.h"

#include <presentscope/samples.h>

struct ps_sample_note {
    struct ps_note note;
    struct ps_sample sample;
};

/* As in lines.h. */
struct ps_json *ps_sample_line(const struct ps_sample *sample);

#endif
