/*
 * A `system` line as a plain value, for the layer that takes it and the command that reads it.
 * Times are in nanoseconds, and what was not measured is NAN. There are three kinds:
 *
 *     tally      the kernel's counters since the previous tally, about a second ago
 *     close-up   the same counters around one slow frame; it overlaps the tallies
 *     reading    the sensors
 */
#ifndef PRESENTSCOPE_SAMPLES_H
#define PRESENTSCOPE_SAMPLES_H

#include <math.h>
#include <presentscope/log_fields.h>
#include <stdbool.h>
#include <stddef.h>

// clang-format off
enum ps_value {
    PS_SYSTEM_FIELDS(PS_FIELD_PLACE, PS_FIELD_SKIP)
    PS_VALUE_COUNT,
    PS_FIRST_SENSOR = PS_CPU_PERCENT,
};

enum ps_thread_value {
    PS_THREAD_FIELDS(PS_FIELD_PLACE, PS_FIELD_SKIP)
    PS_THREAD_VALUE_COUNT,
};
// clang-format on

#define PS_SAMPLE_THREADS 8
#define PS_THREAD_NAME_SIZE 48
#define PS_WAIT_NAME_SIZE 64

/* What a thread slept on. */
enum ps_wait_kind {
    PS_WAIT_UNKNOWN,
    PS_WAIT_FILE,
    PS_WAIT_PIPE,
    PS_WAIT_SOCKET,
    PS_WAIT_LOCK,
    PS_WAIT_THREAD, /* to end, or to signal a condition or a semaphore */
    PS_WAIT_CHILD,
    PS_WAIT_TIMER,
    PS_WAIT_EVENT, /* which anything may send: an event loop's, a device's, one of Wine's */
    PS_WAIT_KINDS,
};

/* What it did with what it slept on. */
enum ps_access {
    PS_ACCESS_UNKNOWN,
    PS_ACCESS_READ,
    PS_ACCESS_WRITE,
    PS_ACCESS_SYNC,
    PS_ACCESS_OPEN,
    PS_ACCESS_FAULT, /* of a page that is mapped */
    PS_ACCESS_POLL,  /* of something else, between short sleeps on a timer */
    PS_ACCESS_COUNT,
};

/* A close-up's span is cut into this many equal parts, and a thread has one state in each. */
#define PS_STATE_PARTS 32

enum ps_state {
    PS_STATE_UNSEEN = '.',
    PS_STATE_RUNNING = 'R',
    PS_STATE_RUNNABLE = 'Q',
    PS_STATE_WAITING = 'W', /* asleep on what `waited_on` says */
    PS_STATE_ASLEEP = 'S',  /* on anything else */
    PS_STATE_ENDED = 'X',
};

struct ps_thread {
    char name[PS_THREAD_NAME_SIZE]; /* UTF-8, and perhaps empty */
    bool presents;                  /* and no other thread does */
    bool is_main;                   /* its id is the process's */
    double values[PS_THREAD_VALUE_COUNT];

    /* The rest is only in a close-up. Texts are UTF-8, and perhaps empty. */
    char states[PS_STATE_PARTS + 1];
    enum ps_wait_kind waited_on; /* for longest */
    enum ps_access access;
    char wait_name[PS_WAIT_NAME_SIZE];
    bool is_usual_wait; /* it also sleeps there while frames are on time */
    char preempted_by[PS_THREAD_NAME_SIZE];
};

struct ps_sample {
    double time;
    double values[PS_VALUE_COUNT];
    size_t thread_count;
    struct ps_thread threads[PS_SAMPLE_THREADS];
};

enum ps_sample_kind {
    PS_TALLY,
    PS_CLOSE_UP,
    PS_READING,
    PS_SAMPLE_KINDS,
};

/* Samples of one kind, in order of time. */
struct ps_samples {
    struct ps_sample *items;
    size_t count;
};

/* Their names in the log. */
extern const char *const ps_value_keys[PS_VALUE_COUNT];
extern const char *const ps_thread_keys[PS_THREAD_VALUE_COUNT];
extern const char *const ps_wait_kind_names[PS_WAIT_KINDS]; /* NULL for what is unknown */
extern const char *const ps_access_names[PS_ACCESS_COUNT];

/* With every value absent. */
void ps_sample_init(struct ps_sample *sample, double time);
struct ps_thread *ps_sample_add_thread(struct ps_sample *sample); /* NULL when it is full */

/* Of a list in the order of that member, the first item past the instant; or their count. */
#define PS_FIRST_AFTER(list, member, instant)                                                      \
    ps_first_after((list).items, (list).count, sizeof(*(list).items),                              \
                   offsetof(__typeof__(*(list).items), member), instant)
size_t ps_first_after(const void *items, size_t count, size_t size, size_t offset, double instant);

enum ps_sample_kind ps_sample_kind(const struct ps_sample *sample);
size_t ps_first_sample_after(struct ps_samples samples, double time); /* or their count */
double ps_read_time(const struct ps_sample *reading);

/* A stretch of a close-up in which a thread was in one state. */
struct ps_stretch {
    double begin, end;
    enum ps_state state;
};

/* Returns how many there are. What was not seen, and a thread that has ended, have none. */
size_t ps_thread_stretches(const struct ps_sample *close_up, const struct ps_thread *thread,
                           struct ps_stretch stretches[PS_STATE_PARTS]);

/* NULL if there is none, or if several threads present. */
const struct ps_thread *ps_presenter(const struct ps_sample *sample);

/* Whether it is one of the layer's own. */
bool ps_is_ours(const struct ps_thread *thread);
bool ps_is_our_name(const char *thread_name);

/* Whether something else must be behind such a wait, and the wait does not say what. */
bool ps_is_blind_wait(enum ps_wait_kind kind, bool is_named);

/* A software renderer's threads do the GPU's work, not the app's. */
bool ps_is_software_renderer(const char *gpu_or_thread_name);

/* Whether this engine presents another API's frames, from a thread that is not the game's. */
bool ps_engine_translates(const char *engine);

static inline double ps_or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

#endif
