#include "origins.h"

#include "holdups.h"

#include <string.h>

/* Of the excess. The first part of a delay is over before anybody looks. */
#define LEAST_SEEN 0.4
#define SAME_MOMENT 12e6 /* two looks, and a wait for a CPU */

#define LAST_PART (PS_STATE_PARTS - 1)

static double part_of(const struct ps_sample *close_up)
{
    return close_up->values[PS_SPAN] / PS_STATE_PARTS;
}

static double time_in(const struct ps_sample *close_up, const struct ps_thread *thread,
                      enum ps_state state)
{
    int parts = 0;

    for (const char *letter = thread->states; *letter; letter++)
        parts += *letter == (char)state;
    return parts * part_of(close_up);
}

static bool is_awake(char state)
{
    return state == PS_STATE_RUNNING || state == PS_STATE_RUNNABLE;
}

static bool is_blind(const struct ps_thread *thread)
{
    return ps_is_blind_wait(thread->waited_on,
                            thread->wait_name[0] || !isnan(thread->values[PS_THREAD_WAITED_FOR]));
}

static bool naps(const struct ps_thread *thread)
{
    return thread->access == PS_ACCESS_POLL;
}

static bool wait_explains(const struct ps_suspicion *suspicion, const struct ps_thread *thread)
{
    const struct ps_sample *close_up = suspicion->close_up;
    double usual =
        thread->is_usual_wait && !is_blind(thread) ? close_up->values[PS_USUAL_FRAME] : 0;

    return time_in(close_up, thread, PS_STATE_WAITING) - usual >= LEAST_SEEN * suspicion->excess;
}

static const struct ps_thread *find_thread(const struct ps_sample *close_up, double tid)
{
    for (size_t i = 0; i < close_up->thread_count; i++) {
        if (close_up->threads[i].values[PS_THREAD_ID] == tid)
            return &close_up->threads[i];
    }
    return NULL;
}

static bool has_waiter(const struct ps_finding *finding, const struct ps_thread *thread)
{
    for (size_t i = 0; i < PS_MOST_WAITERS; i++) {
        if (finding->waiters[i] == thread)
            return true;
    }
    return false;
}

void ps_add_waiter(struct ps_finding *finding, const struct ps_thread *waiter)
{
    if (waiter == finding->thread || has_waiter(finding, waiter))
        return;
    for (size_t i = PS_MOST_WAITERS - 1; i > 0; i--)
        finding->waiters[i] = finding->waiters[i - 1];
    finding->waiters[0] = waiter;
}

static struct ps_finding asleep(const struct ps_suspicion *suspicion,
                                const struct ps_thread *sleeper, const struct ps_thread *origin)
{
    const struct ps_sample *close_up = suspicion->close_up;
    bool is_on_file = sleeper->waited_on == PS_WAIT_FILE;
    double counted = ps_time_of(sleeper, is_on_file ? PS_THREAD_STORAGE : PS_THREAD_ASLEEP);
    /* The counters of a thread that works on every frame take in its usual sleep too. */
    double others = time_in(close_up, sleeper, PS_STATE_ASLEEP);
    double measured = fmin(fmax(counted - others, time_in(close_up, sleeper, PS_STATE_WAITING)),
                           counted > 0 ? counted : close_up->values[PS_FRAME]);
    struct ps_finding found = is_on_file
                                  ? ps_blame(PS_CAUSE_IO, PS_PROOF_STORAGE, origin, measured)
                                  : ps_blame(PS_CAUSE_BLOCKED, PS_PROOF_ASLEEP, origin, measured);

    found.sleeper = sleeper;
    return found;
}

