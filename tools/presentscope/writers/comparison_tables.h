/* A comparison on stdout: each run's figures, each group's means, and the differences. */
#ifndef PRESENTSCOPE_WRITERS_COMPARISON_TABLES_H
#define PRESENTSCOPE_WRITERS_COMPARISON_TABLES_H

#include "judging/comparison.h"
#include "writers/table.h"

void print_comparison(const struct comparison *comparison, enum table_format format);

#endif
