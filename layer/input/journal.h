/*
 * The latest input events, until each swapchain has tied them to its frames. An entry has no room
 * for which key or button it was, or where. Any thread; the lock is held across no other call.
 *
 * A frame gets the events that became usable after the previous frame's deadline and by its own.
 * The deadline is when the app said that it read input, or else when the present began.
 *
 *     events      a  b     |  c      |         |  d
 *     deadlines            1         2         3         frame 1: a, b; frame 2: c; frame 3: none
 */
#ifndef PS_INPUT_JOURNAL_H
#define PS_INPUT_JOURNAL_H

#include "core/frame.h"

#include <pthread.h>

/* Four seconds of the densest motion that is kept, which is twice a frame's longest wait. */
#define PS_JOURNAL_EVENTS 8192

struct ps_input_event {
    int64_t time_ns, error_ns;
    int64_t usable_ns; /* the app cannot have had it earlier */
    enum ps_input_kind kind;
    bool is_press;
};

struct ps_journal {
    pthread_mutex_t lock;
    bool has_flicks; /* a frame's press is then the first motion after a rest; set before use */
    int64_t moved_ns;
    uint64_t count;
    struct ps_input_event events[PS_JOURNAL_EVENTS];
};

/* One swapchain's place in it. */
struct ps_journal_reader {
    uint64_t next, seen; /* events between these were there at the previous deadline */
    int64_t deadline_ns;
};

/* Returns NULL when out of memory. Release it with free(). */
struct ps_journal *ps_journal_create(void);

void ps_journal_add(struct ps_journal *journal, const struct ps_input_event *event);

/* A reader of what is added from now on. */
struct ps_journal_reader ps_journal_open(struct ps_journal *journal);

/* The next frame's events. It gets none if some of them have been overwritten. */
struct ps_input ps_journal_take(struct ps_journal *journal, struct ps_journal_reader *reader,
                                int64_t deadline_ns);

#endif
