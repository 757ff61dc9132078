#include "writers/evidence.h"

#include "writers/compiles.h"
#include "writers/json.h"
#include "writers/stacks.h"

#include <string.h>

#define MIB (1024.0 * 1024.0)
#define LEAST_FAULT_NS 500 /* for the kernel to clear a page and map it */

void say_thread(struct sentence *sentence, const struct ps_thread *thread)
{
    if (thread->name[0])
        SAY(*sentence, "'%s'", thread->name);
    else
        SAY(*sentence, "%.0f", thread->values[PS_THREAD_ID]);
}

static bool is_namesake(const struct ps_thread *thread, const struct ps_thread *other)
{
    return other && other != thread && thread->name[0] && strcmp(other->name, thread->name) == 0;
}

/* A thread that is given no name has its creator's. */
static void say_one_of(struct sentence *evidence, const struct ps_finding *finding,
                       const struct ps_thread *thread)
{
    bool is_shared = is_namesake(thread, finding->thread) ||
                     is_namesake(thread, finding->sleeper) ||
                     is_namesake(thread, finding->meanwhile);

    for (size_t i = 0; i < PS_MOST_WAITERS; i++)
        is_shared |= is_namesake(thread, finding->waiters[i]);
    say_thread(evidence, thread);
    if (is_shared && thread->is_main)
        SAY(*evidence, " (main)");
    else if (is_shared)
        SAY(*evidence, " (%.0f)", thread->values[PS_THREAD_ID]);
}

static const char *preemptor_of(const struct ps_finding *finding)
{
    const struct ps_thread *thread = finding->thread;

    if (!thread)
        return NULL;
    bool was_starved = finding->proof == PS_PROOF_RUNNABLE ||
                       (finding->proof == PS_PROOF_RUNNING &&
                        thread->values[PS_THREAD_RUNNABLE] > finding->measured / 4);

    return was_starved && thread->preempted_by[0] ? thread->preempted_by : NULL;
}

/* What Vulkan's own times show. */
static void say_step(struct sentence *evidence, const struct log *log, const struct frame *frame,
                     const struct hitch *hitch)
{
    static const char *const openings[] = {
        [EVIDENCE_APP_TIME] = "the app took",
        [EVIDENCE_UNEVEN_APP_TIME] = "the app took",
        [EVIDENCE_COMPILE_TIME] = "creating pipelines and shaders took",
        [EVIDENCE_GPU_TIME] = "the GPU took",
        [EVIDENCE_SYNC_TIME] = "the app waited on fences, semaphores or idle for",
        [EVIDENCE_BLOCKED_TIME] = "acquire and present blocked for",
        [EVIDENCE_HELD_TIME] = "the layer held the app for",
        [EVIDENCE_NEW_SWAPCHAIN] = "the first present to a new swapchain came after",
        [EVIDENCE_READY_WAIT] = "the finished frame waited",
        [EVIDENCE_LATENCY] = "the frame was presented in time but shown after",
    };
    const struct swapchain *swapchain = &log->swapchains[frame->swapchain];
    double creation = swapchain->create_end - swapchain->create_begin;
    double calls = frame_get(frame, COMPILE_COUNT);
    bool waited = hitch->evidence == EVIDENCE_BLOCKED_TIME && frame_get(frame, PRESENT_WAIT) > 0;

    SAY(*evidence, "%s %.1f ms",
        waited ? "acquire, present and present waits blocked for" : openings[hitch->evidence],
        hitch->measured / NS_PER_MS);
    if (hitch->evidence == EVIDENCE_COMPILE_TIME && calls > 0)
        SAY(*evidence, " in %.0f call%s", calls, plural(calls));
    else if (hitch->evidence == EVIDENCE_UNEVEN_APP_TIME)
        SAY(*evidence, ", after only %.1f for the frame before", hitch->usual / NS_PER_MS);
    else if (hitch->evidence == EVIDENCE_HELD_TIME && frame_get(frame, PACING_PERIOD) > 0)
        SAY(*evidence, ", longer than the pacing period");
    else if (!isnan(hitch->usual))
        SAY(*evidence, ", usually %.1f", hitch->usual / NS_PER_MS);

    if (hitch->missed_refresh)
        SAY(*evidence, ", enough to miss a refresh");
    if (hitch->measured > hitch->longest + NS_PER_MS)
        SAY(*evidence, "; that began before the hitch did");
    if (hitch->evidence == EVIDENCE_NEW_SWAPCHAIN && creation >= 0)
        SAY(*evidence, "; creating it took %.1f ms", creation / NS_PER_MS);
}