/* The counters of a thread that was not followed miss the start, so its states are asked too. */
static struct ps_finding own_doing(const struct ps_suspicion *suspicion,
                                   const struct ps_thread *thread)
{
    struct ps_finding counted = ps_examine(suspicion, thread);
    double running = ps_time_of(thread, PS_THREAD_RUNNING),
           runnable = ps_time_of(thread, PS_THREAD_RUNNABLE);
    double awake = time_in(suspicion->close_up, thread, PS_STATE_RUNNING) +
                   time_in(suspicion->close_up, thread, PS_STATE_RUNNABLE);

    if (ps_held_frame_by_compiling(suspicion, thread))
        return ps_blame(PS_CAUSE_COMPILE, PS_PROOF_COMPILE, thread,
                        ps_time_of(thread, PS_THREAD_COMPILE));
    double kernel = fmin(ps_time_of(thread, PS_THREAD_KERNEL), running);
    double storage = ps_time_of(thread, PS_THREAD_STORAGE) + kernel;
    if (!ps_is_known(counted) && thread->waited_on == PS_WAIT_FILE && storage > running - kernel &&
        storage + runnable >= LEAST_SEEN * suspicion->excess &&
        storage >= PS_LEADS * (storage + runnable)) {
        counted = ps_blame(PS_CAUSE_IO, PS_PROOF_STORAGE, thread, storage);
        counted.sleeper = thread;
    }
    if (ps_is_known(counted) || !isnan(thread->values[PS_THREAD_USUAL]) ||
        awake < LEAST_SEEN * suspicion->excess ||
        awake < time_in(suspicion->close_up, thread, PS_STATE_WAITING))
        return counted;
    return running >= PS_LEADS * (running + runnable)
               ? ps_blame(PS_CAUSE_CPU, PS_PROOF_RUNNING, thread, running)
               : ps_blame(PS_CAUSE_PREEMPTED, PS_PROOF_RUNNABLE, thread, runnable);
}

/* Work that is no part of every frame is a job that the frame was blocked on. */
static void put_behind(struct ps_finding *found, const struct ps_thread *waiter)
{
    if (found->cause == PS_CAUSE_CPU && isnan(found->thread->values[PS_THREAD_USUAL]) &&
        !found->thread->is_main) {
        found->cause = PS_CAUSE_BLOCKED;
        found->sleeper = waiter;
    }
    if (waiter != found->sleeper || found->thread)
        ps_add_waiter(found, waiter);
}

struct ps_finding ps_follow_wait(const struct ps_suspicion *suspicion,
                                 const struct ps_thread *thread)
{
    const struct ps_thread *chain[PS_SAMPLE_THREADS];
    struct ps_finding found = ps_unclear;
    size_t count = 0;

    for (; thread;
         thread = find_thread(suspicion->close_up, thread->values[PS_THREAD_WAITED_FOR])) {
        struct ps_finding own = own_doing(suspicion, thread);

        if (ps_is_known(own) || !wait_explains(suspicion, thread)) {
            found = ps_is_known(own) || !count ? own : asleep(suspicion, chain[count - 1], thread);
            break;
        }
        bool names_next = !isnan(thread->values[PS_THREAD_WAITED_FOR]);
        found = asleep(suspicion, thread, is_blind(thread) || names_next ? NULL : thread);
        /* In a deadlock, it would go round for ever. */
        if (count == PS_SAMPLE_THREADS)
            break;
        chain[count++] = thread;
    }
    while (count)
        put_behind(&found, chain[--count]);
    return found;
}

bool ps_is_origin(struct ps_finding finding)
{
    const struct ps_thread *thread = finding.thread;

    if (!thread || finding.waiters[0] || finding.proof != PS_PROOF_ASLEEP)
        return thread != NULL;
    return !thread->is_usual_wait && !naps(thread);
}

/* The last part of the frame in which it waited. It may be back there for the next frame. */
static int woken_at(const struct ps_sample *close_up, const struct ps_thread *sleeper)
{
    int best = 0, longest = 0;

    for (int part = 0, length = 0; part < PS_STATE_PARTS; part++) {
        bool is_in_frame = close_up->time - (PS_STATE_PARTS - part) * part_of(close_up) <
                           close_up->values[PS_PRESENTED];

        length = is_in_frame && sleeper->states[part] == PS_STATE_WAITING ? length + 1 : 0;
        if (length && (length >= longest || length * part_of(close_up) > SAME_MOMENT)) {
            best = part;
            longest = length > longest ? length : longest;
        }
    }
    return best;
}

