#include "x11/xwayland.h"

#include "core/resolve.h"

/* More than the distance between two events that a compositor sends together. */
#define LEAST_HOLD_NS PS_MS
/* Without vblanks to check a release against, a few in a row rule out a thread that woke late. */
#define CONVINCING_HOLDS 3
/* An acquire that finds an image takes microseconds. */
#define LEAST_BLOCK_NS (200 * PS_US)
/* The kernel signals a vblank when the blanking begins, and dates it when that ends. */
#define LONGEST_BLANK_NS PS_MS
/* How long after a vblank the news of it can reach us through the compositor and the X server. */
#define LONGEST_RELAY_NS (2 * PS_MS)
/* From the taking of a frame: four refreshes at 30 Hz. */
#define LONGEST_PIPELINE_NS (133 * PS_MS)
/* Xwayland stops waiting for the compositor after a second. */
#define HIDDEN_NS (900 * PS_MS)

struct clue {
    bool is_released;
    int64_t taken_ns, released_ns;
};

static struct ps_clue_slot *slot_of(struct ps_xwayland_clues *clues, uint32_t serial)
{
    struct ps_clue_slot *slot = &clues->frames[serial % PS_TRACK_EVENTS];
    return serial && atomic_load(&slot->serial) == serial ? slot : NULL;
}

static struct clue read_clue(struct ps_xwayland_clues *clues, uint32_t serial)
{
    struct ps_clue_slot *slot = slot_of(clues, serial);
    if (!slot)
        return (struct clue){.is_released = true};
    bool is_released = atomic_load(&slot->is_released); /* which is written after its time */
    return (struct clue){is_released, atomic_load(&slot->taken_ns),
                         atomic_load(&slot->released_ns)};
}

void ps_clues_present(struct ps_xwayland_clues *clues, uint32_t serial)
{
    struct ps_clue_slot *slot = &clues->frames[serial % PS_TRACK_EVENTS];
    atomic_store_explicit(&slot->is_released, false, memory_order_relaxed);
    atomic_store_explicit(&slot->taken_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->released_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->serial, serial, memory_order_release);
}

void ps_clues_take(struct ps_xwayland_clues *clues, uint32_t serial, int64_t heard_ns)
{
    struct ps_clue_slot *slot = slot_of(clues, serial);
    if (slot)
        atomic_store(&slot->taken_ns, heard_ns);
}

static void note_release(struct ps_clue_slot *slot, int64_t time_ns)
{
    if (!slot)
        return;
    atomic_compare_exchange_strong(&slot->released_ns, &(int64_t){0}, time_ns);
    atomic_store(&slot->is_released, true);
}

void ps_clues_release(struct ps_xwayland_clues *clues, uint32_t serial, int64_t heard_ns)
{
    atomic_store(&clues->hears_releases, true);
    note_release(slot_of(clues, serial), heard_ns);
}

void ps_clues_acquire(struct ps_xwayland_clues *clues, uint32_t serial, struct ps_span call)
{
    if (!atomic_load(&clues->hears_releases))
        note_release(slot_of(clues, serial),
                     call.end_ns - call.begin_ns > LEAST_BLOCK_NS ? call.end_ns : 0);
}

void ps_clues_vblank(struct ps_xwayland_clues *clues, struct ps_vblank vblank)
{
    if (!vblank.time_ns)
        return;
    pthread_mutex_lock(&clues->lock);
    clues->vblanks[vblank.count % PS_KEPT_VBLANKS] = vblank;
    clues->newest_vblank = vblank.count;
    pthread_mutex_unlock(&clues->lock);
}

/* The vblanks around an instant. Either is 0 if it is not known, or has not come. */
struct around {
    int64_t before_ns, after_ns;
    bool awaits_after;
};

