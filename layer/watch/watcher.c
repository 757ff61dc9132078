#include "watch/watcher.h"

#include "base/say.h"
#include "watch/detector.h"

#include <stdlib.h>

#define MOST_COPIES 16
/* The worker takes them when their frames are resolved, which is some refreshes later. */
#define QUEUED_SIGHTINGS 1024

struct copy {
    const struct ps_image_buffer *buffer;
    uint64_t frame;
    int64_t present_ns;
};

struct ps_watcher {
    struct ps_annotator annotator;

    /* The presenting thread's. The first `under_way` copies are the GPU's, oldest first. */
    const struct ps_pixel_format *format;
    VkRect2D area;
    struct copy copies[MOST_COPIES];
    uint32_t under_way;
    bool is_refused;

    _Atomic uint64_t head, tail;
    _Atomic uint64_t expected; /* one more than the newest frame that is copied */
    struct ps_sighting sightings[QUEUED_SIGHTINGS];

    /* The worker's. */
    struct ps_detector detector;
    uint64_t answering_frame;
    int64_t answered_ns;
};

/* Returns whether the frame's sighting has come, or a later one. */
static bool detect_up_to(struct ps_watcher *watcher, uint64_t frame, int64_t press_ns)
{
    for (uint64_t tail = atomic_load(&watcher->tail); tail < atomic_load(&watcher->head);) {
        const struct ps_sighting *sighting = &watcher->sightings[tail % QUEUED_SIGHTINGS];
        if (sighting->frame > frame)
            return true;
        watcher->answering_frame = sighting->frame;
        watcher->answered_ns =
            ps_detect(&watcher->detector, sighting, sighting->frame == frame ? press_ns : 0);
        atomic_store(&watcher->tail, ++tail);
    }
    return watcher->detector.previous.present_ns && watcher->answering_frame == frame;
}

static bool annotate(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                     bool is_overdue)
{
    struct ps_watcher *watcher = (struct ps_watcher *)annotator;
    uint64_t frame = resolved->frame.number;
    bool is_expected = frame < atomic_load(&watcher->expected);
    bool has_come = detect_up_to(watcher, frame, resolved->input.press_ns);

    /* Only a frame that may be an answer has to wait. The others' sightings can follow them. */
    if (!has_come && (resolved->input.press_ns || watcher->detector.press_ns)) {
        if (is_expected && !is_overdue)
            return false;
        watcher->detector = (struct ps_detector){0};
    }
    if (watcher->answering_frame == frame)
        resolved->input.response_to_ns = watcher->answered_ns;
    return true;
}

static void release(struct ps_annotator *annotator)
{
    free(annotator);
}

struct ps_watcher *ps_watcher_create(struct ps_track *track, const struct ps_image_facts *image,
                                     struct ps_region region)
{
    struct ps_watcher *watcher = calloc(1, sizeof(*watcher));
    if (!watcher)
        return NULL;
    watcher->annotator = (struct ps_annotator){.annotate = annotate, .release = release};
    watcher->format = image->format;
    watcher->area =
        (VkRect2D){{(int32_t)region.x, (int32_t)region.y}, {region.width, region.height}};
    ps_add_annotator(&track->annotators, &watcher->annotator);
    return watcher;
}

void ps_watcher_collect(struct ps_watcher *watcher, const struct ps_copier *copier)
{
    while (watcher->under_way && !ps_copier_is_using(copier, watcher->copies[0].buffer)) {
        struct copy ended = watcher->copies[0];
        memmove(watcher->copies, watcher->copies + 1, --watcher->under_way * sizeof(ended));
        watcher->copies[watcher->under_way] = ended;

        uint64_t head = atomic_load(&watcher->head);
        if (head - atomic_load(&watcher->tail) == QUEUED_SIGHTINGS)
            continue;
        struct ps_sighting *sighting = &watcher->sightings[head % QUEUED_SIGHTINGS];
        sighting->frame = ended.frame;
        sighting->present_ns = ended.present_ns;
        ps_signature_take(&sighting->signature, ended.buffer->pixels, watcher->area.extent,
                          watcher->format);
        atomic_store(&watcher->head, head + 1);
    }
}

struct ps_copy ps_watcher_plan(struct ps_watcher *watcher, struct ps_copier *copier)
{
    if (watcher->under_way == MOST_COPIES)
        return (struct ps_copy){0};
    struct copy *next = &watcher->copies[watcher->under_way];
    if (!next->buffer && !watcher->is_refused) {
        const VkExtent2D *extent = &watcher->area.extent;
        next->buffer = ps_copier_add_buffer(
            copier, (size_t)extent->width * extent->height * watcher->format->bytes, PS_FROM_IMAGE);
        watcher->is_refused = !next->buffer;
        if (watcher->is_refused)
            ps_warn_out_of_memory();
    }
    return (struct ps_copy){next->buffer, watcher->area, NULL};
}

void ps_watcher_expect(struct ps_watcher *watcher, const struct ps_frame *frame)
{
    struct copy *copy = &watcher->copies[watcher->under_way++];
    copy->frame = frame->number;
    copy->present_ns = frame->present.begin_ns;
    atomic_store(&watcher->expected, frame->number + 1);
}

void ps_watcher_stop(struct ps_watcher *watcher)
{
    atomic_store(&watcher->expected, 0);
}