/* Why the step is no cause, and what would make it one. */
static void say_doubt(struct sentence *evidence, const struct log *log, struct span span,
                      const struct hitch *hitch)
{
    const struct frame *frame = &span.frames[hitch->culprit];
    bool tried_gpu = log->swapchains[frame->swapchain].gpu_reason != NULL;
    struct sentence advice = name_setting(log, "system", "1");
    double elsewhere = frame_get(frame, OTHER_COMPILE);
    bool has_samples = span.machine && span.machine->samples[PS_TALLY].count > 0;

    SAY(advice, " would tell");
    if (hitch->suspect == PS_CAUSE_CPU && elsewhere > hitch->measured / 2)
        SAY(*evidence, "; other threads compiled for %.1f ms meanwhile", elsewhere / NS_PER_MS);
    if (hitch->finding.proof == PS_PROOF_UNCLEAR)
        SAY(*evidence, "; no one thread's work or wait explains that");
    else if (hitch->finding.proof == PS_PROOF_LACKING)
        SAY(*evidence, "; %s whether %s",
            frame->imported ? "the capture does not say"
            : has_samples   ? "there is no close-up of this frame to tell"
                            : advice.text,
            hitch->suspect == PS_CAUSE_CPU ? "it worked or waited" : "the app was running");
    if (hitch->finding.proof != PS_PROOF_LACKING && isnan(ready_time(span, hitch->culprit)) &&
        isnan(gpu_busy(span, hitch->culprit)) && !frame->imported && !tried_gpu)
        SAY(*evidence, "; %s would tell the GPU from %s", name_setting(log, "gpu", "1").text,
            hitch->suspect == PS_CAUSE_CPU ? "the rest" : "the display");
}

static void say_wait(struct sentence *evidence, const struct ps_thread *sleeper)
{
    static const char *const accesses[] = {
        [PS_ACCESS_UNKNOWN] = "waiting for", [PS_ACCESS_READ] = "reading",
        [PS_ACCESS_WRITE] = "writing to",    [PS_ACCESS_SYNC] = "syncing",
        [PS_ACCESS_OPEN] = "opening",        [PS_ACCESS_FAULT] = "paging in",
        [PS_ACCESS_POLL] = "polling with",
    };
    /* What it is without a name, and what comes before and after one. */
    static const char *const things[PS_WAIT_KINDS][3] = {
        [PS_WAIT_FILE] = {"a file", "", ""},
        [PS_WAIT_PIPE] = {"a pipe", "a pipe (", ")"},
        [PS_WAIT_SOCKET] = {"a socket", "a socket (", ")"},
        [PS_WAIT_LOCK] = {"a lock", "a lock (", ")"},
        [PS_WAIT_THREAD] = {"another thread", "thread '", "' to end"},
        [PS_WAIT_CHILD] = {"a child process", "the child process '", "'"},
        [PS_WAIT_TIMER] = {"a timer", "a timer (", ")"},
        [PS_WAIT_EVENT] = {"an event", "an event (", ")"},
    };
    const char *const *thing = things[sleeper->waited_on];

    if (sleeper->waited_on == PS_WAIT_UNKNOWN)
        return;
    SAY(*evidence, ", %s ", accesses[sleeper->access]);
    if (sleeper->wait_name[0])
        SAY(*evidence, "%s%s%s", thing[1], sleeper->wait_name, thing[2]);
    else
        SAY(*evidence, "%s", sleeper->access == PS_ACCESS_FAULT ? "mapped memory" : thing[0]);
}

/* The kernel's part is counted only from when the frame was overdue. */
static void say_work(struct sentence *evidence, const struct ps_finding *finding,
                     const double *values)
{
    double kernel = fmin(values[PS_THREAD_KERNEL], finding->measured),
           faults = values[PS_THREAD_MINOR_FAULTS];

    if (values[PS_THREAD_KERNEL] >= finding->measured / 4)
        SAY(*evidence, ", about %.0f ms of it or more in the kernel", kernel / NS_PER_MS);
    if (faults * LEAST_FAULT_NS >= finding->measured / 10)
        SAY(*evidence, ", with at least %.0f minor page faults", faults);
    if (values[PS_THREAD_RUNNABLE] > finding->measured / 4)
        SAY(*evidence, ", and waited %.1f ms for a free CPU",
            values[PS_THREAD_RUNNABLE] / NS_PER_MS);
}

