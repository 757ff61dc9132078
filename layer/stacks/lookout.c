#include "stacks/lookout.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/time.h"
#include "stacks/episode.h"
#include "system/files.h"

#include <presentscope/causes.h>
#include <stdlib.h>
#include <unistd.h>

#define RECENT_FRAMES 15
#define LEAST_FRAMES 3
#define LONG_DELAY_NS (30 * PS_MS)
#define FIRST_INTERIM_NS PS_SECOND

#define SHORTEST_REST_NS (8 * PS_MS)
#define LONGEST_REST_NS (20 * PS_MS) /* well within what a thread's ring holds */
#define AT_REST_NS (2 * PS_SECOND)
#define IDLE_REST_NS (100 * PS_MS)

#define MOST_COPIED ((size_t)24 << 20)

/* In bytes of the log. A frame's line has over four times what its present earns. */
#define EARNED_BY_PRESENT 45
#define MOST_EARNED_IN_SECOND 12000 /* which also bounds the work of unwinding */
#define MOST_CREDIT (48 << 10)
#define SMALLEST_PROFILE 1500
#define LARGEST_PROFILE 8000
#define BYTES_PER_MS 100 /* of the frame's excess */

struct ps_lookout {
    struct ps_presents *presents;
    ps_stacks_sink *sink;
    void *owner;
    bool is_ready, has_told_reason;

    uint64_t seen; /* presents */
    struct ps_frame_start frame;
    int64_t recent_ns[RECENT_FRAMES], recent_count;
    int64_t credit, interim_ns;

    struct ps_probes probes;
    struct ps_episode episode;
};

struct ps_lookout *ps_lookout_create(struct ps_presents *presents, ps_stacks_sink *sink,
                                     void *owner)
{
    struct ps_lookout *lookout = calloc(1, sizeof(*lookout));
    if (!lookout)
        return NULL;
    lookout->presents = presents;
    lookout->sink = sink;
    lookout->owner = owner;
    lookout->seen = atomic_load(&presents->count);
    lookout->credit = MOST_CREDIT;
    lookout->episode.probes = &lookout->probes;
    ps_modules_learn_home(&lookout->episode.unwinder.modules);
    return lookout;
}

static void post(struct ps_lookout *lookout, struct ps_stacks_note *stacks)
{
    if (!stacks) {
        ps_warn_out_of_memory();
        return;
    }
    lookout->credit -= (int64_t)ps_stacks_line_size(stacks);
    lookout->sink(lookout->owner, stacks);
}

static void tell(struct ps_lookout *lookout, const char *reason)
{
    struct ps_stacks_note *stacks = malloc(sizeof(*stacks));
    if (stacks)
        *stacks = (struct ps_stacks_note){
            {.kind = PS_NOTE_STACKS, .time_ns = ps_now(), .size = sizeof(*stacks)},
            .reason = reason};
    post(lookout, stacks);
}

/* From how long a frame is worth a profile. As credit runs low, it is kept for the longer ones. */
static int64_t least_frame_ns(int64_t usual_ns, int64_t credit)
{
    double factor =
        credit > MOST_CREDIT * 7 / 8 ? PS_HITCH_FACTOR_ON_GRID : PS_HITCH_FACTOR_OFF_GRID;
    int64_t excess_ns = credit > MOST_CREDIT / 4 ? (int64_t)PS_LEAST_HITCH_EXCESS : LONG_DELAY_NS;
    return ps_max((int64_t)(factor * (double)usual_ns), usual_ns + excess_ns);
}

static void open_if_worth_it(struct ps_lookout *lookout, int64_t frame_ns)
{
    if (lookout->episode.is_open || !lookout->frame.usual_ns ||
        lookout->credit < SMALLEST_PROFILE ||
        frame_ns < least_frame_ns(lookout->frame.usual_ns, lookout->credit))
        return;
    ps_episode_open(&lookout->episode, lookout->frame);
    lookout->interim_ns = ps_max(FIRST_INTERIM_NS, 2 * frame_ns);
}

static void report(struct ps_lookout *lookout, int64_t to_ns, bool is_over)
{
    if (lookout->probes.method == PS_STACKS_NONE) {
        tell(lookout, lookout->probes.reason);
        return;
    }
    int64_t excess_ms = (to_ns - lookout->frame.present_ns - lookout->frame.usual_ns) / PS_MS;
    int64_t bytes = ps_min(lookout->credit / 5, SMALLEST_PROFILE + BYTES_PER_MS * excess_ms);
    ps_episode_read_copies(&lookout->episode, is_over ? to_ns : PS_NEVER);
    post(lookout, ps_episode_note(&lookout->episode, to_ns,
                                  (size_t)ps_clamp(bytes, SMALLEST_PROFILE, LARGEST_PROFILE)));
}

static int64_t learn_usual_ns(struct ps_lookout *lookout, int64_t frame_ns)
{
    int64_t sorted[RECENT_FRAMES];
    lookout->recent_ns[lookout->recent_count++ % RECENT_FRAMES] = frame_ns;
    size_t count = (size_t)ps_min(lookout->recent_count, RECENT_FRAMES);
    qsort(memcpy(sorted, lookout->recent_ns, sizeof(sorted)), count, sizeof(*sorted),
          ps_compare_times);
    return count < LEAST_FRAMES ? 0 : sorted[(count - 1) / 2];
}

