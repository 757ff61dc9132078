/*
 * Ties the completion events of one window to presents, by their serials. Plain functions.
 *
 * Mesa gives a swapchain's nth present the serial n. An event names no swapchain, so after a
 * re-creation two presents can await one serial:
 *
 *     old swapchain  1 2 3          events  1 2 1 3 2 3
 *     new swapchain      1 2 3                    ^   ^ either one's, if both 3s are out
 *
 * Then neither gets the event. What a destroyed swapchain still awaited lives on as a ghost, so
 * that its events cannot pass for its successor's. An event that no present accounts for shows that
 * the serials are not what we take them for, and ends the matching.
 */
#ifndef PS_X11_MATCHER_H
#define PS_X11_MATCHER_H

#include "base/memory.h"
#include "x11/completion.h"

#include <stdalign.h>
#include <stdatomic.h>

#define PS_X11_MOST_AWAITED 1024
/* Drivers send their presents before so many more have been made. */
#define PS_X11_USUAL_AWAITED 16

#define PS_X11_MISNUMBERED "the X server's events are not numbered like the app's presents"

/* One swapchain's presents. Its owner fills in the first three members of a zeroed one. */
struct ps_x11_series {
    void (*conclude)(struct ps_x11_series *series, uint32_t serial, uint64_t ticket,
                     const struct ps_outcome *outcome);
    void *owner;
    bool is_on_trial; /* the driver's numbering is not known, so any irregularity ends it */

    /* These change rarely. */
    _Atomic(const char *) fault; /* why no more will be matched */
    _Atomic int64_t refresh_ns;

    /* Written by the presenting thread. */
    alignas(PS_CACHE_LINE) _Atomic uint32_t newest;
    uint32_t known_settled;
    struct ps_x11_present {
        uint64_t ticket;
        int64_t begin_ns;
        uint32_t serial;
        uint8_t mode;
    } presents[PS_X11_MOST_AWAITED];

    /* The matcher's. */
    alignas(PS_CACHE_LINE) _Atomic uint32_t settled; /* no serial up to this one is awaited */
    uint32_t heard[PS_X11_MOST_AWAITED];
    struct ps_x11_series *next;
};

struct ps_x11_ghost {
    uint32_t first, count; /* of serials */
    int64_t since_ns;
};

/* One thread at a time. */
struct ps_x11_matcher {
    struct ps_x11_series *series;
    struct ps_x11_ghost ghosts[8];
};

/* The presenting thread, before each present. Returns NULL, or why it will not be concluded. */
const char *ps_x11_expect(struct ps_x11_series *series, uint64_t ticket, enum ps_present_mode mode,
                          int64_t begin_ns);

void ps_x11_match(struct ps_x11_matcher *matcher, const struct ps_x11_completion *completion,
                  const struct ps_x11_survey *survey);

/* Concludes all that the series awaits, for this reason, and what comes later too. */
void ps_x11_abandon(struct ps_x11_series *series, const char *reason);

void ps_x11_add_series(struct ps_x11_matcher *matcher, struct ps_x11_series *series);
void ps_x11_add_ghost(struct ps_x11_matcher *matcher, struct ps_x11_ghost ghost);

/* Returns the ghost that it leaves behind. */
struct ps_x11_ghost ps_x11_remove_series(struct ps_x11_matcher *matcher,
                                         struct ps_x11_series *series, int64_t now_ns);

#endif
