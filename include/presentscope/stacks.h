/*
 * A `stacks` line as a plain value, for the layer that takes it and the command that reads it. A
 * profile is what the threads ran around one slow frame, and what they ran in ordinary frames:
 *
 *     presents    P    P    P    P    P    P                P
 *                 [ usual_span   ]    [from     slices      ] time
 *                                          [     frame      ]
 *
 * It owns its arrays and texts, and any thread may read it. Times are in nanoseconds.
 */
#ifndef PRESENTSCOPE_STACKS_H
#define PRESENTSCOPE_STACKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The caller of an outermost call: the thread began there, or the stack was cut there. */
#define PS_STACK_WHOLE UINT32_MAX
#define PS_STACK_CUT (UINT32_MAX - 1)

/* A program or library. Code outside any, such as a JIT's, has the path "[anonymous]". */
struct ps_module {
    char *path;     /* with ~ for the home directory */
    char *build_id; /* in hexadecimal, or NULL. A PE file's is its TimeDateStamp and SizeOfImage */
};

/*
 * A node of the tree of stacks. Addresses are as the module's file has them: an ELF file's virtual
 * addresses, and a PE file's relative ones.
 */
struct ps_call {
    uint32_t caller; /* an earlier call's index, PS_STACK_WHOLE or PS_STACK_CUT */
    uint32_t module;
    uint64_t function; /* where the unwind tables say that it starts, or 0 */
    uint64_t offset;   /* within the instruction that ran, or that made the call */

    /* NULL and 0 until it has been named. They are never logged. */
    char *name, *file;
    unsigned line;
};

/* Time that a thread spent with one stack. */
struct ps_slice {
    double begin, duration; /* `begin` is NAN in a total */
    int tid;
    uint32_t call; /* the innermost */
    bool is_asleep;
};

struct ps_slices {
    struct ps_slice *items;
    size_t count;
};

struct ps_profile {
    double time;               /* the present that ended the slow frame; or how far it has come */
    double frame, usual_frame; /* the time since the present before, and what that usually is */
    double from;       /* early enough for a thread that works ahead of the presenting one */
    double usual_span; /* or 0, if no ordinary frame was sampled */
    double period;     /* of the samples of a running thread */

    struct ps_slices slices; /* each thread's in order of time */
    struct ps_slices usual;  /* totals of the running threads, over `usual_span` */
    struct ps_call *calls;
    struct ps_module *modules;
    size_t call_count, module_count;
    bool is_named; /* the command has sought the names of its calls */
};

/* In order of time. */
struct ps_profiles {
    struct ps_profile *items;
    size_t count;
};

void ps_profile_finish(struct ps_profile *profile);

#endif
