/* The captures of other tools. docs/formats.md says what is taken from each. */
#ifndef PRESENTSCOPE_LOG_IMPORT_FORMATS_H
#define PRESENTSCOPE_LOG_IMPORT_FORMATS_H

#include "log/intake.h"

extern const struct format table_format;     /* the CSV files of all of them */
extern const struct format capframex_format; /* its JSON */

#endif
