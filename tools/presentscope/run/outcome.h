/* How the app ended, which its parent learns and the layer cannot, and the line that records it. */
#ifndef PRESENTSCOPE_RUN_OUTCOME_H
#define PRESENTSCOPE_RUN_OUTCOME_H

#include "log/log.h"
#include "run/session.h"

/* A clause such as "crashed with SIGSEGV", or NULL if no signal ended it. The caller frees it. */
char *describe_signal(int wait_status);

/* False if a glance at its end shows that there is nothing to add. */
bool may_lack_outcome(const char *path);

/* Adds to the log, in memory and in its file, how its writer ended, where that is news. */
void record_outcome(struct log *log, const struct written_log *file, const struct harvest *harvest,
                    const struct ending *ending);

#endif
