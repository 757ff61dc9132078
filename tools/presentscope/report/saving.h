/* From compared runs to the report's file. */
#ifndef PRESENTSCOPE_REPORT_SAVING_H
#define PRESENTSCOPE_REPORT_SAVING_H

#include "arguments/grouping.h"

#define MOST_REPORT_GROUPS 8 /* as many as there are colours that everyone can tell apart */

/* Uses up the logs that load_comparison() kept. It then makes `path` printable, and prints it. */
void save_report(char *path, const struct comparison *comparison, struct logs *logs,
                 struct selection selection);

#endif
