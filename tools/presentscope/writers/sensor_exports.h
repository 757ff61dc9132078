/* The sensors and the threads in other tools' formats. */
#ifndef PRESENTSCOPE_WRITERS_SENSOR_EXPORTS_H
#define PRESENTSCOPE_WRITERS_SENSOR_EXPORTS_H

#include "log/log.h"

#include <stdio.h>

/* Those of MangoHud's columns that the log has values for. */
struct mangohud_columns {
    struct ps_samples readings;
    unsigned present; /* a bit for each */
};

/* Each heading and each cell is followed by a comma. */
struct mangohud_columns write_mangohud_headings(FILE *out, struct span span);
void write_mangohud_cells(FILE *out, struct mangohud_columns chosen, double time);

/* Trace events for counter tracks, each after a comma. */
void write_perfetto_counters(FILE *out, size_t process, const struct machine *machine, double from,
                             double to);

#endif
