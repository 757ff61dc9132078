/*
 * A close-up is a little longer than its frame, since the sampler's ticks do not fall on presents.
 * So a thread's time within the frame is known only between two bounds. A cause needs the bound
 * that speaks against it; what lies between them is unknown.
 */
#include "holdups.h"

#include "origins.h"

#define SATURATED 0.8

const struct ps_finding ps_unclear = {
    .cause = PS_CAUSE_UNKNOWN, .proof = PS_PROOF_UNCLEAR, .measured = NAN};

/* At least this much more than usual. Outside the frame it did no more than its usual work. */
static double extra_work(const struct ps_sample *close_up, const struct ps_thread *thread)
{
    const double *values = close_up->values;
    double usual = ps_time_of(thread, PS_THREAD_USUAL), edges = values[PS_SPAN] - values[PS_FRAME];

    return ps_time_of(thread, PS_THREAD_RUNNING) - usual -
           fmin(edges, usual * (1 + edges / values[PS_USUAL_FRAME]));
}

/* At most this much more than usual. */
static double extra_activity(const struct ps_thread *thread)
{
    return ps_time_of(thread, PS_THREAD_RUNNING) + ps_time_of(thread, PS_THREAD_RUNNABLE) +
           ps_time_of(thread, PS_THREAD_STORAGE) - ps_time_of(thread, PS_THREAD_USUAL);
}

struct ps_finding ps_examine(const struct ps_suspicion *suspicion, const struct ps_thread *thread)
{
    double excess = suspicion->excess, work = fmax(extra_work(suspicion->close_up, thread), 0);
    double runnable = ps_time_of(thread, PS_THREAD_RUNNABLE);
    double storage = ps_time_of(thread, PS_THREAD_STORAGE);

    double transfer = fmin(fmin(ps_time_of(thread, PS_THREAD_KERNEL), work),
                           ps_time_of(thread, PS_THREAD_BYTES) * PS_MOST_NS_PER_BYTE);
    double frame = suspicion->close_up->values[PS_FRAME];

    if (work + runnable + storage < PS_EXPLAINS * excess)
        return ps_unclear;
    /* Fast storage is hardly waited for: the time goes into the kernel's work on each request. */
    if (work + storage >= PS_LEADS * excess && 2 * (storage + transfer) > work - transfer) {
        struct ps_finding found =
            ps_blame(PS_CAUSE_IO, PS_PROOF_STORAGE, thread, storage + transfer);

        found.sleeper = thread->waited_on == PS_WAIT_FILE ? thread : NULL;
        return found;
    }
    if (work + storage >= PS_LEADS * excess)
        return ps_blame(PS_CAUSE_CPU, PS_PROOF_RUNNING, thread,
                        fmin(ps_time_of(thread, PS_THREAD_RUNNING), frame));
    if (runnable >= excess / 2)
        return ps_blame(PS_CAUSE_PREEMPTED, PS_PROOF_RUNNABLE, thread, fmin(runnable, frame));
    return ps_unclear;
}

bool ps_held_frame_by_compiling(const struct ps_suspicion *suspicion,
                                const struct ps_thread *thread)
{
    const double *values = suspicion->close_up->values;
    double lead = values[PS_PRESENTED] - thread->values[PS_THREAD_COMPILE_END];

    return thread->values[PS_THREAD_COMPILE] >= suspicion->excess / 2 && lead >= 0 &&
           lead <= fmax(2 * values[PS_USUAL_FRAME], suspicion->excess / 4);
}

/* One that is always busy may be the game's thread at its limit, or may only be spinning. */
static bool is_on_frames_path(const struct ps_sample *close_up, const struct ps_thread *thread)
{
    double usual = thread->values[PS_THREAD_USUAL];

    return !isnan(usual) &&
           (thread->is_main || usual < SATURATED * close_up->values[PS_USUAL_FRAME]);
}

/* Work and storage come before a wait for a CPU, which they may have caused. */
static bool outweighs(struct ps_finding finding, struct ps_finding other)
{
    bool is_starved = finding.cause == PS_CAUSE_PREEMPTED;

    if (!ps_is_known(finding) || !ps_is_known(other))
        return ps_is_known(finding);
    if (is_starved != (other.cause == PS_CAUSE_PREEMPTED))
        return !is_starved;
    return finding.measured > other.measured;
}

/* What the threads that do not present were doing. */
struct others {
    struct ps_finding on_path, compiler, bystander, renderer;
};

static struct others examine_others(const struct ps_suspicion *suspicion)
{
    const struct ps_sample *close_up = suspicion->close_up;
    struct others others = {ps_unclear, ps_unclear, ps_unclear, ps_unclear};

    for (size_t i = 0; i < close_up->thread_count; i++) {
        const struct ps_thread *thread = &close_up->threads[i];
        struct ps_finding finding = ps_examine(suspicion, thread), *kind = &others.bystander;

        if (thread->presents || ps_is_ours(thread))
            continue;
        if (ps_held_frame_by_compiling(suspicion, thread)) {
            finding = ps_blame(PS_CAUSE_COMPILE, PS_PROOF_COMPILE, thread,
                               ps_time_of(thread, PS_THREAD_COMPILE));
            kind = &others.compiler;
        } else if (ps_is_software_renderer(thread->name)) {
            kind = &others.renderer;
        } else if (is_on_frames_path(close_up, thread) &&
                   ps_time_of(thread, PS_THREAD_COMPILE) < suspicion->excess / 2) {
            kind = &others.on_path;
        }
        if (outweighs(finding, *kind))
            *kind = finding;
    }
    return others;
}

