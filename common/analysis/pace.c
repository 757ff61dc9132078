#include "analysis/pace.h"

#include "analysis/statistics.h"

#include <presentscope/causes.h>
#include <string.h>

#define SIMILAR 1.2    /* ordinary intervals within this factor are as long, */
#define MOST_SIMILAR 6 /* and more of them than this make it ordinary too */
#define SMOOTH (NEVER_EXCUSED / PS_HITCH_FACTOR_OFF_GRID)
#define LONGEST_CALM 7 /* ordinary frames between the slow ones of a spell or a cadence */
#define MILD 2.2 /* one refresh more, as when the rate lies between two that the display has */
#define SLOWEST_BEAT (70 * NS_PER_MS)
#define SAME_BEAT 1.4
#define BLOCK 16

static double interval_at(const struct pace_walk *walk, size_t index)
{
    return (walk->displayed ? display_interval : frame_time)(walk->span, index);
}

/* An interval stands out from a usual one that is no longer than this. */
static double bar_of(const struct pace_walk *walk, size_t index, double interval)
{
    bool is_on_grid =
        walk->displayed && ps_is_whole_refreshes(in_refreshes(&walk->span.frames[index], interval));
    double bar = interval / (is_on_grid ? PS_HITCH_FACTOR_ON_GRID : PS_HITCH_FACTOR_OFF_GRID);

    return fmin(bar, interval - PS_LEAST_HITCH_EXCESS);
}

static int count_up_to(const struct pace *pace, double most)
{
    int count = 0;

    for (int i = 0; i < PACE_FRAMES; i++)
        count += pace->ordinary[i] <= most;
    return count;
}

static double median_of(const double *values, size_t count)
{
    double copy[PACE_FRAMES];

    memcpy(copy, values, count * sizeof(*copy));
    return percentile(copy, count, 0.5);
}

double usual_interval(const struct pace *pace)
{
    return pace->is_known ? fmax(median_of(pace->ordinary, PACE_FRAMES), pace->beat) : NAN;
}

static bool is_never_excused(const struct pace *pace, double interval)
{
    return pace->was_smooth && interval > NEVER_EXCUSED;
}

static bool stands_out(const struct pace_walk *walk, size_t index, double interval)
{
    return PACE_FRAMES - count_up_to(&walk->pace, interval / SIMILAR) <= MOST_SIMILAR &&
           count_up_to(&walk->pace, bar_of(walk, index, interval)) > PACE_FRAMES / 2;
}

static bool is_slow(const struct pace_walk *walk, size_t index, double interval)
{
    return is_never_excused(&walk->pace, interval) ||
           (stands_out(walk, index, interval) && bar_of(walk, index, interval) >= walk->pace.beat);
}

static void remember(struct pace *pace, double interval)
{
    pace->ordinary[pace->count++ % PACE_FRAMES] = interval;
    if (!pace->was_smooth)
        pace->was_smooth = count_up_to(pace, SMOOTH) > PACE_FRAMES / 2;
}

/*
 * A run may open with slow frames. So the pace is taken from the fastest block of its first
 * seconds, and is followed from there back to its start.
 */
static void learn_first_pace(struct pace_walk *walk, size_t first)
{
    double block[BLOCK], fastest = INFINITY, time = 0;
    size_t count = 0, brief = 0, end = walk->span.count, left = 2 * BLOCK;

    for (size_t i = first; i < walk->span.count && left; i++) {
        double interval = interval_at(walk, i);

        if (isnan(interval))
            continue;
        block[count++ % BLOCK] = interval;
        brief += interval <= NEVER_EXCUSED;
        time += interval <= NEVER_EXCUSED ? interval : 0;
        left -= is_lasting(time, brief);
        double median = count >= BLOCK && interval < fastest ? median_of(block, BLOCK) : INFINITY;
        if (median < fastest) {
            fastest = median;
            end = i + 1;
        }
    }
    for (int i = 0; i < PACE_FRAMES; i++)
        walk->pace.ordinary[i] = count < BLOCK ? median_of(block, count) : fastest;
    walk->is_early = left > 0;
    walk->pace.is_known = true;
    walk->pace.was_smooth = walk->pace.ordinary[0] <= SMOOTH;
    for (size_t i = end; i-- > first;) {
        double interval = interval_at(walk, i);

        if (!isnan(interval) && !is_slow(walk, i, interval))
            remember(&walk->pace, interval);
    }
}

