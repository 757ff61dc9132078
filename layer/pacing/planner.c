#include "pacing/planner.h"

#include "base/time.h"

#include <stdlib.h>

/* The queue has had time to fill after the first, and the second are measured. */
#define FILLING_FRAMES 16
#define BASELINE_FRAMES 8
#define MOST_UNANSWERED (PS_PLANNED_FRAMES - 32)
#define LONGEST_HOLD_NS (150 * PS_MS)
#define LEAST_CUSHION_NS (250 * PS_US)
#define SURE_LEAD_NS (500 * PS_US)
/* A later start is approached by this share of a frame at a time, which the eye does not see. */
#define EASING_DIVISOR 8
/* Frames on a variable refresh are longer than its shortest by this share. */
#define RANGE_DIVISOR 70
#define FIRST_PROBE_GAP_NS (2 * PS_SECOND)
#define LONGEST_PROBE_GAP_NS (32 * PS_SECOND)
#define AUDIT_NS (2 * PS_SECOND)
#define MOST_LOST_NS (AUDIT_NS / 20)
#define FIRST_REST_NS PS_SECOND
#define LONGEST_REST_NS (32 * PS_SECOND)

static struct ps_planned *planned(struct ps_planner *planner, uint64_t number)
{
    return &planner->frames[number % PS_PLANNED_FRAMES];
}

static void measure_baseline(struct ps_baseline *baseline, const struct ps_result *result)
{
    if (baseline->count == FILLING_FRAMES + BASELINE_FRAMES)
        return;
    if (++baseline->count == FILLING_FRAMES)
        baseline->first_shown_ns = result->shown_ns;
    if (baseline->count > FILLING_FRAMES && result->shown_ns)
        baseline->latency_ns += result->shown_ns - result->present.begin_ns;
    baseline->shown_ns = result->shown_ns;
}

static void audit(struct ps_audit *audit, int64_t now_ns, int64_t lost_ns)
{
    if (now_ns - audit->since_ns > AUDIT_NS) {
        audit->since_ns = now_ns;
        audit->lost_ns = 0;
    }
    audit->lost_ns += now_ns < audit->until_ns ? 0 : lost_ns;
    if (audit->lost_ns <= MOST_LOST_NS)
        return;
    bool is_relapse = audit->rest_ns && now_ns - audit->until_ns < 2 * AUDIT_NS;
    audit->rest_ns = is_relapse ? ps_min(2 * audit->rest_ns, LONGEST_REST_NS) : FIRST_REST_NS;
    audit->until_ns = now_ns + audit->rest_ns;
    audit->lost_ns = 0;
}

/* Returns the time that the frame may have lost by being held. */
static int64_t judge(struct ps_planner *planner, const struct ps_planned *frame,
                     const struct ps_result *result, int64_t shown_before_ns)
{
    const struct ps_workload *load = &planner->load;
    int64_t period_ns = ps_screen_period(&planner->screen);
    if (frame->rule == PS_START_FOR_GPU) {
        int64_t gpu_ns = ps_workload_gpu(load);
        int64_t spare_ns =
            ps_max(ps_max(planner->interval_ns, (int64_t)planner->cap_ns) - gpu_ns, 0);
        int64_t idle_ns = ps_clamp(load->gpu_idle_ns - spare_ns, 0, frame->held_ns);
        /* This settles where the GPU is idle for about a hundredth of the time. */
        int64_t change_ns =
            (ps_min(idle_ns, gpu_ns / 6) - gpu_ns / 200) / 2 - planner->cushion_ns / 100;
        planner->cushion_ns = ps_clamp(planner->cushion_ns + change_ns, 0, 2 * gpu_ns);
        return ps_min(idle_ns, 2 * gpu_ns);
    }
    if (!frame->aim_ns || !result->shown_ns)
        return 0;
    /* A frame that is shown between two refreshes disproves a measured period. */
    int64_t early_ns = period_ns ? (frame->aim_ns - result->shown_ns) % period_ns : 0;
    if (early_ns > period_ns / 4 && early_ns < period_ns * 3 / 4 && !planner->cap_ns)
        planner->screen.measured_ns = 0;
    /* The frames behind a late one are late too, but leave no further refresh empty. */
    int64_t late_ns =
        result->shown_ns - ps_max(frame->aim_ns, shown_before_ns + planner->interval_ns);
    bool is_ours =
        frame->held_ns && !load->is_hitch && frame->aim_ns > shown_before_ns + period_ns / 2;
    return is_ours && late_ns > ps_screen_tolerance(&planner->screen)
               ? ps_min(ps_min(late_ns, period_ns), AUDIT_NS / 120)
               : 0;
}

