/*
 * A close-up is a little longer than its frame, since the sampler's ticks do not fall on presents.
 * So a thread's time within the frame is known only between two bounds. A cause needs the bound
 * that speaks against it; what lies between them is unknown.
 */
#include <presentscope/causes.h>

#define EXPLAINS 0.6 /* of the excess, in all of a thread's waits and work together */
#define LEADS 0.25   /* for work or storage to be the cause, although a busy CPU stretched it */
#define SATURATED 0.8
#define LONGEST_RESIZE 250e6 /* of work; more is as likely to be the loading of a level */
#define SAME_INSTANT 1e3
#define FRESH_READING 1.1e9

const struct ps_name ps_cause_names[PS_CAUSE_COUNT] = {
    [PS_CAUSE_CPU] = {"cpu", "app CPU"},
    [PS_CAUSE_COMPILE] = {"compile", "pipeline compile"},
    [PS_CAUSE_GPU] = {"gpu", "GPU"},
    [PS_CAUSE_RECREATION] = {"recreation", "swapchain recreation"},
    [PS_CAUSE_DISPLAY] = {"display", "compositor or display"},
    [PS_CAUSE_LIMITER] = {"limiter", "presentscope's limiter"},
    [PS_CAUSE_FROZEN] = {"frozen", "process frozen"},
    [PS_CAUSE_PREEMPTED] = {"preempted", "preempted"},
    [PS_CAUSE_IO] = {"io", "storage"},
    [PS_CAUSE_BLOCKED] = {"blocked", "thread blocked"},
    [PS_CAUSE_THROTTLED] = {"throttled", "clocks throttled"},
    [PS_CAUSE_SENSORS] = {"sensors", "presentscope's sensor read"},
    [PS_CAUSE_UNKNOWN] = {"unknown", "unknown"},
};

static const struct ps_finding unclear = {
    .cause = PS_CAUSE_UNKNOWN, .proof = PS_PROOF_UNCLEAR, .measured = NAN};

static double time_of(const struct ps_thread *thread, enum ps_thread_value state)
{
    return ps_or_zero(thread->values[state]);
}

static struct ps_finding blame(enum ps_cause cause, enum ps_proof proof,
                               const struct ps_thread *thread, double measured)
{
    return (struct ps_finding){
        .cause = cause, .proof = proof, .measured = measured, .thread = thread};
}

/* At least this much more than usual. Outside the frame it did no more than its usual work. */
static double extra_work(const struct ps_sample *close_up, const struct ps_thread *thread)
{
    const double *values = close_up->values;
    double usual = time_of(thread, PS_THREAD_USUAL), edges = values[PS_SPAN] - values[PS_FRAME];

    return time_of(thread, PS_THREAD_RUNNING) - usual -
           fmin(edges, usual * (1 + edges / values[PS_USUAL_FRAME]));
}

/* At most this much more than usual. */
static double extra_activity(const struct ps_thread *thread)
{
    return time_of(thread, PS_THREAD_RUNNING) + time_of(thread, PS_THREAD_RUNNABLE) +
           time_of(thread, PS_THREAD_STORAGE) - time_of(thread, PS_THREAD_USUAL);
}

/* Whether the thread's work, its wait for a CPU or its wait for storage explains the excess. */
static struct ps_finding examine(const struct ps_suspicion *suspicion,
                                 const struct ps_thread *thread)
{
    double excess = suspicion->excess, work = fmax(extra_work(suspicion->close_up, thread), 0);
    double runnable = time_of(thread, PS_THREAD_RUNNABLE);
    double storage = time_of(thread, PS_THREAD_STORAGE);

    double transfer = fmin(fmin(time_of(thread, PS_THREAD_KERNEL), work),
                           time_of(thread, PS_THREAD_BYTES) * PS_MOST_NS_PER_BYTE);
    double frame = suspicion->close_up->values[PS_FRAME];

    if (work + runnable + storage < EXPLAINS * excess)
        return unclear;
    /* Fast storage is hardly waited for: the time goes into the kernel's work on each request. */
    if (work + storage >= LEADS * excess && 2 * (storage + transfer) > work - transfer)
        return blame(PS_CAUSE_IO, PS_PROOF_STORAGE, thread, storage + transfer);
    if (work + storage >= LEADS * excess)
        return blame(PS_CAUSE_CPU, PS_PROOF_RUNNING, thread,
                     fmin(time_of(thread, PS_THREAD_RUNNING), frame));
    if (runnable >= excess / 2)
        return blame(PS_CAUSE_PREEMPTED, PS_PROOF_RUNNABLE, thread, fmin(runnable, frame));
    return unclear;
}

