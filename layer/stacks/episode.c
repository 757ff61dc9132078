#include "stacks/episode.h"

#include "base/time.h"

#include <stdlib.h>
#include <sys/syscall.h>

/* A game's thread may work this many frames ahead of the presenting one. */
#define FRAMES_AHEAD 2
#define USUAL_FRAMES 16
#define SHORTEST_USUAL_NS (250 * PS_MS)
#define LONGEST_USUAL_NS PS_SECOND
#define FRESH_MODULES_NS (20 * PS_MS)
#define COPIES_PER_BATCH 32

static int64_t clearance_ns(int64_t usual_ns)
{
    return (FRAMES_AHEAD + 1) * usual_ns;
}

int64_t ps_episode_past_ns(int64_t usual_ns)
{
    return clearance_ns(usual_ns) +
           ps_clamp(USUAL_FRAMES * usual_ns, SHORTEST_USUAL_NS, LONGEST_USUAL_NS);
}

/* Of the time between these two. */
static int64_t ordinary_ns(const struct ps_episode *episode, int64_t from_ns, int64_t to_ns)
{
    from_ns = ps_max(from_ns, episode->usual_from_ns);
    to_ns = ps_min(to_ns, episode->usual_to_ns);
    int64_t total_ns = to_ns - from_ns;
    for (size_t i = 0; i < PS_RECENT_SLOW_FRAMES; i++)
        total_ns -= ps_max(
            ps_min(to_ns, episode->slow[i].to_ns) - ps_max(from_ns, episode->slow[i].from_ns), 0);
    return ps_max(total_ns, 0);
}

static int64_t last_slow_end_ns(const struct ps_episode *episode)
{
    return episode->slow[(episode->slow_count - 1) % PS_RECENT_SLOW_FRAMES].to_ns;
}

void ps_episode_open(struct ps_episode *episode, struct ps_frame_start start)
{
    struct ps_probes *probes = episode->probes;
    episode->is_open = true;
    episode->start = start;
    episode->from_ns =
        ps_max(start.present_ns - FRAMES_AHEAD * start.usual_ns, last_slow_end_ns(episode));
    episode->usual_from_ns =
        ps_max(start.present_ns - ps_episode_past_ns(start.usual_ns), probes->copies.whole_from_ns);
    episode->usual_from_ns = ps_max(
        episode->usual_from_ns, episode->slow[episode->slow_count % PS_RECENT_SLOW_FRAMES].to_ns);
    episode->usual_to_ns = start.present_ns - clearance_ns(start.usual_ns);
    episode->usual_span_ns = ordinary_ns(episode, 0, PS_NEVER);
    /* Less than a frame would show only some of its work. */
    if (episode->usual_span_ns < start.usual_ns)
        episode->usual_span_ns = episode->usual_to_ns = 0;

    episode->reloaded_ns = 0;
    episode->sightings.count = 0;
    ps_tree_clear(&episode->sightings.tree);
    probes->copies.unread = probes->copies.oldest;
    for (size_t i = 0; i < probes->count; i++)
        probes->items[i].sleep.is_seen = false;
}

void ps_episode_set_apart(struct ps_episode *episode, struct ps_frame_start start, int64_t end_ns)
{
    int64_t from_ns =
        ps_max(start.present_ns - FRAMES_AHEAD * start.usual_ns, last_slow_end_ns(episode));
    episode->slow[episode->slow_count % PS_RECENT_SLOW_FRAMES].from_ns = from_ns;
    episode->slow[episode->slow_count++ % PS_RECENT_SLOW_FRAMES].to_ns = end_ns;
}

static void reload_after(struct ps_episode *episode, int64_t age_ns)
{
    if (episode->reloaded_ns && ps_now() - episode->reloaded_ns < age_ns)
        return;
    ps_unwinder_reload(&episode->unwinder, !episode->reloaded_ns);
    episode->reloaded_ns = ps_now();
}