void ps_planner_learn(struct ps_planner *planner, const struct ps_result *result)
{
    const struct ps_planned *frame = planned(planner, result->number);
    if (frame->number != result->number || !frame->start_ns)
        return;
    int64_t shown_before_ns = ps_screen_last_shown(&planner->screen);
    planner->learned = result->number + 1;
    ps_workload_learn(&planner->load, result, frame->start_ns, planner->interval_ns);
    ps_screen_learn(&planner->screen,
                    &(struct ps_showing){result->number, planner->load.ready_ns, result->shown_ns,
                                         frame->aim_ns, frame->rule,
                                         frame->aim_ns ? planner->load.spare_ns : 0});
    if (planner->rule && !frame->rule)
        measure_baseline(&planner->baselines[planner->rule], result);
    audit(&planner->audit, planner->load.ready_ns, judge(planner, frame, result, shown_before_ns));
}

/* The refreshes that each frame gets under the cap, or 0 if they vary. */
static int64_t whole_refreshes(double cap_ns, int64_t period_ns)
{
    int64_t count = (int64_t)(cap_ns / (double)period_ns + 0.5);
    if (cap_ns < (double)period_ns)
        return 1;
    return llabs(count * period_ns - (int64_t)cap_ns) <= (int64_t)cap_ns / 500 ? count : 0;
}

static int64_t interval_of(const struct ps_presenting *frame, int64_t period_ns)
{
    int64_t cap_ns = (int64_t)frame->cap_ns;
    if (!period_ns || frame->refresh.mode == PS_REFRESH_VARIABLE)
        return period_ns ? ps_max(period_ns, cap_ns) : 0;
    return ps_max(whole_refreshes(frame->cap_ns, period_ns), cap_ns / period_ns) * period_ns;
}

/* Each test leans to the rule in force, lest work that is on the edge flip between two. */
static enum ps_start_rule choose_rule(const struct ps_planner *planner,
                                      const struct ps_presenting *frame, bool has_vsync,
                                      const char **reason)
{
    const struct ps_workload *load = &planner->load;
    int64_t cpu_ns = ps_usual(&load->cpu), gpu_ns = ps_usual(&load->gpu);
    int64_t interval_ns = planner->interval_ns;
    bool was_gpu_bound = planner->rule == PS_START_FOR_GPU;
    bool is_answered = planner->screen.shown_count &&
                       frame->number - planner->screen.shown_number < MOST_UNANSWERED;
    bool keeps_up = gpu_ns * 100 < interval_ns * (was_gpu_bound ? 94 : 97) &&
                    cpu_ns * 100 < interval_ns * (planner->rule ? 104 : 101);
    if (keeps_up && is_answered)
        return frame->refresh.mode == PS_REFRESH_VARIABLE ? PS_START_FOR_RANGE
                                                          : PS_START_FOR_REFRESH;
    /* The app's own wait for the GPU looks like work, and takes as long as the GPU does. */
    int64_t others_ns = ps_max(cpu_ns, (int64_t)frame->cap_ns);
    if (gpu_ns * 100 > others_ns * (was_gpu_bound ? 85 : 92) && !keeps_up &&
        (!has_vsync || interval_ns))
        return PS_START_FOR_GPU;

    /* The refresh may yet be measured. */
    if (has_vsync && !interval_ns && load->count < UINT64_C(3) * PS_SCREEN_INTERVALS)
        return PS_START_FREELY;
    if (has_vsync && !is_answered)
        *reason = "no display times are coming; the window may be hidden";
    else if (has_vsync && !interval_ns)
        *reason = "the refresh rate is not reported, and no frames are seen to queue";
    else if (!has_vsync && cpu_ns < (int64_t)frame->cap_ns && load->knows_gpu)
        *reason = "without vsync, the frame cap already keeps frames from queueing";
    else if (!load->knows_gpu)
        *reason = "the display does not hold the app back, and the GPU's times are not known";
    else
        *reason = "the app's own work sets the rate, so no frames queue";
    return PS_START_FREELY;
}

struct outlook {
    int64_t ready_ns, shown_ns;
};

static int64_t round_up(int64_t time_ns, int64_t origin_ns, int64_t period_ns)
{
    return origin_ns + (time_ns - origin_ns + period_ns - 1) / period_ns * period_ns;
}

/*
 * What will become of the newest frame. It errs early, which queues a frame for a moment, where to
 * err late would leave a refresh empty. So it counts little of the screen's lead, which may have
 * shrunk.
 */
