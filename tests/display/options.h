/*
 * Words such as `hz=144`, `mode=mailbox`, `partial` and `at=30:delay:20`, as the simulated
 * display and the test apps take them. A bad word ends the process with status 2.
 */
#ifndef TESTS_OPTIONS_H
#define TESTS_OPTIONS_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

struct option {
    const char *name; /* NULL ends a table */
    size_t offset;    /* of a double: the number, 1 for a bare name, or the index of the choice */
    const char *choices; /* separated by spaces; NULL for a number */
};

/* `at=FRAME:KIND[:VALUE]` */
struct event {
    uint64_t frame;
    int kind;
    double value;
};

struct events {
    struct event list[512];
    size_t count;
};

void option_parse(const char *word, const struct option *table, void *values,
                  const char *event_kinds, struct events *events);

static inline int64_t from_ms(double ms)
{
    return (int64_t)(ms * NS_PER_MS);
}

static inline struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

int64_t read_clock(clockid_t clock);
int64_t now_ns(void);
void sleep_until(int64_t deadline);

/* Uniform in [0, 1). Any state is a valid seed. */
double random_unit(uint64_t *state);

/* Zeroed memory, or the end of the process. */
void *allocate(size_t size);

#endif
