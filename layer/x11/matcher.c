#include "x11/matcher.h"

#include "base/hot.h"
#include "base/time.h"

/* Once a successor's present has completed this long after, a ghost's were never sent. */
#define GHOST_LIFE_NS (100 * PS_MS)

PS_HOT const char *ps_x11_expect(struct ps_x11_series *series, uint64_t ticket,
                                 enum ps_present_mode mode, int64_t begin_ns)
{
    uint32_t serial = atomic_load_explicit(&series->newest, memory_order_relaxed) + 1;
    if (PS_RARELY(serial - series->known_settled > PS_X11_MOST_AWAITED))
        series->known_settled = atomic_load(&series->settled);
    bool has_room = serial - series->known_settled <= PS_X11_MOST_AWAITED;
    if (has_room)
        series->presents[serial % PS_X11_MOST_AWAITED] =
            (struct ps_x11_present){ticket, begin_ns, serial, (uint8_t)mode};
    atomic_store_explicit(&series->newest, serial, memory_order_release);

    const char *fault = atomic_load_explicit(&series->fault, memory_order_relaxed);
    return fault || has_room ? fault : "the X server had not reported the presents before it";
}

static bool awaits(const struct ps_x11_series *series, uint32_t serial)
{
    uint32_t settled = atomic_load(&series->settled);
    return serial - settled - 1 < atomic_load(&series->newest) - settled &&
           series->heard[serial % PS_X11_MOST_AWAITED] != serial;
}

/* NULL if there was no room for it. */
static const struct ps_x11_present *present_of(const struct ps_x11_series *series, uint32_t serial)
{
    const struct ps_x11_present *present = &series->presents[serial % PS_X11_MOST_AWAITED];
    return present->serial == serial ? present : NULL;
}

static void conclude(struct ps_x11_series *series, uint32_t serial, struct ps_outcome outcome)
{
    const struct ps_x11_present *present = present_of(series, serial);
    if (present)
        series->conclude(series, serial, present->ticket, &outcome);
}

/* A skip can overtake a flip, but an event that is far behind the others is not coming. */
static void settle(struct ps_x11_series *series, uint32_t serial)
{
    uint32_t settled = atomic_load(&series->settled);
    series->heard[serial % PS_X11_MOST_AWAITED] = serial;
    if (serial - settled > PS_X11_MOST_AWAITED / 2)
        settled = serial - PS_X11_MOST_AWAITED / 2;
    while (settled != atomic_load(&series->newest) &&
           series->heard[(settled + 1) % PS_X11_MOST_AWAITED] == settled + 1)
        settled++;
    atomic_store(&series->settled, settled);
}

void ps_x11_abandon(struct ps_x11_series *series, const char *reason)
{
    const char *earlier = NULL;
    if (!atomic_compare_exchange_strong(&series->fault, &earlier, reason))
        return;
    uint32_t settled = atomic_load(&series->settled);
    uint32_t count = (uint32_t)ps_min(atomic_load(&series->newest) - settled, PS_X11_MOST_AWAITED);
    for (uint32_t i = 1; i <= count; i++) {
        if (awaits(series, settled + i))
            conclude(series, settled + i, (struct ps_outcome){.reason = reason});
    }
}

static struct ps_x11_ghost *ghost_of(struct ps_x11_matcher *matcher, uint32_t serial)
{
    for (size_t i = 0; i < PS_COUNT(matcher->ghosts); i++) {
        if (serial - matcher->ghosts[i].first < matcher->ghosts[i].count)
            return &matcher->ghosts[i];
    }
    return NULL;
}

void ps_x11_add_ghost(struct ps_x11_matcher *matcher, struct ps_x11_ghost ghost)
{
    struct ps_x11_ghost *place = matcher->ghosts;
    for (size_t i = 1; i < PS_COUNT(matcher->ghosts) && place->count; i++) {
        if (!matcher->ghosts[i].count || matcher->ghosts[i].since_ns < place->since_ns)
            place = &matcher->ghosts[i];
    }
    if (ghost.count)
        *place = ghost;
}

