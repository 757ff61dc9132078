#include "runtime/captures.h"

#include "base/hot.h"
#include "base/say.h"

#include <stdlib.h>

void ps_captures_init(struct ps_captures *captures, int64_t delay_ns, int64_t duration_ns)
{
    *captures = (struct ps_captures){
        .running = 1,
        .duration_ns = duration_ns,
        .delay_ns = delay_ns,
        .started = 1,
        .oldest = &captures->first,
        .newest = &captures->first,
        .first = {.number = 1, .end_ns = PS_NEVER},
    };
    pthread_mutex_init(&captures->lock, NULL);
}

int64_t ps_captures_due_ns(const struct ps_captures *captures)
{
    int64_t duration_ns = atomic_load(&captures->duration_ns);
    int64_t begin_ns = atomic_load(&captures->begin_ns);
    return duration_ns && begin_ns && atomic_load(&captures->running) ? begin_ns + duration_ns
                                                                      : PS_NEVER;
}

uint32_t ps_capture_at(struct ps_captures *captures, int64_t present_ns)
{
    uint32_t number = atomic_load(&captures->running);
    int64_t unset = 0;
    if (PS_RARELY(!atomic_load(&captures->begin_ns)))
        atomic_compare_exchange_strong(&captures->begin_ns, &unset,
                                       present_ns + captures->delay_ns);

    /* Another thread's first present may have begun before the one that started the count. */
    int64_t age_ns = present_ns - atomic_load(&captures->begin_ns);
    int64_t duration_ns = atomic_load(&captures->duration_ns);
    bool has_begun = age_ns >= 0 || captures->delay_ns == 0;
    return has_begun && (!duration_ns || age_ns < duration_ns) ? number : 0;
}

static uint32_t stop_locked(struct ps_captures *captures, const char *reason)
{
    int64_t due_ns = ps_captures_due_ns(captures);
    uint32_t number = atomic_exchange(&captures->running, 0);
    if (number) {
        int64_t now_ns = ps_now();
        captures->newest->end_ns = ps_min(due_ns, now_ns);
        captures->newest->reason = due_ns <= now_ns ? "its duration was over" : reason;
        ps_say(PS_DEBUG, "capture %u ended: %s", number, captures->newest->reason);
    }
    return number;
}

static void expire_locked(struct ps_captures *captures)
{
    if (ps_captures_due_ns(captures) <= ps_now())
        stop_locked(captures, NULL);
}

uint32_t ps_captures_start(struct ps_captures *captures, int64_t duration_ns)
{
    struct ps_capture *capture = malloc(sizeof(*capture));
    uint32_t number = 0;
    pthread_mutex_lock(&captures->lock);
    expire_locked(captures);
    if (capture && !atomic_load(&captures->running)) {
        number = ++captures->started;
        *capture = (struct ps_capture){.number = number, .end_ns = PS_NEVER};
        *(captures->oldest ? &captures->newest->next : &captures->oldest) = capture;
        captures->newest = capture;
        atomic_store(&captures->begin_ns, ps_now());
        atomic_store(&captures->duration_ns, duration_ns);
        atomic_store(&captures->running, number);
        ps_say(PS_DEBUG, "capture %u started", number);
    }
    pthread_mutex_unlock(&captures->lock);
    if (!number)
        free(capture);
    return number;
}

uint32_t ps_captures_stop(struct ps_captures *captures, const char *reason)
{
    pthread_mutex_lock(&captures->lock);
    uint32_t number = stop_locked(captures, reason);
    pthread_mutex_unlock(&captures->lock);
    return number;
}

uint32_t ps_captures_ended_by(struct ps_captures *captures, int64_t instant_ns)
{
    uint32_t number = 0;
    pthread_mutex_lock(&captures->lock);
    expire_locked(captures);
    for (const struct ps_capture *capture = captures->oldest;
         capture && capture->reason && capture->end_ns <= instant_ns; capture = capture->next)
        number = capture->number;
    pthread_mutex_unlock(&captures->lock);
    return number;
}

bool ps_captures_take(struct ps_captures *captures, uint32_t limit, struct ps_capture *taken)
{
    pthread_mutex_lock(&captures->lock);
    struct ps_capture *oldest = captures->oldest;
    bool is_taken = oldest && oldest->reason && oldest->number < limit;
    if (is_taken) {
        *taken = *oldest;
        captures->oldest = oldest->next;
    }
    pthread_mutex_unlock(&captures->lock);
    if (is_taken && oldest != &captures->first)
        free(oldest);
    return is_taken;
}
