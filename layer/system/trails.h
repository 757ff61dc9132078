/*
 * While a frame is overdue, the sampler looks every few milliseconds at the threads that may be
 * holding it up. A trail is what it saw of one of them. The sampler's thread only.
 */
#ifndef PS_SYSTEM_TRAILS_H
#define PS_SYSTEM_TRAILS_H

#include "base/time.h"
#include "system/mappings.h"
#include "system/programs.h"
#include "system/tasks.h"
#include "system/waits.h"

#define PS_LOOK_NS (5 * PS_MS) /* at first */
#define PS_MOST_TRAILS 16
#define PS_MOST_LOOKS 96 /* then every other one is dropped */
#define PS_TRAIL_WAITS 8

struct ps_seen_wait {
    struct ps_wait wait;
    uintptr_t site;
    bool is_usual;
    unsigned looks;
};

struct ps_trail {
    int tid;
    struct ps_kept_file file;
    struct ps_syscall call; /* at the last look */
    int64_t running_ns;
    uint8_t sight;                 /* of the last look: an enum ps_state, or a wait's index */
    uint8_t sights[PS_MOST_LOOKS]; /* likewise */
    int64_t since_ns;              /* it is known to have been as it was first seen since then */
    int64_t ended_ns;              /* or PS_NEVER */
    size_t wait_count;
    struct ps_seen_wait waits[PS_TRAIL_WAITS];
    char rival[PS_THREAD_NAME_SIZE];
};

struct ps_trails {
    struct ps_wait_setting setting;
    int64_t from_ns; /* of the close-up */
    bool is_over;
    size_t count, look_count;
    int64_t look_ns[PS_MOST_LOOKS];
    struct ps_trail items[PS_MOST_TRAILS];
    struct ps_programs programs; /* once a thread was seen to wait for a CPU */
    int64_t rivals_due_ns;
    struct ps_mappings mappings; /* once a thread was seen to wait for a page */
    int64_t mappings_due_ns, faults;
};

static inline bool ps_is_awake(int state)
{
    return state == PS_STATE_RUNNING || state == PS_STATE_RUNNABLE;
}

const struct ps_trail *ps_trails_find(const struct ps_trails *trails, int tid); /* or NULL */

/* Does nothing if it has one, or there is no room. */
void ps_trails_add(struct ps_trails *trails, struct ps_task *task);

/* At each of them, and at the threads that they turn out to wait for. */
void ps_trails_look(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns);

/* Once the frame has come, to see who has moved on. */
void ps_trails_last_look(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns);

/* After a look, these go a step further in naming who has their CPUs, and which file they page in.
 */
void ps_trails_seek_rivals(struct ps_trails *trails, int64_t now_ns);
void ps_trails_seek_mapping(struct ps_trails *trails, struct ps_tasks *tasks, int64_t now_ns);

/* How long it was seen to run, to want to, or to wait for something that it names. */
int64_t ps_trail_weight(const struct ps_trails *trails, const struct ps_trail *trail);

/* Sets the thread's states and its wait, for a close-up of that span. */
void ps_trail_describe(const struct ps_trails *trails, const struct ps_trail *trail,
                       const struct ps_sample *close_up, struct ps_thread *thread);

/* Replaces the last of its states, if it is no longer awake. */
void ps_trail_look_afterwards(const struct ps_trails *trails, const struct ps_trail *trail,
                              struct ps_thread *thread);

/* It also readies them for a close-up that begins then. */
void ps_trails_clear(struct ps_trails *trails, int64_t from_ns);

#endif