/* The main thread if it works on every frame, or else the busiest that does. */
static const struct ps_thread *find_game_thread(const struct ps_sample *close_up)
{
    const struct ps_thread *busiest = NULL;

    for (size_t i = 0; i < close_up->thread_count; i++) {
        const struct ps_thread *thread = &close_up->threads[i];
        double usual = thread->values[PS_THREAD_USUAL];

        if (thread->presents || isnan(usual) || ps_is_ours(thread) ||
            ps_is_software_renderer(thread->name))
            continue;
        if (thread->is_main)
            return thread;
        if (!busiest || usual > busiest->values[PS_THREAD_USUAL])
            busiest = thread;
    }
    return busiest;
}

/* Under a translation layer the presenting thread's sleep says nothing, so the game's is sought. */
static const struct ps_thread *find_sleeper(const struct ps_suspicion *suspicion)
{
    const struct ps_thread *sleeper = ps_presenter(suspicion->close_up);

    if (!sleeper || suspicion->is_translated)
        sleeper = find_game_thread(suspicion->close_up);
    return sleeper && ps_time_of(sleeper, PS_THREAD_ASLEEP) >= suspicion->excess / 2 &&
                   extra_activity(sleeper) <= (1 - PS_EXPLAINS) * suspicion->excess
               ? sleeper
               : NULL;
}

struct ps_finding ps_examine_renderer(const struct ps_suspicion *suspicion)
{
    return examine_others(suspicion).renderer;
}

struct ps_finding ps_find_drivers_thread(const struct ps_suspicion *suspicion)
{
    struct ps_finding found =
        ps_find_waker(suspicion, ps_follow_wait(suspicion, ps_presenter(suspicion->close_up)));

    if (found.proof != PS_PROOF_RUNNING || found.thread->is_main ||
        ps_examine_renderer(suspicion).cause == PS_CAUSE_CPU)
        return ps_unclear;
    found.cause = PS_CAUSE_GPU;
    found.sleeper = NULL;
    return found;
}

/* The frame's threads slept, and nothing tells for whom. */
static struct ps_finding without_origin(const struct ps_suspicion *suspicion,
                                        struct ps_finding bystander, struct ps_finding last_wait)
{
    const struct ps_thread *sleeper = find_sleeper(suspicion), *busy = bystander.thread;
    bool may_be_the_game = busy && !isnan(busy->values[PS_THREAD_USUAL]) &&
                           (suspicion->is_translated || !ps_presenter(suspicion->close_up));

    if (!sleeper || may_be_the_game)
        return ps_unclear;
    if (!last_wait.sleeper) {
        last_wait =
            ps_blame(PS_CAUSE_BLOCKED, PS_PROOF_ASLEEP, NULL, sleeper->values[PS_THREAD_ASLEEP]);
        last_wait.sleeper = sleeper;
    }
    last_wait.thread = NULL;
    last_wait.meanwhile = bystander.cause == PS_CAUSE_PREEMPTED ? NULL : busy;
    return last_wait;
}

static struct ps_finding find_behind_sleep(const struct ps_suspicion *suspicion)
{
    const struct ps_thread *game = find_game_thread(suspicion->close_up);
    struct ps_finding own = ps_follow_wait(suspicion, ps_presenter(suspicion->close_up));
    struct ps_finding games = ps_follow_wait(
        suspicion,
        game && game->is_main && !ps_is_known(ps_examine(suspicion, game)) ? game : NULL);

    if (ps_is_origin(own))
        return own;
    if (ps_is_origin(games))
        return games;

    struct others others = examine_others(suspicion);
    bool path_was_busy = ps_is_known(others.on_path) && others.on_path.cause != PS_CAUSE_PREEMPTED;
    /* With both, the frame was either held by the compile or merely overlapped it. */
    if (ps_is_known(others.compiler))
        return path_was_busy ? ps_unclear : others.compiler;
    if (path_was_busy)
        return others.on_path;
    if (suspicion->others_waited || others.renderer.cause == PS_CAUSE_CPU)
        return ps_unclear;

    struct ps_finding last_wait = games.sleeper ? games : own;
    struct ps_finding waker = ps_find_waker(suspicion, last_wait);
    if (ps_is_known(waker))
        return waker;
    if (ps_is_known(others.on_path))
        return others.on_path;
    /* With nothing behind it, a usual wait that took long is the origin after all. */
    if (games.thread && games.thread->waited_on == PS_WAIT_TIMER && !own.thread)
        return games;
    if (own.thread && (own.thread->is_main || !game || !own.thread->is_usual_wait))
        return own;
    return without_origin(suspicion, others.bystander, last_wait);
}

struct ps_finding ps_find_holdup(const struct ps_suspicion *suspicion)
{
    const struct ps_thread *presenter = ps_presenter(suspicion->close_up);
    struct ps_finding own = presenter ? ps_examine(suspicion, presenter) : ps_unclear;

    if (ps_is_known(own) ||
        (presenter && ps_time_of(presenter, PS_THREAD_ASLEEP) < suspicion->excess / 2))
        return own;
    struct ps_finding found = find_behind_sleep(suspicion);
    if (presenter && found.thread)
        ps_add_waiter(&found, presenter);
    return found;
}
