/*
 * Adds what a feature knows to each of one swapchain's frames, before they are published. It is
 * put on the track before that is adopted. Every call comes from the worker, with no lock held.
 */
#ifndef PS_CORE_ANNOTATOR_H
#define PS_CORE_ANNOTATOR_H

#include "core/frame.h"

/* The first member of the feature's own structure. */
struct ps_annotator {
    /*
     * Frames come in order. Returning false has the frame offered again later, to every annotator,
     * unless it is overdue. So a second call about one frame must give the same answer.
     */
    bool (*annotate)(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                     bool is_overdue);

    /* The last call, some time after the swapchain was destroyed. It may free the annotator. */
    void (*release)(struct ps_annotator *annotator);

    struct ps_annotator *next;
};

/* Each sees what those before it have added. */
static inline void ps_add_annotator(struct ps_annotator **list, struct ps_annotator *annotator)
{
    while (*list)
        list = &(*list)->next;
    *list = annotator;
}

#endif