static void extend(struct spell *spell, double interval, double bar)
{
    spell->intervals[spell->count++ % PACE_FRAMES] = interval;
    spell->time += interval;
    if (bar < spell->usual) {
        spell->calm++;
        return;
    }
    spell->slow++;
    spell->mild += interval <= MILD * spell->usual;
    spell->regular += interval <= SLOWEST_BEAT && spell->calm + 1 >= spell->last_calm &&
                      spell->calm <= spell->last_calm + 1 &&
                      fmax(interval / spell->last_slow, spell->last_slow / interval) <= SAME_BEAT;
    spell->last_slow = interval;
    spell->last_calm = spell->calm;
    spell->calm = 0;
}

static bool is_over(const struct spell *spell)
{
    return spell->calm > LONGEST_CALM || is_lasting(spell->time, spell->count);
}

/* A new rate, in which nearly every frame is slow; or one of the two kinds of cadence. */
static bool is_steady(const struct spell *spell)
{
    return spell->slow >= 0.75 * spell->count || spell->mild >= 0.8 * spell->slow ||
           spell->regular >= 0.8 * spell->slow;
}

static void adopt(struct pace *pace, const struct spell *spell)
{
    double beats[PACE_FRAMES];
    size_t count = 0;

    for (uint32_t i = 0; i < PACE_FRAMES; i++) {
        beats[count] = spell->intervals[(spell->count + i) % PACE_FRAMES];
        remember(pace, beats[count]);
        count += beats[count] >= PS_HITCH_FACTOR_ON_GRID * spell->usual;
    }
    pace->beat = ps_or_zero(median_of(beats, count));
    pace->since_beat = 0;
    pace->spell = (struct spell){0};
}

/* Plays the spell to its end. A run too short for any spell to last may be little else. */
static void foresee(struct pace_walk *walk, size_t index)
{
    struct spell spell = walk->pace.spell;

    for (; index < walk->span.count && !is_over(&spell); index++) {
        double interval = interval_at(walk, index);

        if (!isnan(interval) && !is_never_excused(&walk->pace, interval))
            extend(&spell, interval, bar_of(walk, index, interval));
    }
    bool fills_run = !is_over(&spell) && spell.count >= PACE_FRAMES &&
                     spell.time >= 4 * walk->pace.ordinary_time;
    if ((is_lasting(spell.time, spell.count) || fills_run) && is_steady(&spell))
        adopt(&walk->pace, &spell);
    else if (is_over(&spell))
        walk->pace.spell.is_foreseen = true;
    else
        walk->has_seen_end = true;
}

static void follow_beat(struct pace_walk *walk, size_t index, double interval)
{
    struct pace *pace = &walk->pace;

    if (SAME_BEAT * interval < pace->beat) {
        if (++pace->since_beat > LONGEST_CALM)
            pace->beat = 0;
        return;
    }
    if (stands_out(walk, index, interval)) {
        walk->cadence.count++;
        walk->cadence.frames += pace->since_beat + 1;
        walk->cadence.total_time += interval;
    }
    pace->beat += (interval - pace->beat) / 8;
    pace->since_beat = 0;
}

static bool judge(struct pace_walk *walk, size_t index, double interval)
{
    struct pace *pace = &walk->pace;
    bool slow = is_slow(walk, index, interval);

    if (is_never_excused(pace, interval))
        return true;
    if (slow && !pace->spell.count)
        pace->spell.usual = usual_interval(pace);
    if (slow && !pace->spell.is_foreseen && !walk->has_seen_end) {
        foresee(walk, index);
        slow = is_slow(walk, index, interval);
    }
    if (pace->spell.usual > 0) {
        extend(&pace->spell, interval, bar_of(walk, index, interval));
        if (is_over(&pace->spell))
            pace->spell = (struct spell){0};
    }
    if (slow)
        return true;
    if (pace->beat > 0)
        follow_beat(walk, index, interval);
    pace->ordinary_time += interval;
    remember(pace, interval);
    return false;
}

bool next_slow_frame(struct pace_walk *walk, size_t end, struct slow_frame *slow)
{
    while (walk->next < end) {
        size_t index = walk->next++;
        double interval = interval_at(walk, index);

        if (isnan(interval))
            continue;
        if (!walk->pace.is_known)
            learn_first_pace(walk, index);
        if (judge(walk, index, interval)) {
            *slow = (struct slow_frame){index, interval, usual_interval(&walk->pace)};
            return true;
        }
    }
    return false;
}