static void say_waiters(struct sentence *evidence, const struct ps_finding *finding)
{
    size_t count = 0;

    while (count < PS_MOST_WAITERS && finding->waiters[count])
        count++;
    for (size_t i = 0; i < count; i++) {
        SAY(*evidence, "%s", !i ? "; " : i + 1 < count ? ", " : " and ");
        say_one_of(evidence, finding, finding->waiters[i]);
    }
    if (count)
        SAY(*evidence, " waited for it%s",
            finding->waiters[count - 1]->waited_on == PS_WAIT_LOCK ? " to release a lock" : "");
}

static void say_activity(struct sentence *evidence, const struct ps_finding *finding,
                         struct hotspot hotspot)
{
    static const char *const verbs[] = {
        [PS_PROOF_RUNNING] = "ran",
        [PS_PROOF_RUNNABLE] = "waited for a free CPU",
        [PS_PROOF_STORAGE] = "was held up by storage",
        [PS_PROOF_ASLEEP] = "slept",
        [PS_PROOF_COMPILE] = "created pipelines and shaders",
    };
    const struct ps_thread *thread =
        finding->sleeper && (finding->proof == PS_PROOF_ASLEEP || !finding->thread)
            ? finding->sleeper
            : finding->thread;
    const double *values = thread->values;

    SAY(*evidence, "thread ");
    say_one_of(evidence, finding, thread);
    SAY(*evidence, " %s for %.1f ms", verbs[finding->proof], finding->measured / NS_PER_MS);
    if (finding->proof == PS_PROOF_RUNNING && !isnan(values[PS_THREAD_USUAL]))
        SAY(*evidence, ", usually %.1f a frame", values[PS_THREAD_USUAL] / NS_PER_MS);
    if (thread == finding->sleeper)
        say_wait(evidence, thread);
    if (thread == finding->thread || !finding->thread)
        say_hotspot(evidence, hotspot);
    if (finding->proof == PS_PROOF_RUNNING)
        say_work(evidence, finding, values);
    if (preemptor_of(finding))
        SAY(*evidence, " while the program '%s' had it", thread->preempted_by);
    if (finding->proof == PS_PROOF_STORAGE && values[PS_THREAD_BYTES] >= MIB / 10)
        SAY(*evidence, ", moving %.1f MiB", values[PS_THREAD_BYTES] / MIB);
    if (finding->proof == PS_PROOF_STORAGE && values[PS_THREAD_FAULTS] > 0)
        SAY(*evidence, ", with %.0f major page fault%s", values[PS_THREAD_FAULTS],
            plural(values[PS_THREAD_FAULTS]));
    if (finding->proof == PS_PROOF_COMPILE)
        SAY(*evidence, ", and the frame waited for that");
    else if (thread == finding->thread)
        say_waiters(evidence, finding);
    if (!finding->thread)
        SAY(*evidence, "; which thread held the frame up is not known");
    if (finding->meanwhile) {
        const double *other = finding->meanwhile->values;
        bool read = other[PS_THREAD_STORAGE] > other[PS_THREAD_RUNNING];

        SAY(*evidence, "; meanwhile thread ");
        say_one_of(evidence, finding, finding->meanwhile);
        SAY(*evidence, " %s for %.1f ms", verbs[read ? PS_PROOF_STORAGE : PS_PROOF_RUNNING],
            other[read ? PS_THREAD_STORAGE : PS_THREAD_RUNNING] / NS_PER_MS);
    }
}

static void say_finding(struct sentence *evidence, const struct ps_finding *finding,
                        struct hotspot hotspot)
{
    double ms = finding->measured / NS_PER_MS;

