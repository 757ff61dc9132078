#include "system/live.h"

#include "base/memory.h"
#include "base/time.h"

#include <stdlib.h>
#include <string.h>

#define NEIGHBOURS 32
#define FEWEST_NEIGHBOURS 8
#define IN_FLIGHT 4
#define SIMILAR 1.2

static struct ps_live_frame *frame_ago(struct ps_live *live, size_t ago)
{
    return &live->frames[(live->count - 1 - ago) % PS_LIVE_FRAMES];
}

static size_t kept(const struct ps_live *live, size_t most)
{
    return live->count < most ? (size_t)live->count : most;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct spread {
    double middle, width;
    size_t count;
};

static struct spread spread_of(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), ascending);
    return count ? (struct spread){values[count / 2], values[3 * count / 4] - values[count / 4],
                                   count}
                 : (struct spread){NAN, NAN, 0};
}

static struct spread recent(struct ps_live *live, enum ps_live_metric metric, size_t frames)
{
    double values[PS_LIVE_FRAMES];
    size_t count = 0;
    for (size_t ago = 0; ago < kept(live, frames); ago++) {
        values[count] = frame_ago(live, ago)->values[metric];
        count += !isnan(values[count]);
    }
    return spread_of(values, count);
}

static float since(int64_t from_ns, int64_t to_ns)
{
    return from_ns && to_ns ? (float)ps_max(to_ns - from_ns, 0) : NAN;
}

static void measure(struct ps_live *live, const struct ps_resolved_frame *resolved,
                    int64_t shown_ns, int64_t previous_ns)
{
    const struct ps_frame *frame = &resolved->frame;
    const struct ps_stall *own = resolved->stalls.own;
    int64_t begin_ns = frame->present.begin_ns;
    int64_t gpu_end_ns = frame->gpu.untimed ? 0 : resolved->gpu.span.end_ns;
    int64_t ready_ns = ps_max(resolved->outcome.stage_ns[PS_STAGE_QUEUE_END], gpu_end_ns);
    float acquiring =
        since(ps_max(frame->acquire.begin_ns, live->present_end_ns), frame->acquire.end_ns);
    float *values = frame_ago(live, 0)->values;

    values[PS_LIVE_FRAME_TIME] = since(previous_ns, begin_ns);
    values[PS_LIVE_INTERVAL] = since(live->shown_ns, shown_ns);
    values[PS_LIVE_LATENCY] = since(begin_ns, resolved->shown_ns);
    values[PS_LIVE_COMPILE] = (float)own[PS_STALL_COMPILE].ns;
    values[PS_LIVE_HELD] = (float)(frame->held_ns + frame->wait_held_ns);
    values[PS_LIVE_SYNC] = (float)own[PS_STALL_SYNC].ns;
    values[PS_LIVE_OTHER_SYNC] = (float)resolved->stalls.other[PS_STALL_SYNC].ns;
    values[PS_LIVE_BLOCKED] = since(previous_ns, live->present_end_ns) +
                              (isnan(acquiring) ? 0 : acquiring) +
                              (float)own[PS_STALL_PRESENT_WAIT].ns;
    values[PS_LIVE_CPU] = values[PS_LIVE_FRAME_TIME] - values[PS_LIVE_BLOCKED] -
                          values[PS_LIVE_HELD] - values[PS_LIVE_SYNC] - values[PS_LIVE_COMPILE];
    values[PS_LIVE_GPU_AT_LEAST] = resolved->gpu.span.end_ns ? (float)resolved->gpu.busy_ns : NAN;
    values[PS_LIVE_GPU] = gpu_end_ns ? (float)resolved->gpu.busy_ns
                                     : since(ps_max(begin_ns, live->ready_ns), ready_ns);
    values[PS_LIVE_READY_WAIT] = since(ready_ns ? ps_max(ready_ns, begin_ns) : 0, shown_ns);

    live->present_end_ns = frame->present.end_ns;
    live->ready_ns = ready_ns;
    if (resolved->outcome.status != PS_DISCARDED)
        live->shown_ns = shown_ns;
}

