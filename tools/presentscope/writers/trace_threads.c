/*
 * A thread's states go on its own track, which a system trace shares. Its stacks were sampled at
 * other instants and would not nest in them, so they have a track beside it.
 */
#include "writers/trace_events.h"

#include "base/support.h"
#include "writers/stacks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct threads {
    FILE *out;
    size_t process;
    void *named; /* a tree of the tracks that have a name */
};

void write_quoted(FILE *out, const char *text)
{
    cJSON *string = cJSON_CreateString(text);
    char *quoted = cJSON_PrintUnformatted(string);

    if (!quoted)
        fail("out of memory");
    fputs(quoted, out);
    free(quoted);
    cJSON_Delete(string);
}

void write_track_name(FILE *out, size_t process, size_t track, const char *name)
{
    fprintf(out,
            ",\n{\"ph\":\"M\",\"pid\":%zu,\"tid\":%zu,\"name\":\"thread_name\",\"args\":{\"name\":",
            process, track);
    write_quoted(out, name);
    fputs("}}", out);
}

static int by_track(const void *left, const void *right)
{
    const size_t *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static void name_once(struct threads *threads, size_t track, const char *name)
{
    if (tfind(&track, &threads->named, by_track))
        return;
    if (!tsearch(memcpy(allocate(1, sizeof(track)), &track, sizeof(track)), &threads->named,
                 by_track))
        fail("out of memory");
    write_track_name(threads->out, threads->process, track, name);
}

/* Begins a slice; without a name, ends the innermost. */
static void write_edge(const struct threads *threads, size_t track, double time, const char *name)
{
    fprintf(threads->out,
            ",\n{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%zu,\"ts\":%.3f,\"name\":", name ? 'B' : 'E',
            threads->process, track, time / NS_PER_US);
    write_quoted(threads->out, name ? name : "");
    fputc('}', threads->out);
}

static void write_states(struct threads *threads, const struct ps_sample *close_up,
                         const struct ps_thread *thread, double drawn_until)
{
    struct ps_stretch stretches[PS_STATE_PARTS];
    size_t count = ps_thread_stretches(close_up, thread, stretches);

    if (!count || !(thread->values[PS_THREAD_ID] < MOST_THREAD_IDS))
        return;
    size_t tid = (size_t)thread->values[PS_THREAD_ID];
    if (thread->name[0])
        name_once(threads, tid, thread->name);
    for (size_t i = 0; i < count; i++) {
        if (stretches[i].end <= drawn_until)
            continue;
        write_edge(threads, tid, fmax(stretches[i].begin, drawn_until),
                   describe_state(thread, stretches[i].state).text);
        write_edge(threads, tid, stretches[i].end, NULL);
    }
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct ps_slice *a = left, *b = right;

    if (a->tid != b->tid)
        return a->tid > b->tid ? 1 : -1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* The calls of a stack, outermost first. Returns how many there are. */
static size_t list_calls(const struct ps_profile *profile, uint32_t innermost, uint32_t *calls)
{
    size_t depth = 0;

    for (uint32_t at = innermost; at < PS_STACK_CUT; at = profile->calls[at].caller)
        depth++;
    for (uint32_t at = innermost, i = depth; i-- > 0; at = profile->calls[at].caller)
        calls[i] = at;
    return depth;
}

/* The slices are one thread's. A function lasts for as long as one sample after another has it. */
static void write_stacks(struct threads *threads, const struct ps_profile *profile,
                         struct ps_slices slices, double drawn_until, uint32_t *room)
{
    uint32_t *open = room, *calls = room + profile->call_count;
    size_t track = FIRST_STACK_TRACK + (size_t)slices.items[0].tid, open_count = 0;
    struct sentence name = {""};

    SAY(name, "Stacks of thread %d", slices.items[0].tid);
    name_once(threads, track, name.text);
    for (size_t i = 0; i < slices.count; i++) {
        const struct ps_slice *slice = &slices.items[i];
        double begin = fmax(slice->begin, drawn_until);
        double end = fmin(slice->begin + slice->duration, profile->time);
        size_t depth = list_calls(profile, slice->call, calls), shared = 0;

        if (end <= begin)
            continue;
        while (begin - drawn_until < profile->period / 2 && shared < open_count && shared < depth &&
               !compare_functions(&profile->calls[open[shared]], &profile->calls[calls[shared]]))
            shared++;
        for (; open_count > shared; open_count--)
            write_edge(threads, track, drawn_until, NULL);
        for (; open_count < depth; open_count++) {
            name.text[0] = '\0';
            open[open_count] = calls[open_count];
            say_function(&name, profile, &profile->calls[calls[open_count]]);
            write_edge(threads, track, begin, name.text);
        }
        drawn_until = end;
    }
    for (; open_count > 0; open_count--)
        write_edge(threads, track, drawn_until, NULL);
}

static void write_profile(struct threads *threads, const struct ps_profile *profile,
                          double drawn_until)
{
    size_t count = profile->slices.count;
    struct ps_slice *sorted = allocate(count, sizeof(*sorted));
    uint32_t *room = allocate(2 * profile->call_count, sizeof(*room));

    memcpy(sorted, profile->slices.items, count * sizeof(*sorted));
    qsort(sorted, count, sizeof(*sorted), by_thread_and_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].tid == sorted[first].tid)
            end++;
        if (sorted[first].tid < MOST_THREAD_IDS)
            write_stacks(threads, profile, (struct ps_slices){sorted + first, end - first},
                         drawn_until, room);
    }
    free(room);
    free(sorted);
}

/* Those of neighbouring slow frames overlap, so each is drawn from where the last one ended. */
void write_perfetto_threads(FILE *out, size_t process, const struct machine *machine, double from,
                            double to)
{
    struct ps_samples close_ups = samples_between(machine, PS_CLOSE_UP, from, to);
    struct threads threads = {out, process, NULL};
    double drawn_until = 0;

    for (size_t i = 0; i < close_ups.count; i++) {
        for (size_t k = 0; k < close_ups.items[i].thread_count; k++)
            write_states(&threads, &close_ups.items[i], &close_ups.items[i].threads[k],
                         drawn_until);
        drawn_until = close_ups.items[i].time;
    }
    drawn_until = 0;
    for (size_t i = 0; machine && i < machine->profiles.count; i++) {
        const struct ps_profile *profile = &machine->profiles.items[i];

        if (profile->time < from || profile->time - profile->frame > to)
            continue;
        write_profile(&threads, profile, drawn_until);
        drawn_until = profile->time;
    }
    tdestroy(threads.named, free);
}
