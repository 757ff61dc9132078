/* A table on stdout, for a terminal, a spreadsheet or Markdown. Users' text stays text in each. */
#ifndef PRESENTSCOPE_WRITERS_TABLE_H
#define PRESENTSCOPE_WRITERS_TABLE_H

#include "base/support.h"

enum table_format {
    TABLE_TEXT,
    TABLE_CSV,
    TABLE_MARKDOWN,
};

struct cell {
    char *text;
    bool is_number;
    enum style style;
};

/* Starts with `format` set, and owns its cells, which are added row by row, the headings first. */
struct table {
    enum table_format format;
    struct cell *cells;
    size_t count, columns;
};

PRINTF(2) struct cell *table_add_text(struct table *table, const char *format, ...);

/* NAN is an empty cell in a spreadsheet, and a dash elsewhere. */
void table_add_number(struct table *table, double value);

/* With its sign; in a spreadsheet as a plain number, without the unit. */
void table_add_change(struct table *table, double value, const char *unit);

void table_end_headings(struct table *table);

/* Both free it. */
void table_print(struct table *table);
void table_finish(struct table *table);

void print_as_markdown(const char *text);

#endif