static struct around vblanks_around(const struct ps_xwayland_clues *clues, int64_t time_ns)
{
    int64_t after_ns = 0;
    for (uint64_t age = 0; age < PS_KEPT_VBLANKS; age++) {
        uint64_t count = clues->newest_vblank - age;
        struct ps_vblank vblank = clues->vblanks[count % PS_KEPT_VBLANKS];
        if (vblank.count != count || !vblank.time_ns)
            break;
        if (vblank.time_ns <= time_ns)
            return time_ns - vblank.time_ns < LONGEST_PIPELINE_NS
                       ? (struct around){vblank.time_ns, after_ns, !after_ns}
                       : (struct around){0};
        after_ns = vblank.time_ns;
    }
    return (struct around){0};
}

/* Those around the earliest instant at which the display can have been given the frame. */
static struct around vblanks_around_taking(const struct ps_xwayland_clues *clues, int64_t taken_ns,
                                           int64_t ready_ns)
{
    int64_t slack_ns = clues->is_taken_before_display ? 0 : LONGEST_RELAY_NS;
    return vblanks_around(clues, ps_max(taken_ns - slack_ns, ready_ns));
}

/* One frame's placing. */
struct question {
    struct ps_xwayland_clues *clues;
    struct clue own, previous;
    int64_t ready_ns, taken_ns, refresh_ns;
    bool was_held; /* the previous image, well past the taking of this one */
    bool may_wait;
};

/*
 * Stands in for the vblanks. Where releases have come whole refreshes apart, one that does not was
 * held up on its way to us. If a few more follow, the refresh has become variable. Returns when the
 * release was due, or 0 if it is too far from the beat to tell.
 */
static int64_t follow_beat(struct ps_placing *placing, int64_t released_ns, int64_t refresh_ns)
{
    int64_t gap_ns = released_ns - placing->beat_ns;
    if (ps_is_on_grid(gap_ns, refresh_ns, LONGEST_BLANK_NS)) {
        placing->beat_count += placing->beat_count < 2 * CONVINCING_HOLDS;
    } else if (placing->beat_count > CONVINCING_HOLDS && refresh_ns && gap_ns > 0) {
        placing->beat_count--;
        return gap_ns % refresh_ns < refresh_ns / 3 ? released_ns - gap_ns % refresh_ns : 0;
    } else {
        placing->beat_count = 0;
    }
    return placing->beat_ns = released_ns;
}

/* The earliest vblank that the frame can have made. Returns false while that is still to come. */
static bool bound_in_order(const struct question *question, bool was_direct,
                           struct ps_placing *placing)
{
    /*
     * A busy Xwayland hears of the taking only after the display: by any time while it sets up a
     * swapchain's images, and by less when it is at work on a frame that did not have to queue.
     */
    int64_t taken_ns = placing->holder ? question->taken_ns : question->ready_ns;
    int64_t previous_ns = question->previous.taken_ns;
    bool may_be_late =
        !question->was_held && (was_direct || (previous_ns && previous_ns < question->ready_ns));
    struct around vblanks = vblanks_around_taking(
        question->clues, taken_ns - (may_be_late ? question->refresh_ns : 0), question->ready_ns);
    placing->outcome.stage_ns[PS_STAGE_PIXEL_OUT] = vblanks.after_ns ? vblanks.after_ns : taken_ns;
    return !(vblanks.awaits_after && question->may_wait);
}

