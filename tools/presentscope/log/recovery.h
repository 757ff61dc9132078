/* Finds the black boxes that dead apps have left, and turns them into logs. */
#ifndef PRESENTSCOPE_LOG_RECOVERY_H
#define PRESENTSCOPE_LOG_RECOVERY_H

#include "log/files.h"

/*
 * For those whose logs belong in the default folder or in one that a word names. Without
 * `new_logs` it says what it has done; else it adds there those that replaced no automatic save.
 */
void recover_logs(const char *const *words, size_t count, struct paths *new_logs);

/* Adds the log folder of each box that is still waiting, once. */
void list_folders_with_boxes(struct paths *folders);

#endif
