/* Random logs, as the command reads them. */
#ifndef PRESENTSCOPE_TESTS_READING_H
#define PRESENTSCOPE_TESTS_READING_H

#include "log/log.h"
#include "random.h"

/* As write_random_log(), and reads that back. The log is not arranged, and the caller's. */
void read_random_log(struct log *log, struct random *random, size_t count, struct frame *frames);

#endif