static void read_sleeper(struct ps_episode *episode, struct ps_probed *thread)
{
    const struct ps_probes *probes = episode->probes;
    struct ps_syscall *syscall = &thread->sleep.syscall;
    bool was_seen = thread->sleep.is_seen;
    thread->sleep.is_seen = false;
    /* Any other may have been woken, and be waiting for a CPU. */
    bool is_dormant = was_seen && thread->quiet_ns < episode->usual_from_ns;
    if (!is_dormant && (!ps_syscall_read(thread->tid, syscall) || syscall->is_running))
        return;

    if (!was_seen || thread->ran_ns) {
        struct ps_registers registers = {0};
        struct ps_trace trace;
        ps_set_register(&registers, PS_SP, syscall->stack);
        ps_set_register(&registers, PS_PC, syscall->counter);
        reload_after(episode, PS_SECOND);
        ps_memory_forget(&episode->live_stack);
        ps_unwind(&episode->unwinder, registers, &(struct ps_stack){.live = &episode->live_stack},
                  PS_NEVER, &trace);
        /* If it has run at all, the stack may be torn. */
        if (ps_thread_cpu_ns(thread->tid) != thread->cpu_ns)
            return;
        thread->sleep.call = ps_tree_add(&episode->sightings.tree, &trace, 1);
    }
    thread->sleep.is_seen = true;

    /* One that has run since the last look is taken to have slept here for the rest of that time.
     */
    int64_t begin_ns = thread->ran_ns ? ps_max(probes->looked_before_ns + thread->ran_ns,
                                               probes->looked_ns - PS_LATE_LOOK_NS)
                       : was_seen     ? probes->looked_before_ns
                                      : thread->quiet_ns;
    begin_ns = ps_max(begin_ns, episode->from_ns);
    ps_sightings_add(&episode->sightings,
                     (struct ps_sighting){
                         begin_ns, probes->looked_ns - begin_ns, thread->tid, thread->sleep.call,
                         syscall->number == SYS_futex ? PS_SLEPT_ON_FUTEX : PS_SLEPT});
}

void ps_episode_read_sleepers(struct ps_episode *episode)
{
    struct ps_probes *probes = episode->probes;
    /* Those that have run of late come first, as they are the likeliest to wake. */
    for (int is_quiet = 0; is_quiet < 2; is_quiet++) {
        for (struct ps_probed *thread = probes->items; thread < probes->items + probes->count;
             thread++) {
            if (!thread->is_ours && (thread->quiet_ns < episode->from_ns) == is_quiet)
                read_sleeper(episode, thread);
        }
    }
    ps_memory_close(&episode->live_stack);
    ps_memory_close(&episode->unwinder.modules.memory);
}

static void read_copy(struct ps_episode *episode, const struct ps_stack_copy *copy, bool is_usual)
{
    struct ps_stack stack = {NULL, copy->stack, copy->registers.values[PS_SP], copy->size,
                             copy->second};
    struct ps_trace trace;
    ps_unwind(&episode->unwinder, copy->registers, &stack, copy->time_ns, &trace);
    int64_t duration_ns = copy->duration_ns;
    uint32_t call = ps_tree_add(&episode->sightings.tree, &trace, is_usual ? 0 : duration_ns);
    ps_sightings_add(&episode->sightings,
                     (struct ps_sighting){is_usual ? 0 : copy->time_ns - duration_ns, duration_ns,
                                          copy->tid, call, is_usual ? PS_RAN_USUALLY : PS_RAN});
}

void ps_episode_read_copies(struct ps_episode *episode, int64_t to_ns)
{
    struct ps_stack_copies *copies = &episode->probes->copies;
    const struct ps_stack_copy *last = copies->newest, *copy = NULL;
    reload_after(episode, FRESH_MODULES_NS);
    for (unsigned count = 0; copies->unread && copy != last;) {
        copy = copies->unread;
        copies->unread = copy->next;
        bool is_usual = ordinary_ns(episode, copy->time_ns - 1, copy->time_ns) > 0;
        if (!is_usual && (copy->time_ns <= episode->from_ns || copy->time_ns > to_ns))
            continue;
        if (count++ % COPIES_PER_BATCH == 0)
            ps_probes_drain(episode->probes);
        read_copy(episode, copy, is_usual);
    }
    ps_memory_close(&episode->unwinder.modules.memory);
}

struct ps_stacks_note *ps_episode_note(struct ps_episode *episode, int64_t to_ns, size_t most_bytes)
{
    const struct ps_probes *probes = episode->probes;
    bool has_probes = !probes->reason;
    const struct ps_stacks_note head = {.note = {.kind = PS_NOTE_STACKS, .time_ns = to_ns},
                                        .frame_ns = to_ns - episode->start.present_ns,
                                        .usual_frame_ns = episode->start.usual_ns,
                                        .from_ns = episode->from_ns,
                                        .usual_span_ns = has_probes ? episode->usual_span_ns : 0,
                                        .period_ns = PS_SAMPLE_PERIOD_NS,
                                        .method = ps_stack_method_name(probes->method),
                                        .reason = probes->reason};

    /* A thread that has slept throughout did not end the frame, though it may be what it awaits. */
    int64_t dormant_ns = to_ns < probes->looked_ns ? episode->from_ns : episode->usual_from_ns;
    int dormant[PS_MOST_PROBED];
    struct ps_thinning job = {.head = &head,
                              .sightings = &episode->sightings,
                              .codes = episode->unwinder.modules.items,
                              .chiefs = {probes->pid, probes->presenter_tid},
                              .ignored = dormant,
                              .most_bytes = most_bytes};
    for (size_t i = 0; i < probes->count; i++) {
        if (probes->items[i].quiet_ns <= dormant_ns)
            dormant[job.ignored_count++] = probes->items[i].tid;
    }
    return ps_thin(&job);
}
