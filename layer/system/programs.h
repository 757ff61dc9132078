/*
 * The other programs that a frame can wait for: a child, or a rival for its CPU. Only their short
 * names are read, never their command lines. The sampler's thread only.
 */
#ifndef PS_SYSTEM_PROGRAMS_H
#define PS_SYSTEM_PROGRAMS_H

#include <stddef.h>
#include <stdint.h>

/* Each of these leaves the name alone if it cannot tell. */
void ps_program_name_of(int pid, char *name, size_t size);

/*
 * The child with that id; or else the only one that was started lately, with that pipe as a
 * standard stream if one is given. A shell stands for the program that it runs.
 */
void ps_name_child(int pid, uint64_t pipe, char *name, size_t size);

/* Those with the highest ids, if there are more. */
#define PS_MOST_PROGRAMS 1024

/* The CPU time of the machine's programs, at one instant. */
struct ps_programs {
    int64_t time_ns;
    size_t count;
    struct ps_program {
        int pid;
        int64_t running_ns;
    } items[PS_MOST_PROGRAMS];
};

void ps_programs_read(struct ps_programs *programs);

#define PS_MOST_RIVALS 8

/* The busiest since then, with the time that each has run since. */
struct ps_rivals {
    int64_t span_ns;
    struct ps_program items[PS_MOST_RIVALS];
};

struct ps_rivals ps_rivals_since(const struct ps_programs *programs);

/* The one that keeps this thread of ours from its CPU. */
void ps_name_rival(const struct ps_rivals *rivals, int tid, char *name, size_t size);

#endif