static void expire_ghosts(struct ps_x11_matcher *matcher, int64_t now_ns)
{
    for (size_t i = 0; i < PS_COUNT(matcher->ghosts); i++) {
        if (now_ns - matcher->ghosts[i].since_ns > GHOST_LIFE_NS)
            matcher->ghosts[i].count = 0;
    }
}

/* A serial far from ours is another's, such as that of an OpenGL splash screen on the window. */
static bool contradicts(const struct ps_x11_series *series, uint32_t stray)
{
    uint32_t first = atomic_load(&series->settled) - PS_X11_USUAL_AWAITED;
    return series->is_on_trial ||
           stray - first <= atomic_load(&series->newest) + PS_X11_USUAL_AWAITED - first;
}

static void take(struct ps_x11_series *series, const struct ps_x11_completion *completion,
                 const struct ps_x11_survey *survey, bool is_shared)
{
    uint32_t serial = completion->serial, settled = atomic_load(&series->settled);
    const struct ps_x11_present *present = present_of(series, serial);
    if (series->is_on_trial &&
        (serial != settled + 1 || atomic_load(&series->newest) - settled > PS_X11_MOST_AWAITED / 2))
        ps_x11_abandon(series, PS_X11_MISNUMBERED);

    const char *fault = atomic_load(&series->fault);
    if (fault || is_shared)
        conclude(series, serial,
                 (struct ps_outcome){
                     .reason = fault ? fault
                                     : "the X server's event could have been that of a present to "
                                       "the window's other swapchain"});
    else if (present)
        conclude(series, serial,
                 ps_x11_judge(completion, survey, present->mode, present->begin_ns));
    settle(series, serial);
    if (atomic_load(&series->refresh_ns) != survey->refresh_ns)
        atomic_store(&series->refresh_ns, survey->refresh_ns);
}

void ps_x11_match(struct ps_x11_matcher *matcher, const struct ps_x11_completion *completion,
                  const struct ps_x11_survey *survey)
{
    uint32_t serial = completion->serial;
    struct ps_x11_ghost *ghost = ghost_of(matcher, serial);
    struct ps_x11_series *claimants[PS_COUNT(matcher->ghosts)];
    size_t count = 0;
    for (struct ps_x11_series *series = matcher->series; series; series = series->next) {
        if (awaits(series, serial) && count < PS_COUNT(claimants))
            claimants[count++] = series;
    }

    for (size_t i = 0; i < count; i++) {
        take(claimants[i], completion, survey, ghost || count > 1);
        /* The other events of this serial are still to come. */
        if (i > 0)
            ps_x11_add_ghost(matcher, (struct ps_x11_ghost){serial, 1, completion->heard_ns});
    }
    if (count == 1 && !ghost)
        expire_ghosts(matcher, completion->heard_ns);
    if (count == 0 && ghost && ghost->first == serial)
        *ghost = (struct ps_x11_ghost){serial + 1, ghost->count - 1, ghost->since_ns};
    for (struct ps_x11_series *series = matcher->series; series && !count && !ghost;
         series = series->next) {
        if (contradicts(series, serial))
            ps_x11_abandon(series, PS_X11_MISNUMBERED);
    }
}

void ps_x11_add_series(struct ps_x11_matcher *matcher, struct ps_x11_series *series)
{
    series->next = matcher->series;
    matcher->series = series;
}

struct ps_x11_ghost ps_x11_remove_series(struct ps_x11_matcher *matcher,
                                         struct ps_x11_series *series, int64_t now_ns)
{
    struct ps_x11_series **link = &matcher->series;
    while (*link != series)
        link = &(*link)->next;
    *link = series->next;

    uint32_t settled = atomic_load(&series->settled);
    struct ps_x11_ghost ghost = {settled + 1, atomic_load(&series->newest) - settled, now_ns};
    ps_x11_add_ghost(matcher, ghost);
    return ghost;
}
