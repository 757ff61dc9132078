#include "writers/words.h"

const struct name cause_names[] = {
    [CAUSE_CPU] = {"cpu", "app CPU"},
    [CAUSE_COMPILE] = {"compile", "pipeline compile"},
    [CAUSE_GPU] = {"gpu", "GPU"},
    [CAUSE_RECREATION] = {"recreation", "swapchain recreation"},
    [CAUSE_DISPLAY] = {"display", "compositor or display"},
    [CAUSE_LIMITER] = {"limiter", "presentscope's limiter"},
    [CAUSE_UNKNOWN] = {"unknown", "unknown"},
};

const struct name budget_names[] = {
    [BUDGET_CPU] = {"cpu", "CPU"},
    [BUDGET_GPU_WAIT] = {"gpu_wait", "wait for GPU"},
    [BUDGET_GPU] = {"gpu", "GPU"},
    [BUDGET_GPU_AND_QUEUE] = {"gpu_and_queue", "GPU and present queue"},
    [BUDGET_QUEUE] = {"queue", "present queue"},
    [BUDGET_SCANOUT] = {"scanout", "scan-out"},
};

const struct name refresh_bin_names[] = {
    {"1", "1"}, {"2", "2"}, {"3", "3"}, {"4+", "4+"}, {"other", "out of step"},
};

const struct name outcome_names[] = {
    [OUTCOME_NOT_MEASURED] = {"not_measured", "not measured"},
    [OUTCOME_NOT_COMPARABLE] = {"not_comparable", "not comparable"},
    [OUTCOME_TOO_SHORT] = {"too_short", "too few frames to tell"},
    [OUTCOME_UNCLEAR] = {"no_clear_difference", "no clear difference"},
    [OUTCOME_BETTER] = {"better", "better"},
    [OUTCOME_WORSE] = {"worse", "worse"},
};

const struct name verdict_names[] = {
    [VERDICT_NONE] = {NULL, NULL},
    [VERDICT_INCONCLUSIVE] = {"inconclusive", "inconclusive"},
    [VERDICT_SAME] = {"same", "no clear difference"},
    [VERDICT_BETTER] = {"better", "better"},
    [VERDICT_WORSE] = {"worse", "worse"},
};

const char *const bound_keys[] = {"unknown", "cpu", "gpu", "display", "limiter", "app_limit"};

const char *const stage_labels[] = {
    [PS_STAGE_NONE] = "a stage that the log does not name",
    [PS_STAGE_WAIT_END] = "the end of a present wait (an estimate)",
    [PS_STAGE_DEQUEUED] = "leaving the present queue (before display)",
    [PS_STAGE_PIXEL_OUT] = "first pixel out",
    [PS_STAGE_PIXEL_VISIBLE] = "first pixel visible",
};

const char simulated_notice[] = "Simulated display: these figures are not a real measurement.";

const char sampled_notice[] = "It was sampled at intervals and is not a list of frames, so it has "
                              "no percentiles, lows or hitches";

const char *app_name(const struct log *log)
{
    return log->app ? log->app : "unnamed app";
}

const char *series_name(bool displayed)
{
    return displayed ? "displayed" : "presented";
}

double hitch_second(const struct log *log, const struct hitch *hitch)
{
    return (hitch->begin - log->origin) / NS_PER_S;
}

static void say_bound(struct sentence *verdict, const struct summary *summary)
{
    static const char *const openings[] = {"Runs",
                                           "CPU-bound",
                                           "GPU-bound",
                                           "Display-bound",
                                           "Held by presentscope's limiter",
                                           "Held by its own limit"};
    double depth = round(summary->queue_depth.p50);
    double overall = summary->presented.mean, started = summary->startup.fps_after;
    double steady = rate_between_hitches(summary);

    SAY(*verdict, "%s at ", openings[summary->bound]);
    if (steady > 1.03 * started)
        SAY(*verdict, "%.1f fps between hitches, %.1f in all", steady, overall);
    else if (summary->startup.frames && started > 1.005 * overall)
        SAY(*verdict, "%.1f fps after start-up, %.1f in all", started, overall);
    else
        SAY(*verdict, "%.1f fps", overall);
    if (summary->displayed.mean < 0.98 * overall)
        SAY(*verdict, " (%.1f displayed)", summary->displayed.mean);
    if (!isnan(depth))
        SAY(*verdict, ", with the queue %.0f frame%s deep", depth, plural(depth));
    SAY(*verdict, ". ");
}

static void say_latency(struct sentence *verdict, const struct summary *summary)
{
    double median = summary->latency.p50 / NS_PER_MS;

    if (summary->latency.count == 0)
        SAY(*verdict, "Latency was not measured.");
    else if (summary->stage == PS_STAGE_WAIT_END)
        SAY(*verdict, "A typical frame takes an estimated %.1f ms from present to screen.", median);
    else if (summary->stage == PS_STAGE_DEQUEUED)
        SAY(*verdict, "A typical frame leaves the queue %.1f ms after present.", median);
    else
        SAY(*verdict, "A typical frame takes %.1f ms from present to screen.", median);
}

