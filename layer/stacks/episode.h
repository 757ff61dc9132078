/*
 * The profile of one slow frame while it is being made: the copies are unwound into it, and
 * sleeping threads are read for it. One thread.
 */
#ifndef PS_STACKS_EPISODE_H
#define PS_STACKS_EPISODE_H

#include "stacks/probes.h"
#include "stacks/thinning.h"

#define PS_LATE_LOOK_NS INT64_C(4000000) /* between looks, as a frame first turns out late */
#define PS_RECENT_SLOW_FRAMES 32

/* The present that began a frame, and how long frames usually took then. */
struct ps_frame_start {
    int64_t present_ns, usual_ns;
};

/* Zeroed, but for `probes`, it is closed. */
struct ps_episode {
    struct ps_probes *probes;
    bool is_open;
    struct ps_frame_start start;
    int64_t from_ns, usual_from_ns, usual_to_ns, usual_span_ns;

    /* The times around earlier slow frames, which are not ordinary. */
    struct {
        int64_t from_ns, to_ns;
    } slow[PS_RECENT_SLOW_FRAMES];
    size_t slow_count;

    struct ps_unwinder unwinder;
    int64_t reloaded_ns; /* 0 until the modules have been read for this frame */
    struct ps_memory live_stack;
    struct ps_sightings sightings;
};

void ps_episode_open(struct ps_episode *episode, struct ps_frame_start start);

/* Reads the threads that are asleep, right after ps_probes_look. */
void ps_episode_read_sleepers(struct ps_episode *episode);

/* Unwinds the copies that are unread, and passes over those from after that time. */
void ps_episode_read_copies(struct ps_episode *episode, int64_t to_ns);

/* The profile up to that time. Returns NULL without memory. */
struct ps_stacks_note *ps_episode_note(struct ps_episode *episode, int64_t to_ns,
                                       size_t most_bytes);

/* Keeps a slow frame out of later profiles, whether or not it had one. */
void ps_episode_set_apart(struct ps_episode *episode, struct ps_frame_start start, int64_t end_ns);

/* How much of the past an episode needs, from the start of its frame. */
int64_t ps_episode_past_ns(int64_t usual_ns);

#endif
