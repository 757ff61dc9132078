/* Marks and changed settings in a summary on stdout. Each prints nothing if there are none. */
#ifndef PRESENTSCOPE_WRITERS_MARKS_TEXT_H
#define PRESENTSCOPE_WRITERS_MARKS_TEXT_H

#include "log/log.h"

void print_marks(const struct log *log, int label_width);
void print_segments(const struct log *log, const struct window *window,
                    const struct summary *whole);

#endif
