/* Other tools' formats. Each writes `count` windows, starting at `windows`. */
#ifndef PRESENTSCOPE_WRITERS_EXPORT_H
#define PRESENTSCOPE_WRITERS_EXPORT_H

#include "log/log.h"

#include <stdio.h>

typedef void exporter(FILE *out, const struct log *log, const struct window *windows, size_t count);

exporter write_presentmon_csv, write_capframex_csv, write_mangohud_csv, write_perfetto_trace;

/* The trace and a system trace of the same run, which it closes, as one file for Perfetto. */
void write_perfetto_archive(FILE *out, const struct log *log, const struct window *windows,
                            size_t count, FILE *system_trace);

#endif