static struct outlook look_ahead(struct ps_planner *planner, const struct ps_presenting *frame)
{
    const struct ps_screen *screen = &planner->screen;
    bool is_gpu_bound = planner->rule == PS_START_FOR_GPU;
    int64_t gpu_ns = is_gpu_bound ? ps_workload_gpu(&planner->load) : ps_least(&planner->load.gpu);
    int64_t tail_ns = ps_least(&planner->load.tail);
    int64_t period_ns = planner->interval_ns && screen->shown_count ? ps_screen_period(screen) : 0;
    int64_t lead_ns = ps_min(screen->proven_ns / 2, SURE_LEAD_NS);
    bool is_fixed = period_ns && frame->refresh.mode != PS_REFRESH_VARIABLE;

    struct outlook outlook = {planner->load.ready_ns, is_fixed ? ps_screen_last_refresh(screen)
                                                               : ps_screen_last_shown(screen)};
    for (uint64_t number = planner->learned; number <= frame->number; number++) {
        outlook.ready_ns =
            ps_max(planned(planner, number)->begin_ns + tail_ns, outlook.ready_ns + gpu_ns);
        int64_t earliest_ns = ps_max(outlook.ready_ns + lead_ns, outlook.shown_ns + period_ns);
        outlook.shown_ns =
            is_fixed ? round_up(earliest_ns, outlook.shown_ns, period_ns) : earliest_ns;
    }
    return outlook;
}

static int64_t follow_budget(struct ps_planner *planner)
{
    /* The work and the compositor are rarely slow at once, so they share one margin. */
    int64_t work_ns = ps_workload_most(&planner->load);
    int64_t shared_ns =
        ps_clamp(work_ns - ps_usual(&planner->load.work), 0, ps_screen_margin(&planner->screen));
    int64_t needed_ns = work_ns + ps_screen_lead(&planner->screen) - shared_ns;
    int64_t eased_ns = planner->budget_ns - planner->interval_ns / EASING_DIVISOR;
    return planner->budget_ns = ps_clamp(eased_ns, needed_ns, needed_ns + planner->interval_ns);
}

static int64_t next_refresh(struct ps_planner *planner, int64_t shown_ns)
{
    int64_t period_ns = ps_screen_period(&planner->screen);
    int64_t whole = whole_refreshes(planner->cap_ns, period_ns);
    if (whole == 1)
        return shown_ns + period_ns;
    /* One late frame does not shift the cap's slots. */
    double step_ns = whole ? (double)(whole * period_ns) : planner->cap_ns;
    double least_ns = (double)(shown_ns - period_ns);
    planner->due_ns = (planner->due_ns > least_ns ? planner->due_ns : least_ns) + step_ns;
    int64_t aim_ns = round_up(ps_max((int64_t)planner->due_ns - period_ns / 2, shown_ns + 1),
                              shown_ns, period_ns);
    if (whole)
        planner->due_ns = (double)aim_ns;
    return aim_ns;
}

/* Paced frames would hide that a measured period is too long, so now and then one starts early. */
static int64_t head_start(struct ps_planner *planner, int64_t now_ns)
{
    if (!planner->screen.measured_ns || planner->cap_ns) {
        planner->probe_gap_ns = 0;
        return 0;
    }
    if (planner->probe_gap_ns && now_ns < planner->probe_ns)
        return 0;
    bool is_first = !planner->probe_gap_ns;
    planner->probe_gap_ns =
        ps_clamp(2 * planner->probe_gap_ns, FIRST_PROBE_GAP_NS, LONGEST_PROBE_GAP_NS);
    planner->probe_ns = now_ns + planner->probe_gap_ns;
    return is_first ? 0 : planner->screen.measured_ns * 2 / 3;
}

/* A little lateness is made up. */
static int64_t in_step(const struct ps_planner *planner, int64_t step_ns,
                       const struct ps_presenting *frame)
{
    return ps_max(planner->plan.start_ns + step_ns, frame->begin_ns - step_ns / 2);
}