static void end_frame(struct ps_lookout *lookout, int64_t present_ns)
{
    struct ps_frame_start *frame = &lookout->frame;
    int64_t frame_ns = present_ns - frame->present_ns;
    open_if_worth_it(lookout, frame_ns);
    if (lookout->episode.is_open && frame_ns >= least_frame_ns(frame->usual_ns, MOST_CREDIT))
        report(lookout, present_ns, true);
    /* Frames that are only a little slow can be so common that no others would be left. */
    if (frame->usual_ns && frame_ns >= least_frame_ns(frame->usual_ns, MOST_CREDIT / 2))
        ps_episode_set_apart(&lookout->episode, *frame, present_ns);
    lookout->episode.is_open = false;

    if (frame->present_ns) {
        int64_t earned = ps_min(frame_ns, PS_SECOND) * MOST_EARNED_IN_SECOND / PS_SECOND;
        lookout->credit = ps_min(lookout->credit + ps_min(earned, EARNED_BY_PRESENT), MOST_CREDIT);
        frame->usual_ns = learn_usual_ns(lookout, frame_ns);
    }
    frame->present_ns = present_ns;
}

/* A time that is out of order is of another thread's present, or has yet to be written. */
static void follow_presents(struct ps_lookout *lookout, uint64_t count)
{
    if (count - lookout->seen > PS_RECENT_PRESENTS) {
        lookout->seen = count - PS_RECENT_PRESENTS / 2;
        lookout->frame = (struct ps_frame_start){0};
        lookout->episode.is_open = false;
    }
    for (; lookout->seen < count; lookout->seen++) {
        int64_t present_ns =
            atomic_load(&lookout->presents->times_ns[lookout->seen % PS_RECENT_PRESENTS]);
        if (present_ns > lookout->frame.present_ns)
            end_frame(lookout, present_ns);
    }
}

static void follow_late_frame(struct ps_lookout *lookout, int64_t now_ns)
{
    int64_t so_far_ns = now_ns - lookout->frame.present_ns;
    if (lookout->probes.method != PS_STACKS_NONE)
        ps_episode_read_sleepers(&lookout->episode);
    /* The app may be killed before this frame ends. */
    if (so_far_ns >= lookout->interim_ns && lookout->credit >= 2 * SMALLEST_PROFILE) {
        report(lookout, now_ns, false);
        lookout->interim_ns = 2 * so_far_ns;
    }
}

static void trim_copies(struct ps_lookout *lookout, int64_t now_ns)
{
    struct ps_stack_copies *copies = &lookout->probes.copies;
    int64_t from_ns = ps_max(lookout->frame.present_ns, now_ns - AT_REST_NS) -
                      ps_episode_past_ns(lookout->frame.usual_ns);
    const struct ps_stack_copy *unread = copies->unread;
    bool is_full = copies->size > MOST_COPIED;
    if (lookout->episode.is_open && unread && (is_full || unread->time_ns < now_ns - AT_REST_NS)) {
        ps_episode_read_copies(&lookout->episode, PS_NEVER);
        ps_copies_trim(copies, from_ns, MOST_COPIED / 2);
    } else if (!lookout->episode.is_open || !unread) {
        ps_copies_trim(copies, from_ns, MOST_COPIED);
    }
}

static int64_t rest_ns(const struct ps_lookout *lookout, int64_t now_ns)
{
    const struct ps_stack_copies *copies = &lookout->probes.copies;
    int64_t so_far_ns = now_ns - lookout->frame.present_ns;
    bool is_running = copies->oldest && now_ns - copies->newest->time_ns < IDLE_REST_NS;
    if (lookout->frame.present_ns && so_far_ns > AT_REST_NS && !is_running)
        return IDLE_REST_NS;
    if (lookout->episode.is_open)
        return ps_clamp(so_far_ns / 32, PS_LATE_LOOK_NS, LONGEST_REST_NS);
    int64_t until_late_ns = least_frame_ns(lookout->frame.usual_ns, lookout->credit) - so_far_ns;
    return until_late_ns > 0 ? ps_clamp(until_late_ns, SHORTEST_REST_NS, LONGEST_REST_NS)
                             : LONGEST_REST_NS;
}

int64_t ps_lookout_tick(struct ps_lookout *lookout)
{
    struct ps_probes *probes = &lookout->probes;
    if (ps_is_sandboxed()) {
        PS_WARN_ONCE("the log will lack stacks: " PS_SANDBOXED);
        tell(lookout, PS_SANDBOXED);
        return PS_NEVER;
    }
    /* The first use of perf takes the kernel some 10 ms, for which the app need not wait. */
    if (!lookout->is_ready)
        ps_probes_init(probes, ps_is_under_wine());
    lookout->is_ready = true;

    /* The presents are counted first, so that the samples cover all of the frames that they end. */
    uint64_t count = atomic_load(&lookout->presents->count);
    int64_t now_ns = ps_now();
    if (count == lookout->seen)
        open_if_worth_it(lookout, now_ns - lookout->frame.present_ns);
    probes->presenter_tid = atomic_load(&lookout->presents->tid);
    if (probes->method != PS_STACKS_NONE)
        ps_probes_look(probes, now_ns, lookout->episode.is_open);
    ps_probes_drain(probes);
    if (count == lookout->seen && lookout->episode.is_open)
        follow_late_frame(lookout, now_ns);
    follow_presents(lookout, count);
    trim_copies(lookout, now_ns);

    if (probes->reason && count && !lookout->has_told_reason) {
        PS_WARN_ONCE("the log will lack stacks%s: %s",
                     probes->method == PS_STACKS_NONE ? "" : " of running threads", probes->reason);
        tell(lookout, probes->reason);
        lookout->has_told_reason = true;
    }
    return now_ns + rest_ns(lookout, now_ns);
}

void ps_lookout_destroy(struct ps_lookout *lookout)
{
    if (!lookout)
        return;
    ps_probes_finish(&lookout->probes);
    ps_modules_finish(&lookout->episode.unwinder.modules);
    free(lookout);
}
