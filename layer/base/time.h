/* Instants and durations are int64_t nanoseconds; instants are CLOCK_MONOTONIC. Any thread. */
#ifndef PS_BASE_TIME_H
#define PS_BASE_TIME_H

#include <stdint.h>
#include <time.h>

#define PS_US INT64_C(1000)
#define PS_MS INT64_C(1000000)
#define PS_SECOND INT64_C(1000000000)

#define PS_NEVER INT64_MAX

static inline int64_t ps_read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * PS_SECOND + time.tv_nsec;
}

/* The kernel's number for the clock of a thread's CPU time holds its id, inverted. */
static inline clockid_t ps_thread_clock(int tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

static inline int64_t ps_now(void)
{
    return ps_read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec ps_timespec(int64_t ns)
{
    return (struct timespec){(time_t)(ns / PS_SECOND), (long)(ns % PS_SECOND)};
}

static inline int64_t ps_clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static inline int64_t ps_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ps_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For qsort. */
static inline int ps_compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

#endif