static bool place_in_order(const struct question *question, struct ps_placing *placing)
{
    struct ps_xwayland_clues *clues = question->clues;
    struct ps_outcome *outcome = &placing->outcome;
    int64_t released_ns = question->previous.released_ns, own_ns = question->own.released_ns;
    int64_t out_ns = vblanks_around(clues, released_ns + LONGEST_BLANK_NS).before_ns;
    bool was_direct = released_ns && placing->held_count >= CONVINCING_HOLDS;
    bool was_held = question->was_held && (!out_ns || out_ns > question->taken_ns);

    /* A last-moment frame, or late news of it, shows no hold. Its own tells if scanout went on. */
    if (was_direct && !was_held && out_ns > question->ready_ns) {
        if (!question->own.is_released && question->may_wait)
            return false;
        int64_t next_ns = read_clue(clues, placing->serial + 1).taken_ns;
        was_held = (question->taken_ns < out_ns && out_ns <= released_ns) ||
                   (next_ns && own_ns > next_ns + LEAST_HOLD_NS);
    }
    if (released_ns)
        placing->held_count = was_held || question->was_held ? placing->held_count + 1 : 0;

    int64_t relay_ns = ps_max(was_direct ? question->refresh_ns / 3 : 0, LONGEST_RELAY_NS);
    bool is_dated = out_ns ? released_ns - out_ns < relay_ns
                           : placing->held_count >= CONVINCING_HOLDS && !clues->may_be_nested;
    if (!out_ns && was_held) {
        out_ns = follow_beat(placing, released_ns, question->refresh_ns);
        is_dated &= out_ns > question->taken_ns;
    }
    /* Then it was a later frame that took the previous image's place. */
    bool is_passed_over = own_ns && own_ns + LEAST_HOLD_NS < released_ns;
    if (was_held && is_dated && !is_passed_over) {
        outcome->stage_ns[PS_STAGE_PIXEL_OUT] = out_ns;
        outcome->estimate = PS_ESTIMATE_RELEASE;
        int64_t lead_ns = question->refresh_ns ? out_ns - question->taken_ns : 0;
        placing->is_deep = lead_ns > question->refresh_ns + LONGEST_BLANK_NS;
        placing->is_nearly_deep = lead_ns > question->refresh_ns * 9 / 10;
        return true;
    }
    placing->is_deep = placing->is_nearly_deep = false;
    if (clues->drops_taken_frames || is_passed_over) {
        outcome->status = PS_UNKNOWN;
        outcome->reason = "this compositor can drop a frame that it has taken, and does not tell "
                          "Xwayland";
    }
    return bound_in_order(question, was_direct, placing);
}

/*
 * Without vsync, Xwayland hands a frame over at once, so every compositor holds the previous image
 * for longer. The order of the releases still tells which frames were passed over.
 */
static bool place_among_rivals(const struct question *question, enum ps_present_mode mode,
                               struct ps_placing *placing)
{
    struct ps_outcome *outcome = &placing->outcome;
    int64_t *out_ns = &outcome->stage_ns[PS_STAGE_PIXEL_OUT];
    int64_t freed_ns = question->previous.released_ns, own_ns = question->own.released_ns;
    /* A frame that tears can be on the screen before Xwayland says anything. */
    *out_ns = mode == PS_MODE_MAILBOX ? question->taken_ns : question->ready_ns;
    if (!question->clues->hears_releases || !question->was_held || !ps_mode_replaces(mode))
        return true;
    if (!own_ns && question->may_wait)
        return false;

    if (own_ns && own_ns + LEAST_HOLD_NS < freed_ns) {
        *outcome = (struct ps_outcome){.stage_ns[PS_STAGE_QUEUE_END] =
                                           outcome->stage_ns[PS_STAGE_QUEUE_END],
                                       .error_ns = outcome->error_ns,
                                       .status = PS_DISCARDED};
    } else if (own_ns && question->refresh_ns &&
               own_ns - freed_ns > question->refresh_ns - LEAST_HOLD_NS) {
        outcome->status = PS_DISPLAYED;
        outcome->reason = NULL;
        *out_ns = ps_max(*out_ns, vblanks_around(question->clues, freed_ns).before_ns);
    }
    return true;
}

