/* A summary on stdout, for people. */
#ifndef PRESENTSCOPE_WRITERS_TEXT_H
#define PRESENTSCOPE_WRITERS_TEXT_H

#include "log/log.h"

void print_simulated_notice(void);

/* The parts that `top` shows too. */
void print_heading(const struct log *log, const struct window *window,
                   const struct summary *summary);
void print_figures(const struct log *log, const struct window *window,
                   const struct summary *summary, bool is_verbose);
void print_hitches(const struct log *log, const struct summary *summary, size_t most);

/* Draws values from 0 to `top` as bars, one a column. NAN is a gap. */
void print_bars(const double *values, size_t count, double top);

struct layout {
    bool is_verbose;
    double hitches; /* how many to list one by one; NAN groups them by culprit */
};

#define BRIEF ((struct layout){false, NAN})

/* `window` is NULL when the log has none. */
void print_summary(const struct log *log, const struct window *window, enum low_method method,
                   struct layout layout);

#endif