    if (finding->thread || finding->sleeper)
        say_activity(evidence, finding, hotspot);
    else if (finding->proof == PS_PROOF_FROZEN)
        SAY(*evidence, "the whole process stood still for at least %.1f ms", ms);
    else if (finding->proof == PS_PROOF_QUOTA)
        SAY(*evidence, "its cgroup had used up its CPU quota, for %.1f ms", ms);
    else if (finding->proof == PS_PROOF_READ)
        SAY(*evidence, "reading the sensors took %.1f ms just then", ms);
    else
        SAY(*evidence, "%s clock down to %.0f MHz",
            finding->proof == PS_PROOF_CPU_CLOCK ? "heat had brought the CPU's"
                                                 : "heat or a power limit had brought the GPU's",
            finding->measured);
}

static void say_slow_frames(struct sentence *evidence, const struct hitch *hitch)
{
    bool is_mixed = hitch->frames_by_cause[hitch->cause] < hitch->frames;
    const char *separator = " (";

    SAY(*evidence, "%zu slow frames", hitch->frames);
    for (int cause = 0; is_mixed && cause < PS_CAUSE_COUNT; cause++) {
        if (!hitch->frames_by_cause[cause])
            continue;
        SAY(*evidence, "%s%u %s", separator, hitch->frames_by_cause[cause],
            ps_cause_names[cause].label);
        separator = ", ";
    }
    SAY(*evidence, "%s; in the longest, of %.1f ms, ", is_mixed ? ")" : "",
        hitch->longest / NS_PER_MS);
}

struct sentence describe_evidence(const struct log *log, struct span span,
                                  const struct hitch *hitch)
{
    const struct frame *frame = &span.frames[hitch->culprit];
    struct sentence evidence = {""};

    if (hitch->frames > 1)
        say_slow_frames(&evidence, hitch);
    if (hitch->evidence == EVIDENCE_NEVER_CAME)
        SAY(evidence, "the log ends before the next frame%s",
            isnan(hitch->finding.measured) ? "" : "; ");
    if (!isnan(hitch->finding.measured)) {
        say_finding(&evidence, &hitch->finding, find_hotspot(span, hitch));
        if (hitch->cause != PS_CAUSE_THROTTLED &&
            hitch->finding.measured > hitch->longest + NS_PER_MS)
            SAY(evidence, "; %s",
                hitch->displayed ? "queued frames hid some of that"
                                 : "that began before the hitch did");
    } else if (hitch->evidence == EVIDENCE_NONE) {
        SAY(evidence, "%s",
            isnan(frame_get(frame, PRESENT_END))
                ? "the capture holds only frame times"
                : "no measured step was slow enough to explain it");
    } else if (hitch->evidence != EVIDENCE_NEVER_CAME) {
        say_step(&evidence, log, frame, hitch);
        if (hitch->cause == PS_CAUSE_UNKNOWN)
            say_doubt(&evidence, log, span, hitch);
    }
    say_compiles(&evidence, compiles_of(span, hitch));
    return evidence;
}

void say_rhythm(struct sentence *verdict, const struct summary *summary)
{
    const struct rhythm *rhythm = &summary->rhythm;

    if (!rhythm->count)
        return;
    if (rhythm->count == summary->hitches.count)
        SAY(*verdict, " They");
    else
        SAY(*verdict, " Of them, %zu", rhythm->count);
    if (rhythm->count < summary->hitches.count && rhythm->cause < PS_CAUSE_UNKNOWN)
        SAY(*verdict, " (%s)", ps_cause_names[rhythm->cause].label);
    SAY(*verdict, " recur every %.2f s.", rhythm->period / NS_PER_S);
}

void add_waits(cJSON *hitch, const struct ps_finding *finding)
{
    struct ps_waited_on waited_on = ps_waited_on(finding);

    if (waited_on.kind != PS_WAIT_UNKNOWN) {
        cJSON *object = cJSON_AddObjectToObject(hitch, "waited_on");

        json_add_text(object, "kind", ps_wait_kind_names[waited_on.kind]);
        json_add_text(object, "name", waited_on.name[0] ? waited_on.name : NULL);
    }
    cJSON *waiters = finding->thread && finding->waiters[0]
                         ? cJSON_AddArrayToObject(hitch, "waiting_threads")
                         : NULL;
    for (size_t i = 0; waiters && i < PS_MOST_WAITERS && finding->waiters[i]; i++)
        cJSON_AddItemToArray(waiters,
                             cJSON_CreateNumber(finding->waiters[i]->values[PS_THREAD_ID]));
    json_add_text(hitch, "preempted_by", preemptor_of(finding));
}
