/*
 * The process's log file. The worker fills one buffer while a writer thread, which does nothing
 * else, empties the other, so a stalled disk stalls nobody. After a failure everything is thrown
 * away. Only the worker may call these.
 */
#ifndef PS_LOG_FILE_H
#define PS_LOG_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that may be appended after one successful ps_log_has_room. */
#define PS_LOG_ROOM 65536

/* `stem` is the name without folder or ending. The file is created by the first flush. */
void ps_log_name(const char *stem);

bool ps_log_has_room(void);

/* Returns where the next line goes, and how much fits; ps_log_advance then keeps it. */
char *ps_log_tail(size_t *size);
void ps_log_advance(size_t length);

/* Hands the buffer to the writer. Returns false if that was busy and lines are left. */
bool ps_log_flush(void);

/* How long the write in progress has taken, or 0. */
int64_t ps_log_stall_ns(void);

/* If all is written, ends the thread, closes the file and returns true. A flush reopens it. */
bool ps_log_try_close(void);

/* For the child of a fork, where the file is the parent's and the thread is gone. */
void ps_log_forget(void);

#endif