static bool is_known(struct ps_finding finding)
{
    return finding.cause != PS_CAUSE_UNKNOWN;
}

/* A frame that waited for a compile is presented soon after it ends. */
static bool held_frame_by_compiling(const struct ps_suspicion *suspicion,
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

    if (!is_known(finding) || !is_known(other))
        return is_known(finding);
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
    struct others others = {unclear, unclear, unclear, unclear};

    for (size_t i = 0; i < close_up->thread_count; i++) {
        const struct ps_thread *thread = &close_up->threads[i];
        struct ps_finding finding = examine(suspicion, thread), *kind = &others.bystander;

        if (thread->presents || ps_is_ours(thread))
            continue;
        if (held_frame_by_compiling(suspicion, thread)) {
            finding = blame(PS_CAUSE_COMPILE, PS_PROOF_COMPILE, thread,
                            time_of(thread, PS_THREAD_COMPILE));
            kind = &others.compiler;
        } else if (ps_is_software_renderer(thread->name)) {
            kind = &others.renderer;
        } else if (is_on_frames_path(close_up, thread) &&
                   time_of(thread, PS_THREAD_COMPILE) < suspicion->excess / 2) {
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
    return sleeper && time_of(sleeper, PS_THREAD_ASLEEP) >= suspicion->excess / 2 &&
                   extra_activity(sleeper) <= (1 - EXPLAINS) * suspicion->excess
               ? sleeper
               : NULL;
}

static struct ps_finding explain_time_outside_vulkan(const struct ps_suspicion *suspicion)
{
    const struct ps_thread *presenter = ps_presenter(suspicion->close_up);
    struct ps_finding own = presenter ? examine(suspicion, presenter) : unclear;

    if (is_known(own) ||
        (presenter && time_of(presenter, PS_THREAD_ASLEEP) < suspicion->excess / 2))
        return own;

    struct others others = examine_others(suspicion);
    bool path_was_busy = is_known(others.on_path) && others.on_path.cause != PS_CAUSE_PREEMPTED;
    /* With both, the frame was either held by the compile or merely overlapped it. */
    if (is_known(others.compiler))
        return path_was_busy ? unclear : others.compiler;
    if (path_was_busy)
        return others.on_path;
    if (suspicion->others_waited || others.renderer.cause == PS_CAUSE_CPU)
        return unclear;
    if (is_known(others.on_path))
        return others.on_path;

    const struct ps_thread *sleeper = find_sleeper(suspicion), *busy = others.bystander.thread;
    bool may_be_the_game =
        busy && !isnan(busy->values[PS_THREAD_USUAL]) && (suspicion->is_translated || !presenter);
    if (!sleeper || may_be_the_game)
        return unclear;
    struct ps_finding found =
        blame(PS_CAUSE_BLOCKED, PS_PROOF_ASLEEP, sleeper, sleeper->values[PS_THREAD_ASLEEP]);
    found.meanwhile = others.bystander.cause == PS_CAUSE_PREEMPTED ? NULL : busy;
    return found;
}

/* A step within Vulkan's calls also lasts longer when its thread gets no CPU, or awaits storage. */
static struct ps_finding explain_time_in_vulkan(const struct ps_suspicion *suspicion,
                                                struct ps_finding suspected)
{
    const struct ps_thread *presenter = ps_presenter(suspicion->close_up);
    struct ps_finding own = presenter ? examine(suspicion, presenter) : unclear;
    enum ps_cause suspect = suspicion->suspect;

    if (suspect == PS_CAUSE_GPU && suspicion->has_software_gpu) {
        struct ps_finding renderer = examine_others(suspicion).renderer;

        if (is_known(renderer))
            return renderer.cause == PS_CAUSE_CPU ? suspected : renderer;
    } else if (suspect == PS_CAUSE_GPU && suspicion->is_gpu_timed) {
        return suspected;
    }
    if (own.cause == PS_CAUSE_PREEMPTED ||
        (own.cause == PS_CAUSE_IO && suspect != PS_CAUSE_COMPILE))
        return own;
    if (suspect == PS_CAUSE_RECREATION && own.cause == PS_CAUSE_CPU &&
        suspicion->excess > LONGEST_RESIZE)
        return unclear;
    /* A thread that worked inside acquire or present was not waiting for the compositor. */
    return suspect == PS_CAUSE_DISPLAY && is_known(own) ? unclear : suspected;
}

static bool needs_close_up(const struct ps_suspicion *suspicion)
{
    switch (suspicion->suspect) {
    case PS_CAUSE_CPU:
        return true;
    case PS_CAUSE_GPU:
        return !suspicion->kept_running &&
               (suspicion->has_software_gpu || !suspicion->is_gpu_timed);
    case PS_CAUSE_DISPLAY:
        return !suspicion->kept_running;
    default:
        return false;
    }
}

static struct ps_finding ask_the_kernel(const struct ps_suspicion *suspicion)
{
    const struct ps_sample *close_up = suspicion->close_up;
    struct ps_finding suspected = blame(suspicion->suspect, PS_PROOF_STEP, NULL, NAN);

    if (!close_up || isnan(close_up->values[PS_FROZEN])) {
        struct ps_finding lacking = blame(PS_CAUSE_UNKNOWN, PS_PROOF_LACKING, NULL, NAN);
        return needs_close_up(suspicion) ? lacking : suspected;
    }
    double frozen = close_up->values[PS_FROZEN];
    if (frozen >= suspicion->excess / 2)
        return blame(PS_CAUSE_FROZEN, PS_PROOF_FROZEN, NULL, frozen);

    struct ps_finding found = suspicion->suspect == PS_CAUSE_CPU
                                  ? explain_time_outside_vulkan(suspicion)
                                  : explain_time_in_vulkan(suspicion, suspected);
    /* The kernel adds up the throttled time of every CPU, so it can exceed the frame's. */
    double over_quota = close_up->values[PS_OVER_QUOTA];
    if (over_quota >= suspicion->excess / 2 && found.proof != PS_PROOF_RUNNING &&
        found.proof != PS_PROOF_STORAGE && found.cause != PS_CAUSE_COMPILE)
        return blame(PS_CAUSE_PREEMPTED, PS_PROOF_QUOTA, NULL,
                     fmin(over_quota, close_up->values[PS_FRAME]));
    /* A stop that explains only part of it leaves the rest in doubt. */
    return frozen >= LEADS * suspicion->excess ? unclear : found;
}

/* The usual work must take longer, at the lower clock, by half of the excess. */
static bool clock_fell(const struct ps_suspicion *suspicion, enum ps_value clock)
{
    double slowdown = suspicion->earlier->values[clock] / suspicion->reading->values[clock];

    return isfinite(slowdown) && suspicion->usual * (slowdown - 1) >= suspicion->excess / 2;
}

static struct ps_finding ask_the_sensors(const struct ps_suspicion *suspicion,
                                         struct ps_finding found)
{
    const struct ps_sample *reading = suspicion->reading;
    const double *values = reading->values;
    double read = ps_read_time(reading);
    double overlap =
        fmin(reading->time, suspicion->end) - fmax(reading->time - read, suspicion->begin);
    bool only_waited = found.cause == PS_CAUSE_BLOCKED || found.cause == PS_CAUSE_UNKNOWN ||
                       found.cause == PS_CAUSE_DISPLAY;

    /* Without a close-up, a process that was stopped during the read would look the same. */
    if (only_waited && suspicion->close_up && overlap >= EXPLAINS * suspicion->excess)
        return blame(PS_CAUSE_SENSORS, PS_PROOF_READ, NULL, read);
    if (!suspicion->earlier)
        return found;
    if (found.cause == PS_CAUSE_GPU && clock_fell(suspicion, PS_GPU_MHZ) &&
        (values[PS_GPU_HEAT_LIMIT] > 0 || values[PS_GPU_POWER_LIMIT] > 0))
        return blame(PS_CAUSE_THROTTLED, PS_PROOF_GPU_CLOCK, NULL, values[PS_GPU_MHZ]);
    if (found.cause == PS_CAUSE_CPU && clock_fell(suspicion, PS_CPU_MHZ) &&
        values[PS_CPU_HEAT_LIMIT] > 0)
        return blame(PS_CAUSE_THROTTLED, PS_PROOF_CPU_CLOCK, NULL, values[PS_CPU_MHZ]);
    return found;
}

/* The suspected frame's own, for a step on its thread; or else the one most within the hitch. */
static const struct ps_sample *find_close_up(const struct ps_suspicion *suspicion,
                                             struct ps_samples close_ups, double presented)
{
    bool is_own = suspicion->suspect == PS_CAUSE_CPU || suspicion->suspect == PS_CAUSE_COMPILE;
    const struct ps_sample *best = NULL;
    double most = suspicion->excess / 4;

    for (size_t i = ps_first_sample_after(close_ups, is_own ? presented : suspicion->begin);
         i < close_ups.count; i++) {
        const double *values = close_ups.items[i].values;
        double from = values[PS_PRESENTED] - values[PS_FRAME];
        double overlap = fmin(values[PS_PRESENTED], suspicion->end) - fmax(from, suspicion->begin);

        if (is_own)
            return fabs(values[PS_PRESENTED] - presented) < SAME_INSTANT ? &close_ups.items[i]
                                                                         : NULL;
        if (!(from < suspicion->end))
            break;
        if (overlap > most) {
            best = &close_ups.items[i];
            most = overlap;
        }
    }
    return best;
}

/* A frame can lack a close-up because the log had no room. The tallies still show a standstill. */
static bool tallies_show_running(const struct ps_suspicion *suspicion, struct ps_samples tallies)
{
    double covered_to = suspicion->begin, lost = 0;

    for (size_t i = ps_first_sample_after(tallies, covered_to);
         i < tallies.count && covered_to < suspicion->end; i++) {
        const struct ps_sample *tally = &tallies.items[i];
        const struct ps_thread *presenter = ps_presenter(tally);

        if (!presenter || !(tally->time - tally->values[PS_SPAN] < covered_to + SAME_INSTANT))
            return false;
        covered_to = tally->time;
        lost += tally->values[PS_FROZEN] + ps_or_zero(tally->values[PS_OVER_QUOTA]) +
                time_of(presenter, PS_THREAD_RUNNABLE);
    }
    return covered_to >= suspicion->end && lost < suspicion->excess / 2;
}

void ps_gather_samples(struct ps_suspicion *suspicion,
                       const struct ps_samples samples[PS_SAMPLE_KINDS], double presented)
{
    struct ps_samples readings = samples[PS_READING];
    size_t next = ps_first_sample_after(readings, suspicion->begin);

    suspicion->close_up = find_close_up(suspicion, samples[PS_CLOSE_UP], presented);
    suspicion->kept_running |= tallies_show_running(suspicion, samples[PS_TALLY]);
    if (next < readings.count && readings.items[next].time < suspicion->end + FRESH_READING) {
        suspicion->reading = &readings.items[next];
        suspicion->earlier = next > 0 ? &readings.items[next - 1] : NULL;
    }
}

struct ps_finding ps_find_cause(const struct ps_suspicion *suspicion)
{
    struct ps_finding found = ask_the_kernel(suspicion);

    return suspicion->reading ? ask_the_sensors(suspicion, found) : found;
}