/* Returns what the newest interval should have been if it is a hitch, else NAN. */
static double expected_if_hitch(struct ps_live *live, enum ps_live_metric series)
{
    double interval = frame_ago(live, 0)->values[series];
    size_t similar = 0, count = 0;
    for (size_t ago = 1; ago < kept(live, PS_LIVE_FRAMES) && count < NEIGHBOURS; ago++) {
        double other = frame_ago(live, ago)->values[series];
        count += !isnan(other);
        similar += SIMILAR * other >= interval;
    }
    if (count < FEWEST_NEIGHBOURS || 8 * similar > count)
        return NAN;
    double expected = recent(live, series, PS_LIVE_FRAMES).middle;
    bool is_on_grid =
        series == PS_LIVE_INTERVAL && ps_is_whole_refreshes(interval / live->pace.refresh);
    double factor = is_on_grid ? PS_HITCH_FACTOR_ON_GRID : PS_HITCH_FACTOR_OFF_GRID;
    return interval >= factor * expected && interval - expected >= PS_LEAST_HITCH_EXCESS ? expected
                                                                                         : NAN;
}

static double excess_of(struct ps_live *live, size_t ago, enum ps_live_metric metric)
{
    return frame_ago(live, ago)->values[metric] - recent(live, metric, NEIGHBOURS).middle;
}

/* The step that overran the most, in the frames that were on their way. Waits count for less. */
static void find_suspect(struct ps_live *live, double overrun, double usual_interval)
{
    bool knows_gpu = !isnan(frame_ago(live, 0)->values[PS_LIVE_GPU]);
    const struct {
        enum ps_live_metric step;
        enum ps_cause suspect;
        double weight;
    } steps[] = {
        {PS_LIVE_GPU, PS_CAUSE_GPU, 1},
        {PS_LIVE_COMPILE, PS_CAUSE_COMPILE, 1},
        {PS_LIVE_READY_WAIT, PS_CAUSE_DISPLAY, 1},
        {PS_LIVE_HELD, PS_CAUSE_LIMITER, 0.6},
        {PS_LIVE_CPU, PS_CAUSE_CPU, 0.6},
        {PS_LIVE_SYNC, knows_gpu ? PS_CAUSE_UNKNOWN : PS_CAUSE_GPU, 0.6},
        {PS_LIVE_BLOCKED, PS_CAUSE_UNKNOWN, 0.6},
    };
    struct ps_suspicion *suspicion = &live->suspicion;
    double most = 0, longest = 0,
           least = fmax(overrun - ps_or_zero(live->pace.refresh), overrun / 2) / 2;

    for (size_t ago = 0; ago <= IN_FLIGHT && live->count - ago > live->unblamed; ago++) {
        longest = fmax(longest, frame_ago(live, ago)->values[PS_LIVE_FRAME_TIME]);
        for (size_t i = 0; i < PS_COUNT(steps); i++) {
            double excess = excess_of(live, ago, steps[i].step);
            if (!(excess >= least && excess * steps[i].weight > most))
                continue;
            most = excess * steps[i].weight;
            suspicion->suspect = steps[i].suspect;
            suspicion->excess = excess;
            suspicion->usual = frame_ago(live, ago)->values[steps[i].step] - excess;
            suspicion->is_gpu_timed = steps[i].step == PS_LIVE_GPU;
            suspicion->others_waited =
                !knows_gpu && excess_of(live, ago, PS_LIVE_OTHER_SYNC) >= excess / 2;
            live->slow_present_ns = frame_ago(live, ago)->present_ns;
        }
    }
    suspicion->kept_running =
        (double)(frame_ago(live, 0)->present_ns) >= suspicion->end - usual_interval &&
        longest < overrun / 2;
}

void ps_live_frame(struct ps_live *live, const struct ps_stream *stream,
                   const struct ps_resolved_frame *resolved)
{
    bool is_timed = ps_display_stage(stream->facts.stages) != PS_STAGE_WAIT_END &&
                    resolved->outcome.status == PS_DISPLAYED;
    int64_t shown_ns = is_timed ? resolved->shown_ns : 0;
    int64_t previous_ns = live->count ? frame_ago(live, 0)->present_ns : 0;
    live->count++;
    struct ps_live_frame *newest = frame_ago(live, 0);
    newest->present_ns = resolved->frame.present.begin_ns;
    newest->is_discarded = resolved->outcome.status == PS_DISCARDED;
    measure(live, resolved, shown_ns, previous_ns);
    live->pace.mode = resolved->frame.mode;
    live->pace.refresh = stream->refresh.duration_ns ? (double)stream->refresh.duration_ns : NAN;
    live->pace.pacing_period = stream->pacing.period_ns ? (double)stream->pacing.period_ns : NAN;

    enum ps_live_metric series =
        shown_ns || newest->is_discarded ? PS_LIVE_INTERVAL : PS_LIVE_FRAME_TIME;
    double interval = newest->values[series];
    double expected = interval >= PS_LEAST_HITCH_EXCESS ? expected_if_hitch(live, series) : NAN;
    if (isnan(expected))
        return;
    live->verdict.hitch_ns = (int64_t)interval;
    live->verdict.hitch_end_ns = shown_ns ? shown_ns : newest->present_ns;
    live->suspicion = (struct ps_suspicion){
        .suspect = PS_CAUSE_UNKNOWN,
        .begin = (double)live->verdict.hitch_end_ns - interval,
        .end = (double)live->verdict.hitch_end_ns,
        .excess = interval - expected,
        .usual = expected,
        .is_translated = live->is_translated,
        .has_software_gpu = ps_is_software_renderer(stream->facts.gpu) &&
                            !strcasestr(stream->facts.driver, "simulated"),
    };
    find_suspect(live, interval - expected, expected);
    live->unblamed = live->count;
    live->is_settled = false;
}

