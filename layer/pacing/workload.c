#include "pacing/workload.h"

#include "base/time.h"

/* A queue of three images would not have hidden more. */
#define HITCH_INTERVALS 2
/* An image is free within this time of the next one's display. */
#define RELEASE_NS (2 * PS_MS)

int64_t ps_usual(const struct ps_recent *recent)
{
    int64_t sum_ns = 0, highest_ns = 0;
    for (int i = 0; i < PS_RECENT_FRAMES; i++) {
        sum_ns += recent->values_ns[i];
        highest_ns = ps_max(highest_ns, recent->values_ns[i]);
    }
    return (sum_ns - highest_ns) / (PS_RECENT_FRAMES - 1);
}

int64_t ps_least(const struct ps_recent *recent)
{
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < PS_RECENT_FRAMES; i++)
        least_ns = ps_min(least_ns, recent->values_ns[i]);
    return least_ns;
}

static bool is_hitch(const struct ps_workload *load, int64_t work_ns, int64_t interval_ns)
{
    int64_t usual_ns = ps_usual(&load->work);
    return work_ns > usual_ns + HITCH_INTERVALS * (interval_ns ? interval_ns : usual_ns);
}

/* A wait for the screen is no work, since a later start would only have shortened it. */
static int64_t needless_wait(const struct ps_workload *load, const struct ps_result *result,
                             int64_t start_ns)
{
    bool awaited_screen = result->acquire.end_ns < load->shown_ns + RELEASE_NS;
    int64_t acquire_ns = result->acquire.end_ns - ps_max(result->acquire.begin_ns, start_ns);
    return (awaited_screen ? ps_max(acquire_ns, 0) : 0) + result->present_wait_ns;
}

void ps_workload_learn(struct ps_workload *load, const struct ps_result *result, int64_t start_ns,
                       int64_t interval_ns)
{
    int64_t begin_ns = result->present.begin_ns;
    int64_t ready_ns = result->ready_ns ? result->ready_ns : result->present.end_ns;
    int64_t free_ns = ps_min(load->ready_ns, ready_ns);
    /* Without the GPU's own times, all of its work is taken to come with the present. */
    int64_t busy_ns =
        result->gpu_busy_ns ? result->gpu_busy_ns : ready_ns - ps_max(begin_ns, free_ns);
    int64_t queued_ns =
        ps_max(ps_max(ps_min(result->gpu_queued_ns, free_ns - start_ns), free_ns - begin_ns), 0);
    int64_t waited_ns = needless_wait(load, result, start_ns);
    int64_t work_ns = ps_max(ready_ns - start_ns - queued_ns - waited_ns, 0);
    int64_t cpu_ns =
        ps_max(result->present.end_ns - ps_max(start_ns, load->returned_ns) - waited_ns, 0);

    load->spare_ns = ps_max(ps_workload_most(load) - work_ns, 0);
    load->is_hitch = is_hitch(load, work_ns, interval_ns);
    /* A scene that cannot keep up says nothing of the one that follows it. */
    bool keeps_up = ps_max(ps_usual(&load->cpu), ps_usual(&load->gpu)) < interval_ns * 21 / 20;
    if (keeps_up && !load->is_hitch)
        ps_peaks_note(&load->peaks, ready_ns, work_ns + load->backlog_ns);
    load->backlog_ns =
        load->is_hitch
            ? 0
            : ps_clamp(load->backlog_ns * 15 / 16 + ps_max(cpu_ns, busy_ns) - interval_ns, 0,
                       interval_ns);

    unsigned slot = load->count++ % PS_RECENT_FRAMES;
    load->cpu.values_ns[slot] = cpu_ns;
    load->gpu.values_ns[slot] = result->ready_ns ? busy_ns : 0;
    load->work.values_ns[slot] = work_ns;
    load->tail.values_ns[slot] = ps_max(ready_ns - begin_ns - queued_ns, 0);
    load->gpu_idle_ns = ps_max(ready_ns - free_ns - busy_ns, 0);
    load->returned_ns = result->present.end_ns;
    load->ready_ns = ready_ns;
    load->shown_ns = result->shown_ns;
    load->knows_gpu = result->ready_ns;
}

int64_t ps_workload_most(const struct ps_workload *load)
{
    /* The next record lies a little beyond the last. */
    int64_t peak_ns = ps_peaks_expected(&load->peaks);
    return peak_ns + ps_max(peak_ns - ps_usual(&load->work), 0) / 4;
}

int64_t ps_workload_gpu(const struct ps_workload *load)
{
    int64_t usual_ns = ps_usual(&load->gpu);
    int64_t newest_ns = ps_max(load->gpu.values_ns[(load->count - 1) % PS_RECENT_FRAMES],
                               load->gpu.values_ns[(load->count - 2) % PS_RECENT_FRAMES]);
    return newest_ns < usual_ns * 3 / 4 ? newest_ns : usual_ns;
}

void ps_workload_foresee(struct ps_workload *load, int64_t cpu_ns, int64_t interval_ns)
{
    int64_t work_ns = cpu_ns + ps_least(&load->tail);
    if (!is_hitch(load, work_ns, interval_ns))
        ps_peaks_raise(&load->peaks, work_ns);
}
