/* --from and --to, given as the texts of marks. */
#ifndef PRESENTSCOPE_ARGUMENTS_MARK_RANGE_H
#define PRESENTSCOPE_ARGUMENTS_MARK_RANGE_H

#include "log/log.h"

/*
 * Turns each text that is not NULL into seconds from the first present, or fails. `from` is the
 * first mark with its text, and `to` the first one after that.
 */
void find_mark_range(const struct log *log, const char *from_text, double *from,
                     const char *to_text, double *to);

#endif