static void judge_hitch(struct ps_live *live, struct ps_monitor *monitor)
{
    struct ps_sample close_ups[PS_RECENT_SAMPLES], readings[PS_RECENT_SAMPLES];
    struct ps_suspicion suspicion = live->suspicion;
    struct ps_samples samples[PS_SAMPLE_KINDS] = {
        [PS_CLOSE_UP] = {close_ups, ps_monitor_recent(monitor, PS_CLOSE_UP, close_ups)},
        [PS_READING] = {readings, ps_monitor_recent(monitor, PS_READING, readings)},
    };
    ps_gather_samples(&suspicion, samples, (double)live->slow_present_ns);

    struct ps_finding finding = ps_find_cause(&suspicion);
    const char *thread = finding.thread ? finding.thread->name : "";
    live->verdict.cause = finding.cause;
    memcpy(live->verdict.thread, thread, strlen(thread) + 1);
    live->is_settled = suspicion.close_up != NULL;
}

static void measure_blocks(struct ps_live *live, struct ps_pace *pace)
{
    double blocks[PS_LIVE_FRAMES / PS_BLOCK_FRAMES];
    size_t frames = kept(live, PS_LIVE_FRAMES) - 1, count = frames / PS_BLOCK_FRAMES;
    for (size_t i = 0; i < count; i++)
        blocks[i] = (double)(frame_ago(live, i * PS_BLOCK_FRAMES)->present_ns -
                             frame_ago(live, (i + 1) * PS_BLOCK_FRAMES)->present_ns) /
                    PS_BLOCK_FRAMES;
    struct spread spread = spread_of(blocks, count);
    pace->block = spread.middle;
    pace->block_width = spread.width;
    pace->mean_frame =
        (double)(frame_ago(live, 0)->present_ns - frame_ago(live, frames)->present_ns) /
        (double)frames;
}

static enum ps_bound judge_pace(struct ps_live *live, struct ps_monitor *monitor)
{
    struct ps_sample tallies[PS_RECENT_SAMPLES];
    size_t count = ps_monitor_recent(monitor, PS_TALLY, tallies), discarded = 0;
    size_t frames = kept(live, PS_LIVE_FRAMES);
    struct spread frame = recent(live, PS_LIVE_FRAME_TIME, frames);
    struct spread latency = recent(live, PS_LIVE_LATENCY, frames);
    struct ps_pace pace = live->pace;

    for (size_t ago = 0; ago < frames; ago++)
        discarded += frame_ago(live, ago)->is_discarded;
    measure_blocks(live, &pace);
    pace.frame = frame.middle;
    pace.frame_width = frame.width;
    pace.cpu = recent(live, PS_LIVE_CPU, frames).middle;
    pace.blocked = recent(live, PS_LIVE_BLOCKED, frames).middle;
    pace.held = recent(live, PS_LIVE_HELD, frames).middle;
    pace.gpu = recent(live, PS_LIVE_GPU, frames).middle;
    pace.gpu_at_least = recent(live, PS_LIVE_GPU_AT_LEAST, frames).middle;
    pace.queue_depth = ceil(latency.middle / frame.middle);
    pace.discarded_percent = 100.0 * (double)discarded / (double)frames;
    pace.is_shown = 2 * latency.count > frames - discarded && 2 * discarded <= frames;
    pace.is_translated = live->is_translated;
    pace.load = ps_load_of(count ? &tallies[count - 1] : NULL);
    return ps_find_bound(&pace);
}

struct ps_live_verdict ps_live_verdict(struct ps_live *live, struct ps_monitor *monitor)
{
    if (live->verdict.hitch_ns && !live->is_settled)
        judge_hitch(live, monitor);
    if (live->count > PS_FEWEST_BLOCKS * PS_BLOCK_FRAMES)
        live->verdict.bound = judge_pace(live, monitor);
    return live->verdict;
}
