#include <presentscope/causes.h>

#include "holdups.h"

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

/* A step within Vulkan's calls also lasts longer when its thread gets no CPU, or awaits storage. */
static struct ps_finding explain_time_in_vulkan(const struct ps_suspicion *suspicion,
                                                struct ps_finding suspected)
{
    const struct ps_thread *presenter = ps_presenter(suspicion->close_up);
    struct ps_finding own = presenter ? ps_examine(suspicion, presenter) : ps_unclear;
    enum ps_cause suspect = suspicion->suspect;

    if (suspicion->has_software_gpu && !ps_is_known(own) &&
        (suspect == PS_CAUSE_GPU || suspect == PS_CAUSE_UNKNOWN)) {
        struct ps_finding driver = ps_find_drivers_thread(suspicion);

        if (ps_is_known(driver))
            return driver;
    }
    if (suspect == PS_CAUSE_GPU && suspicion->has_software_gpu) {
        struct ps_finding renderer = ps_examine_renderer(suspicion);

        if (ps_is_known(renderer))
            return renderer.cause == PS_CAUSE_CPU ? suspected : renderer;
    } else if (suspect == PS_CAUSE_GPU && suspicion->is_gpu_timed) {
        return suspected;
    }
    if (own.cause == PS_CAUSE_PREEMPTED ||
        (own.cause == PS_CAUSE_IO && suspect != PS_CAUSE_COMPILE))
        return own;
    if (suspect == PS_CAUSE_RECREATION && own.cause == PS_CAUSE_CPU &&
        suspicion->excess > LONGEST_RESIZE)
        return ps_unclear;
    /* A thread that worked inside acquire or present was not waiting for the compositor. */
    return suspect == PS_CAUSE_DISPLAY && ps_is_known(own) ? ps_unclear : suspected;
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
    struct ps_finding suspected = ps_blame(suspicion->suspect, PS_PROOF_STEP, NULL, NAN);

    if (!close_up || isnan(close_up->values[PS_FROZEN])) {
        struct ps_finding lacking = ps_blame(PS_CAUSE_UNKNOWN, PS_PROOF_LACKING, NULL, NAN);
        return needs_close_up(suspicion) ? lacking : suspected;
    }
    double frozen = close_up->values[PS_FROZEN];
    if (frozen >= suspicion->excess / 2)
        return ps_blame(PS_CAUSE_FROZEN, PS_PROOF_FROZEN, NULL, frozen);

    struct ps_finding found = suspicion->suspect == PS_CAUSE_CPU
                                  ? ps_find_holdup(suspicion)
                                  : explain_time_in_vulkan(suspicion, suspected);
    /* The kernel adds up the throttled time of every CPU, so it can exceed the frame's. */
    double over_quota = close_up->values[PS_OVER_QUOTA];
    if (over_quota >= suspicion->excess / 2 && found.proof != PS_PROOF_RUNNING &&
        found.proof != PS_PROOF_STORAGE && found.cause != PS_CAUSE_COMPILE)
        return ps_blame(PS_CAUSE_PREEMPTED, PS_PROOF_QUOTA, NULL,
                        fmin(over_quota, close_up->values[PS_FRAME]));
    /* A stop that explains only part of it leaves the rest in doubt. */
    return frozen >= PS_LEADS * suspicion->excess ? ps_unclear : found;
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
    if (only_waited && suspicion->close_up && overlap >= PS_EXPLAINS * suspicion->excess)
        return ps_blame(PS_CAUSE_SENSORS, PS_PROOF_READ, NULL, read);
    if (!suspicion->earlier)
        return found;
    if (found.cause == PS_CAUSE_GPU && clock_fell(suspicion, PS_GPU_MHZ) &&
        (values[PS_GPU_HEAT_LIMIT] > 0 || values[PS_GPU_POWER_LIMIT] > 0))
        return ps_blame(PS_CAUSE_THROTTLED, PS_PROOF_GPU_CLOCK, NULL, values[PS_GPU_MHZ]);
    if (found.cause == PS_CAUSE_CPU && clock_fell(suspicion, PS_CPU_MHZ) &&
        values[PS_CPU_HEAT_LIMIT] > 0)
        return ps_blame(PS_CAUSE_THROTTLED, PS_PROOF_CPU_CLOCK, NULL, values[PS_CPU_MHZ]);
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
                ps_time_of(presenter, PS_THREAD_RUNNABLE);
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

struct ps_waited_on ps_waited_on(const struct ps_finding *finding)
{
    const struct ps_thread *sleeper = finding->sleeper;
    enum ps_wait_kind kind = sleeper ? sleeper->waited_on : PS_WAIT_UNKNOWN;

    if (sleeper && finding->thread && finding->thread != sleeper)
        return (struct ps_waited_on){kind == PS_WAIT_LOCK ? kind : PS_WAIT_THREAD,
                                     finding->thread->name};
    if (kind == PS_WAIT_UNKNOWN || kind == PS_WAIT_EVENT)
        return (struct ps_waited_on){PS_WAIT_UNKNOWN, ""};
    return (struct ps_waited_on){kind, sleeper->wait_name};
}