static void say_hitches(struct sentence *verdict, const struct summary *summary)
{
    const struct hitch *worst;
    size_t count = summary->hitches.count;
    double unseen = followed_gaps(summary)->long_time;

    if (!summary->hitches.searched) {
        SAY(*verdict, " Too few frames to judge smoothness.");
    } else if (worst_hitches(summary, &worst, 1) == 0) {
        SAY(*verdict, " No hitches%s%s%s.", unseen > 0 ? " were seen" : "",
            summary->follows_display ? "" : " between presents",
            summary->startup.frames ? " after start-up" : "");
    } else {
        if (count == 1)
            SAY(*verdict, " There is 1 hitch, of");
        else
            SAY(*verdict, " There are %zu hitches; the worst lasts", count);
        SAY(*verdict, " %.0f ms (%s%s).", worst->duration / NS_PER_MS,
            worst->cause == CAUSE_UNKNOWN ? "cause " : "", cause_names[worst->cause].label);
    }
    if (unseen > 0)
        SAY(*verdict, " For %.1f s there %s.", fmax(unseen / NS_PER_S, 0.1),
            summary->follows_display ? "is no display time" : "are no frames in the log");
}

/* Slow frames that are not counted as hitches must not go unsaid. */
static void say_other_slow_frames(struct sentence *verdict, const struct summary *summary)
{
    const struct cadence *cadence = &summary->hitches.cadence;

    if (summary->startup.frames)
        SAY(*verdict, " Start-up took %.0f ms.", summary->startup.duration / NS_PER_MS);
    if (cadence->count)
        SAY(*verdict, " The cadence is uneven but regular%s: one frame in %zu takes %.0f ms.",
            summary->frame_time.p50 < 0.75 * summary->frame_time.mean ? ", as with frame generation"
                                                                      : "",
            cadence->period, cadence->total_time / cadence->count / NS_PER_MS);
}

struct sentence describe_verdict(const struct summary *summary)
{
    struct sentence verdict = {""};

    if (summary->sampled) {
        if (!isnan(summary->presented.mean))
            SAY(verdict, "The log's samples average %.1f fps. ", summary->presented.mean);
        SAY(verdict, "%s.", sampled_notice);
        return verdict;
    }
    if (shows_nothing(summary)) {
        SAY(verdict, "No frame %s the screen: %zu of %zu were discarded.",
            summary->statuses[PS_UNKNOWN] ? "is known to have reached" : "reached",
            summary->statuses[PS_DISCARDED], summary->span.count);
        return verdict;
    }
    if (summary->span.count == 0) {
        SAY(verdict, "No frames were logged.");
        return verdict;
    }
    if (!isnan(summary->presented.mean))
        say_bound(&verdict, summary);
    say_latency(&verdict, summary);
    say_hitches(&verdict, summary);
    say_other_slow_frames(&verdict, summary);
    return verdict;
}

struct sentence describe_evidence(const struct log *log, struct span span,
                                  const struct hitch *hitch)
{
    static const char *const openings[] = {
        [EVIDENCE_CPU_TIME] = "the app worked for",
        [EVIDENCE_UNEVEN_CPU_TIME] = "the app worked for",
        [EVIDENCE_COMPILE_TIME] = "creating pipelines and shaders took",
        [EVIDENCE_GPU_TIME] = "the GPU took",
        [EVIDENCE_SYNC_TIME] = "the app waited on fences, semaphores or idle for",
        [EVIDENCE_BLOCKED_TIME] = "acquire and present blocked for",
        [EVIDENCE_HELD_TIME] = "the layer held the app for",
        [EVIDENCE_NEW_SWAPCHAIN] = "the first present to a new swapchain came after",
        [EVIDENCE_READY_WAIT] = "the finished frame waited",
        [EVIDENCE_LATENCY] = "the frame was presented in time but shown after",
    };
    const struct frame *frame = &span.frames[hitch->culprit];
    const struct swapchain *swapchain = &log->swapchains[frame->swapchain];
    double creation = swapchain->create_end - swapchain->create_begin;
    double calls = frame_get(frame, COMPILE_COUNT), elsewhere = frame_get(frame, OTHER_COMPILE);
    struct sentence evidence = {""};

    if (hitch->evidence == EVIDENCE_NONE) {
        SAY(evidence, "%s",
            isnan(frame_get(frame, PRESENT_END))
                ? "the capture holds only frame times"
                : "no measured step was slow enough to explain it");
        return evidence;
    }
    bool waited = hitch->evidence == EVIDENCE_BLOCKED_TIME && frame_get(frame, PRESENT_WAIT) > 0;
    SAY(evidence, "%s %.1f ms",
        waited ? "acquire, present and present waits blocked for" : openings[hitch->evidence],
        hitch->measured / NS_PER_MS);
    if (hitch->evidence == EVIDENCE_COMPILE_TIME && calls > 0)
        SAY(evidence, " in %.0f call%s", calls, plural(calls));
    else if (hitch->evidence == EVIDENCE_UNEVEN_CPU_TIME)
        SAY(evidence, ", after only %.1f for the frame before", hitch->usual / NS_PER_MS);
    else if (!isnan(hitch->usual))
        SAY(evidence, ", usually %.1f", hitch->usual / NS_PER_MS);

    if (hitch->missed_refresh)
        SAY(evidence, ", enough to miss a refresh");
    if (hitch->measured > hitch->duration + NS_PER_MS)
        SAY(evidence, "; that began before the hitch did");
    if (hitch->evidence == EVIDENCE_NEW_SWAPCHAIN && creation >= 0)
        SAY(evidence, "; creating it took %.1f ms", creation / NS_PER_MS);
    if (hitch->evidence == EVIDENCE_CPU_TIME && elsewhere > hitch->measured / 2)
        SAY(evidence, "; other threads compiled for %.1f ms meanwhile", elsewhere / NS_PER_MS);
    if (hitch->cause == CAUSE_UNKNOWN && isnan(ready_time(span, hitch->culprit)) &&
        isnan(gpu_busy(span, hitch->culprit)) && !frame->imported)
        SAY(evidence, "; --gpu would tell the GPU from the display");
    return evidence;
}