static bool place(struct ps_xwayland_clues *clues, const struct ps_frame *frame,
                  struct ps_placing *placing, int64_t refresh_ns, int64_t now_ns)
{
    struct ps_outcome *outcome = &placing->outcome;
    struct question question = {
        .clues = clues,
        .own = read_clue(clues, placing->serial),
        .previous = read_clue(clues, placing->holder),
        .ready_ns = ps_max(frame->present.begin_ns, outcome->stage_ns[PS_STAGE_QUEUE_END]),
        .taken_ns = outcome->stage_ns[PS_STAGE_DEQUEUED],
        .refresh_ns = refresh_ns,
    };
    if (!question.taken_ns)
        return true;
    bool is_hidden = question.taken_ns - ps_max(question.ready_ns, placing->taken_ns) > HIDDEN_NS;
    placing->taken_ns = question.taken_ns;
    if (is_hidden) {
        outcome->status = PS_UNKNOWN;
        outcome->reason = "the compositor did not take it; the window may be hidden";
        outcome->estimate = PS_NO_ESTIMATE;
        return true;
    }

    question.may_wait = now_ns < question.taken_ns + LONGEST_PIPELINE_NS;
    question.was_held = question.previous.released_ns >
                        ps_max(question.taken_ns, question.own.taken_ns) + LEAST_HOLD_NS;
    if (!question.previous.is_released && question.may_wait)
        return false;
    bool has_waited = !ps_mode_replaces(frame->mode) && outcome->estimate != PS_ESTIMATE_ARRIVAL;
    outcome->estimate = PS_ESTIMATE_XWAYLAND;
    return has_waited ? place_in_order(&question, placing)
                      : place_among_rivals(&question, frame->mode, placing);
}

bool ps_clues_place(struct ps_xwayland_clues *clues, struct ps_resolved_frame *resolved,
                    int64_t refresh_ns, int64_t now_ns)
{
    uint32_t serial = (uint32_t)resolved->frame.number + 1;
    pthread_mutex_lock(&clues->lock);
    struct ps_placing placing = clues->placed;
    bool is_placed = placing.serial == serial;
    if (!is_placed) {
        if (placing.serial != serial - 1 || placing.outcome.status != PS_DISCARDED)
            placing.holder = serial - 1;
        placing.serial = serial;
        placing.outcome = resolved->outcome;
        is_placed = place(clues, &resolved->frame, &placing, refresh_ns, now_ns);
    }
    if (is_placed) {
        clues->placed = placing;
        resolved->outcome = placing.outcome;
    }
    pthread_mutex_unlock(&clues->lock);
    return is_placed;
}

bool ps_clues_is_pending(struct ps_xwayland_clues *clues, uint32_t serial,
                         enum ps_present_mode mode, int64_t now_ns)
{
    pthread_mutex_lock(&clues->lock);
    serial -= clues->placed.is_deep;
    struct clue own = read_clue(clues, serial);
    /* The driver can hear that it was taken before our thread does. */
    int64_t taken_ns = own.taken_ns ? own.taken_ns : now_ns;
    bool awaits_release = clues->hears_releases && !read_clue(clues, serial - 1).is_released;
    bool awaits_vblank =
        mode != PS_MODE_IMMEDIATE && vblanks_around_taking(clues, taken_ns, 0).awaits_after;
    pthread_mutex_unlock(&clues->lock);
    return !own.is_released && now_ns - taken_ns < LONGEST_PIPELINE_NS &&
           (awaits_release || awaits_vblank);
}

const char *ps_clues_why_queued(struct ps_xwayland_clues *clues, bool has_cost_refresh)
{
    static const char blind[] = "Xwayland does not tell when these frames reach the screen, so it "
                                "cannot be relied on to shorten the compositor's own queue";
    if (!clues)
        return blind;
    pthread_mutex_lock(&clues->lock);
    bool sees_display = clues->hears_releases && clues->placed.held_count >= CONVINCING_HOLDS;
    bool is_deep = clues->placed.is_deep || (clues->placed.is_nearly_deep &&
                                             clues->is_taken_before_display && has_cost_refresh);
    pthread_mutex_unlock(&clues->lock);
    if (is_deep)
        return "the compositor takes each frame a refresh or more ahead, which no limit can "
               "shorten";
    return sees_display ? NULL : blind;
}
