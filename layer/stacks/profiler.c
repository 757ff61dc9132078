#include "stacks/profiler.h"

#include "base/say.h"
#include "base/service.h"
#include "base/time.h"
#include "stacks/lookout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RECENT_PROFILES 8

struct ps_profiler {
    struct ps_station station;
    struct ps_presents presents;
    struct ps_service service;

    size_t recent_count;
    struct ps_stacks_note *recent[RECENT_PROFILES];
};

static void publish(void *owner, struct ps_stacks_note *stacks)
{
    struct ps_profiler *profiler = owner;
    struct ps_stacks_note *copy = stacks->frame_ns ? malloc(stacks->note.size) : NULL;
    if (copy) {
        memcpy(copy, stacks, stacks->note.size);
        pthread_mutex_lock(&profiler->station.recent_lock);
        struct ps_stacks_note **slot =
            &profiler->recent[profiler->recent_count++ % RECENT_PROFILES];
        free(*slot);
        *slot = copy;
        pthread_mutex_unlock(&profiler->station.recent_lock);
    }
    profiler->station.post(profiler->station.owner, &stacks->note);
}

static void set_up(void *argument)
{
    struct ps_profiler *profiler = argument;
    profiler->service.state = ps_lookout_create(&profiler->presents, publish, profiler);
    if (!profiler->service.state)
        ps_warn_out_of_memory();
}

static void *run(void *argument)
{
    struct ps_service *service = &((struct ps_profiler *)argument)->service;
    struct ps_lookout *lookout = service->state;
    int64_t due_ns = lookout ? 0 : PS_NEVER;
    /* The last tick is for a slow frame just before the end. */
    for (bool goes_on = true; goes_on && due_ns != PS_NEVER;) {
        goes_on = ps_service_rest_until(service, due_ns);
        due_ns = ps_lookout_tick(lookout);
    }
    ps_lookout_destroy(lookout);
    return ps_service_end(service);
}

struct ps_profiler *ps_profiler_retain(ps_note_sink *post, void *owner)
{
    static _Atomic(struct ps_station *) current;
    return ps_station_retain(&current, sizeof(struct ps_profiler), post, owner);
}

void ps_profiler_start(struct ps_profiler *profiler)
{
    pthread_mutex_lock(&profiler->station.lock);
    if (!ps_service_is_running(&profiler->service) &&
        !ps_service_start(&profiler->service, "presentscope-st", set_up, run, profiler))
        PS_WARN_ONCE("cannot start a thread: the log will lack stacks");
    pthread_mutex_unlock(&profiler->station.lock);
}

void ps_profiler_release(struct ps_profiler *profiler)
{
    pthread_mutex_lock(&profiler->station.lock);
    if (--profiler->station.users == 0)
        ps_service_stop(&profiler->service);
    pthread_mutex_unlock(&profiler->station.lock);
}

void ps_profiler_present(struct ps_profiler *profiler, int64_t begin_ns)
{
    struct ps_presents *presents = &profiler->presents;
    uint64_t count = atomic_load(&presents->count);
    atomic_store_explicit(&presents->tid, ps_own_tid(), memory_order_relaxed);
    atomic_store_explicit(&presents->times_ns[count % PS_RECENT_PRESENTS], begin_ns,
                          memory_order_relaxed);
    /* Of two presents at once, one stands for both. */
    atomic_compare_exchange_strong(&presents->count, &count, count + 1);
}

static bool unpack_modules(const struct ps_stacks_note *stacks, struct ps_profile *profile)
{
    for (const char *path = ps_module_texts(stacks);
         profile->module_count < stacks->module_count;) {
        const char *build_id = path + strlen(path) + 1;
        struct ps_module *module = &profile->modules[profile->module_count++];
        *module = (struct ps_module){strdup(path), build_id[0] ? strdup(build_id) : NULL};
        if (!module->path)
            return false;
        path = build_id + strlen(build_id) + 1;
    }
    return true;
}

static bool unpack(const struct ps_stacks_note *stacks, struct ps_profile *profile)
{
    *profile = (struct ps_profile){
        .time = (double)stacks->note.time_ns,
        .frame = (double)stacks->frame_ns,
        .usual_frame = (double)stacks->usual_frame_ns,
        .from = (double)stacks->from_ns,
        .usual_span = (double)stacks->usual_span_ns,
        .period = (double)stacks->period_ns,
        .slices.items = calloc(stacks->slice_count + 1, sizeof(struct ps_slice)),
        .usual.items = calloc(stacks->usual_count + 1, sizeof(struct ps_slice)),
        .calls = calloc(stacks->call_count + 1, sizeof(struct ps_call)),
        .modules = calloc(stacks->module_count + 1, sizeof(struct ps_module))};
    if (!profile->slices.items || !profile->usual.items || !profile->calls || !profile->modules ||
        !unpack_modules(stacks, profile)) {
        ps_profile_finish(profile);
        return false;
    }
    const int64_t *row = stacks->numbers;
    for (; profile->call_count < stacks->call_count; row += PS_CALL_COLUMNS)
        profile->calls[profile->call_count++] = (struct ps_call){.caller = (uint32_t)row[0],
                                                                 .module = (uint32_t)row[1],
                                                                 .function = (uint64_t)row[2],
                                                                 .offset = (uint64_t)row[3]};
    for (; profile->slices.count < stacks->slice_count; row += PS_SLICE_COLUMNS)
        profile->slices.items[profile->slices.count++] =
            (struct ps_slice){(double)(stacks->from_ns + row[1] * PS_US), (double)(row[2] * PS_US),
                              (int)row[0], (uint32_t)row[3], row[4]};
    for (; profile->usual.count < stacks->usual_count; row += PS_USUAL_COLUMNS)
        profile->usual.items[profile->usual.count++] =
            (struct ps_slice){NAN, (double)(row[1] * PS_US), (int)row[0], (uint32_t)row[2], false};
    return true;
}

bool ps_profiler_next(struct ps_profiler *profiler, double after, struct ps_profile *profile)
{
    if (!profiler)
        return false;
    pthread_mutex_lock(&profiler->station.recent_lock);
    const struct ps_stacks_note *next = NULL;
    for (size_t i = 0; i < RECENT_PROFILES; i++) {
        const struct ps_stacks_note *each = profiler->recent[i];
        if (each && (double)each->note.time_ns > after &&
            (!next || each->note.time_ns < next->note.time_ns))
            next = each;
    }
    bool is_given = next && unpack(next, profile);
    pthread_mutex_unlock(&profiler->station.recent_lock);
    return is_given;
}