/* A job in the background goes on, and a thread with a period of its own returns to its wait. */
static bool finished_at(const struct ps_sample *close_up, const struct ps_thread *thread,
                        bool waited, int moment, double earlier)
{
    const char *states = thread->states;
    double leeway = fmax(SAME_MOMENT / part_of(close_up), 2);
    int first = LAST_PART, last;

    /* Work on a file is short runs and short waits in turn. */
    bool counts_waits = waited || thread->waited_on == PS_WAIT_FILE;
    while (first >= 0 && !(counts_waits && states[first] == PS_STATE_WAITING) &&
           (waited || !is_awake(states[first])))
        first--;
    for (last = first; last < LAST_PART && is_awake(states[last + 1]);)
        last++;
    /* Whom it woke may have taken its CPU. */
    while (!waited && first > 0 && states[first] == PS_STATE_RUNNABLE)
        first--;
    bool goes_on = first == LAST_PART || (last == LAST_PART && (!waited || naps(thread)));
    return !goes_on && first <= moment + 1 + leeway &&
           last >= moment - leeway - earlier / part_of(close_up);
}

static bool was_awake(struct ps_finding finding)
{
    return finding.proof == PS_PROOF_RUNNING || finding.proof == PS_PROOF_RUNNABLE;
}

/* The threads of a pool differ only by a number. */
static bool are_siblings(struct ps_finding a, struct ps_finding b)
{
    size_t length = strcspn(a.thread->name, "0123456789");

    return was_awake(a) && was_awake(b) && length == strcspn(b.thread->name, "0123456789") &&
           strncmp(a.thread->name, b.thread->name, length) == 0;
}

/*
 * Threads that finish together are tied to each other. One that polled was waiting for the other.
 * One that ran was feeding the sleeper or spinning for it, and either way its code is at fault.
 */
static int rank_of(struct ps_finding finding)
{
    return finding.proof == PS_PROOF_RUNNING ? 2 : !naps(finding.thread);
}

struct ps_finding ps_find_waker(const struct ps_suspicion *suspicion, struct ps_finding wait)
{
    const struct ps_sample *close_up = suspicion->close_up;
    const struct ps_thread *sleeper = wait.sleeper;
    struct ps_finding best = ps_unclear;
    bool is_tied = false;

    /* One long sleep on a timer is ended by nobody. */
    if (!sleeper || !isnan(sleeper->values[PS_THREAD_WAITED_FOR]) ||
        (sleeper->waited_on == PS_WAIT_TIMER && !naps(sleeper)))
        return ps_unclear;
    int moment = woken_at(close_up, sleeper);
    /* A thread that only presents may be woken by way of another, a frame's work later. */
    double earlier = sleeper->presents && !sleeper->is_main ? close_up->values[PS_USUAL_FRAME] : 0;

    for (const struct ps_thread *thread = close_up->threads;
         thread < close_up->threads + close_up->thread_count; thread++) {
        if (thread == sleeper || thread->presents || !thread->states[0] ||
            has_waiter(&wait, thread) || ps_is_ours(thread) ||
            ps_is_software_renderer(thread->name))
            continue;
        struct ps_finding found = ps_follow_wait(suspicion, thread);
        bool waited = found.thread != thread || found.proof == PS_PROOF_ASLEEP;

        if (!found.thread || found.thread == sleeper || (waited && thread->is_usual_wait) ||
            !finished_at(close_up, thread, waited, moment, earlier))
            continue;
        int lead = best.thread ? rank_of(found) - rank_of(best) : 1;
        if (lead)
            is_tied = is_tied && lead < 0;
        else if (best.thread != found.thread && !are_siblings(best, found))
            is_tied = true;
        if (lead > 0 || (!lead && (found.measured > best.measured || found.waiters[0])))
            best = found;
    }
    if (!best.thread || is_tied)
        return ps_unclear;
    put_behind(&best, sleeper);
    for (size_t i = PS_MOST_WAITERS; i-- > 0;) {
        if (wait.waiters[i])
            ps_add_waiter(&best, wait.waiters[i]);
    }
    return best;
}
