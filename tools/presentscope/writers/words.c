#include "writers/words.h"

#include "writers/evidence.h"
#include "writers/input_words.h"

const struct name budget_names[] = {
    [BUDGET_INPUT] = {"input", "input to frame start"},
    [BUDGET_TO_PRESENT] = {"app", "frame start to present"},
    [BUDGET_APP] = {"cpu", "app"},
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

const struct name finding_names[] = {
    [FINDING_NONE] = {NULL, NULL},
    [FINDING_INCONCLUSIVE] = {"inconclusive", "inconclusive"},
    [FINDING_SAME] = {"same", "no clear difference"},
    [FINDING_BETTER] = {"better", "better"},
    [FINDING_WORSE] = {"worse", "worse"},
};

const char *const bound_keys[] = {"unknown", "cpu", "gpu", "display", "limiter", "app_limit"};

const char *const stage_labels[] = {
    [PS_STAGE_NONE] = "a stage that the log does not name",
    [PS_STAGE_WAIT_END] = "the end of a present wait (an estimate)",
    [PS_STAGE_DEQUEUED] = "leaving the present queue (before display)",
    [PS_STAGE_PIXEL_OUT] = "first pixel out",
    [PS_STAGE_PIXEL_VISIBLE] = "first pixel visible",
};

const char *const run_end_labels[] = {
    [ENDED_UNKNOWN] = "It is not known how the run ended, or it has not yet",
    [ENDED_EXIT] = "The app ended by itself",
    [ENDED_STOPPED] = "The run was stopped",
    [ENDED_CRASH] = "The app crashed",
    [ENDED_HANG] = "The app hung, and was ended",
    [ENDED_KILLED] = "The app was killed",
    [ENDED_LIMIT] = "The log was cut short by its size limit or a low disk",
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

double printed_percent(size_t count, size_t total)
{
    return count == total ? 100 : fmin(fmax(100.0 * count / total, 0.1), 99.9);
}

double hitch_second(const struct log *log, const struct hitch *hitch)
{
    return (hitch->begin - log->origin) / NS_PER_S;
}

static void say_bound(struct sentence *verdict, const struct summary *summary)
{
    const char *opening = ps_bound_labels[summary->bound];
    double depth = round(summary->queue_depth.p50);
    double overall = fmin(summary->presented.mean, summary->rendered),
           started = summary->startup.fps_after;
    double steady = rate_between_hitches(summary);

    SAY(*verdict, "%s at ", opening ? opening : "Runs");
    if (steady > 1.03 * started)
        SAY(*verdict, "%.1f fps between hitches, %.1f in all", steady, overall);
    else if (summary->startup.frames && started > 1.005 * overall)
        SAY(*verdict, "%.1f fps after start-up, %.1f in all", started, overall);
    else
        SAY(*verdict, "%.1f fps", overall);
    if (summary->multipliers.displayed > 1 && !isnan(summary->displayed.mean))
        SAY(*verdict, " (%.1f displayed with generated frames)", summary->displayed.mean);
    else if (!isnan(summary->rendered))
        SAY(*verdict, " (without generated frames)");
    else if (summary->displayed.mean < 0.98 * overall)
        SAY(*verdict, " (%.1f displayed)", summary->displayed.mean);
    if (!isnan(depth))
        SAY(*verdict, ", with the queue %.0f frame%s deep", depth, plural(depth));
    SAY(*verdict, ". ");
}

static void say_latency(struct sentence *verdict, const struct summary *summary)
{
    double median = summary->latency.p50 / NS_PER_MS;

    if (summary->latency_is_lower_bound) {
        SAY(*verdict, "Latency is not known: there is only a lower bound.");
        return;
    }
    if (summary->latency.count == 0)
        SAY(*verdict, "Latency was not measured.");
    else if (summary->latency_is_estimate)
        SAY(*verdict, "A typical frame takes an estimated %.1f ms from present to screen.", median);
    else
        SAY(*verdict, "A typical frame takes %.1f ms from present to screen.", median);
    say_input_latency(verdict, summary);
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
        SAY(*verdict, " %.0f ms", worst->duration / NS_PER_MS);
        if (worst->frames > 1)
            SAY(*verdict, " over %zu frames", worst->frames);
        SAY(*verdict, " (%s%s).", worst->cause == PS_CAUSE_UNKNOWN ? "cause " : "",
            ps_cause_names[worst->cause].label);
        say_rhythm(verdict, summary);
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
        SAY(*verdict, " The cadence is uneven but regular%s: one frame in %.0f takes %.0f ms.",
            summary->frame_time.p50 < 0.75 * summary->frame_time.mean ? ", as with frame generation"
                                                                      : "",
            cadence_period(cadence), cadence->total_time / cadence->count / NS_PER_MS);
}

static void say_idle(struct sentence *verdict, const struct summary *summary)
{
    const struct idle_time *idle = &summary->idle;

    if (idle_total(summary) > 0)
        SAY(*verdict, " It was idle for %.1f s (%s%s%s), which the figures leave out.",
            fmax(idle_total(summary) / NS_PER_S, 0.1),
            idle->waiting > 0 ? "waiting for events" : "",
            idle->waiting > 0 && idle->hidden > 0 ? ", or " : "", idle->hidden > 0 ? "hidden" : "");
}

static void say_end(struct sentence *verdict, const struct summary *summary)
{
    if (summary->overdue > 0)
        SAY(*verdict, " No frame came in the last %.1f s.", summary->overdue / NS_PER_S);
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
    } else if (summary->span.count == 0) {
        SAY(verdict, "%s",
            summary->hitches.count ? "No frame was presented in this range."
                                   : "No frames were logged.");
    }
    if (verdict.text[0]) {
        if (summary->hitches.count)
            say_hitches(&verdict, summary);
        return verdict;
    }
    if (!isnan(summary->presented.mean))
        say_bound(&verdict, summary);
    say_latency(&verdict, summary);
    say_hitches(&verdict, summary);
    say_other_slow_frames(&verdict, summary);
    say_idle(&verdict, summary);
    say_end(&verdict, summary);
    return verdict;
}
