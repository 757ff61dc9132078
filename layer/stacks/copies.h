/*
 * The latest samples of running threads, as they were taken. They are unwound only if a frame turns
 * out late, and their bytes never leave the process. One thread.
 */
#ifndef PS_STACKS_COPIES_H
#define PS_STACKS_COPIES_H

#include "stacks/machine.h"

/* A thread's CPU time from one sample to the next. It divides no common frame time. */
#define PS_SAMPLE_PERIOD_NS INT64_C(3100000)

/* What a sample takes of a stack, at most. A deeper one is cut. */
#define PS_MOST_STACK_BYTES 16000

struct ps_stack_copy {
    struct ps_stack_copy *next;
    int64_t time_ns, duration_ns; /* it stands for so much CPU time, up to then */
    int tid;
    struct ps_registers registers;
    struct ps_second_stack second;
    size_t size;
    unsigned char stack[]; /* from the stack pointer on */
};

/* Zeroed, it is empty. Each thread's copies are in order of time. */
struct ps_stack_copies {
    struct ps_stack_copy *oldest, *newest;
    struct ps_stack_copy *unread; /* the reader's place, which is kept valid; NULL at the end */
    size_t size;
    int64_t whole_from_ns; /* none that is later has been dropped */
    uint64_t added;
};

/* The caller fills it in. Returns NULL without memory. */
struct ps_stack_copy *ps_copies_add(struct ps_stack_copies *copies, size_t stack_size);

/* Drops the copies from before that time, and the oldest of those that exceed `most_size`. */
void ps_copies_trim(struct ps_stack_copies *copies, int64_t from_ns, size_t most_size);

#endif
