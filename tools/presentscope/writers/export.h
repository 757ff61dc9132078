/* Other tools' formats. Each writes `count` windows, starting at `windows`. */
#ifndef PRESENTSCOPE_WRITERS_EXPORT_H
#define PRESENTSCOPE_WRITERS_EXPORT_H

#include "log/log.h"

#include <stdio.h>

typedef void exporter(FILE *out, const struct log *log, const struct window *windows, size_t count);

exporter write_presentmon_csv, write_capframex_csv, write_mangohud_csv, write_perfetto_trace;

#endif
