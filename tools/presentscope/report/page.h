/* The report's file: a fixed page with its scripts, around the data of one or more runs. */
#ifndef PRESENTSCOPE_REPORT_PAGE_H
#define PRESENTSCOPE_REPORT_PAGE_H

#include "judging/runs.h"
#include "report/report.h"

/* Generated from page.html: the text around the figures and the frames. */
extern const unsigned char page_start[], page_middle[], page_end[];

/* The analysis as WebAssembly. It is empty if the build had no compiler for that. */
extern const unsigned char engine_code[];
extern const size_t engine_size;

/* `groups` name the report's groups and runs. `part` says which seconds it holds; NULL is all. */
void write_report(FILE *out, struct report *report, const struct group *groups, const char *part);

#endif