static void plan_start(struct ps_planner *planner, const struct ps_presenting *frame,
                       struct ps_plan *plan)
{
    struct outlook outlook = look_ahead(planner, frame);
    int64_t period_ns = ps_screen_period(&planner->screen);
    if (plan->rule == PS_START_FOR_REFRESH) {
        planner->aim_ns = next_refresh(planner, outlook.shown_ns);
        plan->step_ns = planner->interval_ns;
        plan->start_ns =
            planner->aim_ns - follow_budget(planner) - head_start(planner, frame->begin_ns);
    } else if (plan->rule == PS_START_FOR_RANGE) {
        plan->step_ns = ps_max(period_ns + period_ns / RANGE_DIVISOR, (int64_t)frame->cap_ns);
        int64_t paced_ns = in_step(planner, plan->step_ns, frame);
        /* The pace keeps the queue empty. The second term empties one that has formed. */
        plan->start_ns =
            ps_max(paced_ns, outlook.shown_ns + period_ns * 7 / 8 - follow_budget(planner));
    } else {
        int64_t ready_ns = outlook.ready_ns + (plan->step_ns = ps_workload_gpu(&planner->load));
        /* A GPU that only just keeps up would still fill the queue for the screen. */
        if (planner->interval_ns && outlook.shown_ns)
            ready_ns = ps_max(ready_ns, outlook.shown_ns - period_ns / 2);
        plan->start_ns =
            ready_ns - ps_usual(&planner->load.work) - LEAST_CUSHION_NS - planner->cushion_ns;
        if (frame->cap_ns > 0)
            plan->start_ns =
                ps_max(plan->start_ns, in_step(planner, (int64_t)frame->cap_ns, frame));
        plan->step_ns = ps_max(plan->step_ns, (int64_t)frame->cap_ns);
    }
    plan->start_ns =
        ps_min(plan->start_ns, frame->begin_ns + LONGEST_HOLD_NS + (int64_t)frame->cap_ns);
}

/* A queue holds so many frames, so its latency is taken to go with their length. */
static int64_t unheld_latency(const struct ps_baseline *baseline, const struct ps_plan *plan)
{
    int64_t span_ns = baseline->shown_ns - baseline->first_shown_ns;
    if (!baseline->first_shown_ns || span_ns <= 0)
        return 0;
    return plan->rule == PS_START_FOR_GPU
               ? (int64_t)((double)baseline->latency_ns / (double)span_ns * (double)plan->step_ns)
               : baseline->latency_ns / BASELINE_FRAMES;
}

static void follow_situation(struct ps_planner *planner, const struct ps_presenting *frame,
                             bool has_vsync)
{
    int64_t interval_ns = has_vsync ? interval_of(frame, ps_screen_period(&planner->screen)) : 0;
    if (llabs(interval_ns - planner->interval_ns) > interval_ns / 20) {
        for (int rule = 0; rule < PS_START_RULES; rule++)
            planner->baselines[rule] = (struct ps_baseline){0};
    }
    planner->interval_ns = interval_ns;
    planner->cap_ns = frame->cap_ns;
}

struct ps_plan ps_planner_plan(struct ps_planner *planner, const struct ps_presenting *frame)
{
    *planned(planner, frame->number) =
        (struct ps_planned){frame->number,   frame->start_ns, frame->held_ns,
                            frame->begin_ns, planner->aim_ns, planner->plan.rule};
    ps_screen_report(&planner->screen, frame->refresh.duration_ns);
    bool has_vsync = frame->vsync == PS_VSYNC_HIDDEN ? planner->screen.queueing > 0
                                                     : frame->vsync == PS_VSYNC_ON;
    follow_situation(planner, frame, has_vsync);
    if (planner->aim_ns && frame->held_ns)
        ps_workload_foresee(&planner->load, frame->begin_ns - frame->start_ns,
                            planner->interval_ns);

    struct ps_plan plan = {0};
    enum ps_start_rule rule = PS_START_FREELY;
    if (planner->load.count >= PS_RECENT_FRAMES &&
        frame->number - planner->learned < MOST_UNANSWERED)
        rule = choose_rule(planner, frame, has_vsync, &plan.reason);
    else if (planner->load.count >= PS_RECENT_FRAMES)
        plan.reason = "no display times are coming; the window may be hidden";
    struct ps_baseline *baseline = &planner->baselines[rule];
    bool is_watched = baseline->count < FILLING_FRAMES + BASELINE_FRAMES;
    if (rule != planner->rule && is_watched)
        *baseline = (struct ps_baseline){0};
    planner->rule = rule;
    planner->aim_ns = 0;

    if (rule && frame->begin_ns < planner->audit.until_ns) {
        plan.reason = "holding the app cost it frames, so it rests";
    } else if (rule && !is_watched) {
        plan.rule = rule;
        plan_start(planner, frame, &plan);
        plan.unheld_ns = unheld_latency(baseline, &plan);
    }
    if (!plan.rule)
        planner->budget_ns = 0;
    return planner->plan = plan;
}
