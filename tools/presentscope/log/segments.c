#include "log/segments.h"

#include "base/support.h"

/* Returns whether a setting changes between the window's first frame and its last. */
static bool start_walk(struct segment_walk *walk)
{
    const struct log *log = walk->log;
    struct span span = walk->window->span;
    bool is_split = false;

    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (mark->setting == NO_SETTING)
            continue;
        walk->in_force[mark->setting] = log->first_settings[mark->setting];
        is_split |= mark->time > span.frames[0].present_begin &&
                    mark->time <= span.frames[span.count - 1].present_begin;
    }
    return is_split;
}

/* Returns the time of the first change after that instant. */
static double apply_changes_until(struct segment_walk *walk, double instant)
{
    for (; walk->next_mark < walk->log->mark_count; walk->next_mark++) {
        const struct mark *mark = &walk->log->marks[walk->next_mark];

        if (mark->setting == NO_SETTING)
            continue;
        if (mark->time > instant)
            return mark->time;
        walk->in_force[mark->setting] = mark->text;
    }
    return INFINITY;
}

bool next_segment(struct segment_walk *walk, struct segment *segment)
{
    if (!walk->window || walk->next_frame == walk->window->span.count)
        return false;
    if (walk->next_frame == 0 && !start_walk(walk))
        return false;

    struct span all = walk->window->span;
    double end = apply_changes_until(walk, all.frames[walk->next_frame].present_begin);
    *segment = (struct segment){.span = all};
    segment->span.frames += walk->next_frame;
    segment->span.count = 0;
    for (; walk->next_frame < all.count && all.frames[walk->next_frame].present_begin < end;
         walk->next_frame++) {
        segment->span.count++;
        segment->lost += frame_get(&all.frames[walk->next_frame], LOST_BEFORE);
    }
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (walk->in_force[id])
            append(segment->settings, sizeof(segment->settings), "%s%s",
                   segment->settings[0] ? ", " : "", walk->in_force[id]);
    }
    if (!segment->settings[0])
        append(segment->settings, sizeof(segment->settings), "at the start");
    return true;
}
