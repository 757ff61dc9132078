/* A row of a table, and the numbers in it as tools and spreadsheets write them. */
#ifndef PRESENTSCOPE_LOG_IMPORT_CELLS_H
#define PRESENTSCOPE_LOG_IMPORT_CELLS_H

#include "log/intake.h"

/* Its cells have no surrounding spaces, and the last is not empty. */
struct row {
    char **cells;
    size_t count, line;
};

/* "" for a column that is negative, or beyond the row. */
const char *cell_text(const struct row *row, int column);

/* The column with this name in any case, or -1. */
int find_column(const struct row *names, const char *name);

/* What a table has shown so far of how it writes numbers. It starts as zeros. */
struct notation {
    char decimal_mark;
};

struct number {
    double value; /* NAN for an empty cell, "NA" and the like */
    double step;  /* the worth of its last digit */
};

/* Whether the text is what a program writes for a number that it failed to work out. */
bool is_failure(const char *text);

/* Returns NULL, or why the text is not a number for certain. */
const char *read_number(struct notation *notation, const char *text, struct number *number);

#endif
