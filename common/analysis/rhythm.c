/*
 * Any two hitches suggest a period. It is a rhythm if it goes on, with few beats missing, for at
 * least half of the hitches, or half of those with one cause. Few pairs are tried, among the first
 * hitches, so that chance seldom finds one.
 */
#include "analysis/rhythm.h"

#define FEWEST_BEATS 5
#define FIRST_TRIED 4
#define SECOND_TRIED 3
#define DRIFT 0.02        /* of the period, from one beat to the next */
#define WIDEST_ERROR 0.08 /* likewise, where a frame is long against it */
#define ANY_CAUSE PS_CAUSE_COUNT

/* Hitches that crowd together are one trouble, not a timer. */
static bool is_crowded(const struct hitches *hitches, size_t index)
{
    const struct hitch *hitch = &hitches->items[index];

    return (index > 0 && hitch->begin - end_of(hitch - 1) < hitch->duration) ||
           (index + 1 < hitches->count && hitch[1].begin - end_of(hitch) < hitch->duration);
}

static size_t next_with(const struct hitches *hitches, enum ps_cause cause, size_t index)
{
    while (index < hitches->count &&
           ((cause != ANY_CAUSE && hitches->items[index].cause != cause) ||
            is_crowded(hitches, index)))
        index++;
    return index;
}

struct trial {
    enum ps_cause cause;
    size_t first, second;
};

static struct rhythm follow(struct hitches *hitches, struct trial trial, bool marks)
{
    struct hitch *first = &hitches->items[trial.first];
    struct rhythm rhythm = {1, hitches->items[trial.second].begin - first->begin, first->cause};
    double last = first->begin, beats = 0;

    first->recurs = marks;
    for (size_t i = trial.second; i < hitches->count && rhythm.period > 0;
         i = next_with(hitches, trial.cause, i + 1)) {
        struct hitch *hitch = &hitches->items[i];
        double steps = round((hitch->begin - last) / rhythm.period);
        double slack =
            fmin(fmax(DRIFT * rhythm.period, 1.5 * hitch->expected), WIDEST_ERROR * rhythm.period);

        if (steps > (rhythm.count < FEWEST_BEATS ? 2 : 5))
            break;
        if (steps < 1 || fabs(hitch->begin - last - steps * rhythm.period) > slack)
            continue;
        beats += steps;
        last = hitch->begin;
        rhythm = (struct rhythm){rhythm.count + 1, (last - first->begin) / beats,
                                 hitch->cause == rhythm.cause ? rhythm.cause : ANY_CAUSE};
        hitch->recurs = marks;
    }
    return (double)rhythm.count > 0.75 * beats ? rhythm : (struct rhythm){0};
}

static void try_cause(struct hitches *hitches, enum ps_cause cause, struct trial *best,
                      size_t *most)
{
    size_t members[FIRST_TRIED + SECOND_TRIED], count = 0;

    for (size_t i = next_with(hitches, cause, 0); i < hitches->count;
         i = next_with(hitches, cause, i + 1)) {
        if (count < FIRST_TRIED + SECOND_TRIED)
            members[count] = i;
        count++;
    }
    for (size_t a = 0; a < FIRST_TRIED; a++) {
        for (size_t b = a + 1; b <= a + SECOND_TRIED && b < count; b++) {
            struct trial trial = {cause, members[a], members[b]};
            size_t beats = follow(hitches, trial, false).count;

            if (beats >= FEWEST_BEATS && 2 * beats >= count && beats > *most) {
                *best = trial;
                *most = beats;
            }
        }
    }
}

struct rhythm find_rhythm(struct hitches *hitches)
{
    struct trial best = {0};
    size_t most = 0;

    for (int cause = 0; cause <= ANY_CAUSE; cause++)
        try_cause(hitches, cause, &best, &most);
    return most ? follow(hitches, best, true) : (struct rhythm){0};
}
