#include "input/markers.h"

#include <pthread.h>
#include <stdlib.h>

/* More than any engine has between its simulation and its present. */
#define FRAMES_IN_FLIGHT 32

struct marked_frame {
    bool is_used, is_announced;
    uint64_t swapchain, id;
    pthread_t presenter;
    int64_t marker_ns[PS_MARKER_COUNT];
};

struct table {
    unsigned count;
    struct marked_frame frames[FRAMES_IN_FLIGHT];
};

struct ps_markers {
    pthread_mutex_t lock;
    bool is_out_of_band;
    uint64_t latest_id, repeats; /* of the out-of-band announcements that presents have taken */
    struct table tables[PS_MARKER_ORIGINS];
};

struct ps_markers *ps_markers_create(void)
{
    struct ps_markers *markers = calloc(1, sizeof(*markers));
    if (markers)
        pthread_mutex_init(&markers->lock, NULL);
    return markers;
}

/* 0 is the newest. */
static struct marked_frame *by_age(struct table *table, unsigned age)
{
    return &table->frames[(table->count - 1 - age) % FRAMES_IN_FLIGHT];
}

static struct marked_frame *find(struct table *table, uint64_t swapchain, uint64_t id)
{
    for (unsigned age = 0; age < FRAMES_IN_FLIGHT; age++) {
        struct marked_frame *frame = by_age(table, age);
        if (frame->is_used && frame->id == id && frame->swapchain == swapchain)
            return frame;
    }
    return NULL;
}

static struct marked_frame *find_or_add(struct ps_markers *markers, struct ps_frame_key key)
{
    struct table *table = &markers->tables[key.origin];
    struct marked_frame *frame = find(table, key.swapchain, key.id);
    if (!frame) {
        frame = &table->frames[table->count++ % FRAMES_IN_FLIGHT];
        *frame = (struct marked_frame){.is_used = true, .swapchain = key.swapchain, .id = key.id};
    }
    return frame;
}

void ps_markers_set(struct ps_markers *markers, struct ps_frame_key key, enum ps_marker marker,
                    int64_t time_ns)
{
    pthread_mutex_lock(&markers->lock);
    find_or_add(markers, key)->marker_ns[marker] = time_ns;
    pthread_mutex_unlock(&markers->lock);
}

void ps_markers_announce(struct ps_markers *markers, struct ps_frame_key key, bool is_out_of_band)
{
    pthread_mutex_lock(&markers->lock);
    struct marked_frame *frame = find_or_add(markers, key);
    /* The game's own announcement can come late, when the presenting thread has made its. */
    if (is_out_of_band || !markers->is_out_of_band || key.origin != PS_FROM_LOW_LATENCY) {
        frame->is_announced = true;
        frame->presenter = pthread_self();
    }
    markers->is_out_of_band |= is_out_of_band;
    pthread_mutex_unlock(&markers->lock);
}

/* The newest of this thread's. Older ones were never presented, and are dropped. */
static struct marked_frame *take_announced(struct table *table, uint64_t swapchain)
{
    struct marked_frame *newest = NULL;
    for (unsigned age = 0; table->count && age < FRAMES_IN_FLIGHT; age++) {
        struct marked_frame *frame = by_age(table, age);
        if (frame->is_used && frame->is_announced &&
            pthread_equal(frame->presenter, pthread_self()) &&
            (!frame->swapchain || frame->swapchain == swapchain)) {
            frame->is_used = false;
            newest = newest ? newest : frame;
        }
    }
    return newest;
}

static struct marked_frame *find_by_present_id(struct table *table, uint64_t swapchain, uint64_t id)
{
    struct marked_frame *frame = find(table, swapchain, id);
    return frame ? frame : find(table, 0, id);
}

/* An id that more presents share than any frame generation makes is merely stale. */
static uint64_t credible_id(struct ps_markers *markers, uint64_t id)
{
    markers->repeats = id == markers->latest_id ? markers->repeats + 1 : 0;
    markers->latest_id = id;
    return markers->repeats <= PS_MOST_GENERATED_FRAMES ? id : 0;
}

void ps_markers_take(struct ps_markers *markers, uint64_t swapchain, struct ps_frame *frame)
{
    bool is_filled = false;
    pthread_mutex_lock(&markers->lock);
    for (int origin = 0; origin < PS_MARKER_ORIGINS; origin++) {
        struct table *table = &markers->tables[origin];
        struct marked_frame *marked = take_announced(table, swapchain);
        if (!marked && origin == PS_FROM_LOW_LATENCY && frame->app_id && !markers->is_out_of_band)
            marked = find_by_present_id(table, swapchain, frame->app_id);
        if (!marked)
            continue;
        if (origin == PS_FROM_LOW_LATENCY && markers->is_out_of_band)
            frame->reflex_id = credible_id(markers, marked->id);
        marked->is_used = false;
        if (is_filled)
            continue;
        for (int marker = 0; marker < PS_MARKER_COUNT; marker++) {
            frame->marker_ns[marker] = marked->marker_ns[marker];
            is_filled |= marked->marker_ns[marker] != 0;
        }
    }
    pthread_mutex_unlock(&markers->lock);
}
