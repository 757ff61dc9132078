#include "runtime/captures.h"

#include "base/hot.h"
#include "base/say.h"

#include <stdlib.h>

static int64_t setting_ns(const struct ps_settings *settings, enum ps_setting_id id)
{
    return (int64_t)(settings->value[id] * (double)PS_SECOND);
}

void ps_captures_init(struct ps_captures *captures, const struct ps_settings *settings)
{
    *captures = (struct ps_captures){.duration_ns = setting_ns(settings, PS_SETTING_DURATION)};
    pthread_mutex_init(&captures->lock, NULL);
    if (ps_choice(settings, PS_SETTING_CAPTURE) == PS_CAPTURE_MANUAL)
        return;

    captures->delay_ns = setting_ns(settings, PS_SETTING_DELAY);
    captures->running = captures->started = 1;
    captures->oldest = captures->newest = &captures->first;
    captures->first_receipt.holders = 2; /* one for good, as it cannot be freed */
    pthread_mutex_init(&captures->first_receipt.lock, NULL);
    captures->first =
        (struct ps_capture){.number = 1, .end_ns = PS_NEVER, .receipt = &captures->first_receipt};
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

static bool is_delayed(const struct ps_captures *captures, int64_t now_ns)
{
    int64_t begin_ns = atomic_load(&captures->begin_ns);
    return captures->delay_ns && (!begin_ns || now_ns < begin_ns);
}

bool ps_captures_are_on(const struct ps_captures *captures)
{
    int64_t now_ns = ps_now();
    return atomic_load(&captures->running) && !is_delayed(captures, now_ns) &&
           now_ns < ps_captures_due_ns(captures);
}

/* There is one running. */
static void stop_locked(struct ps_captures *captures, const char *reason, bool is_for_player)
{
    struct ps_capture *capture = captures->newest;
    int64_t due_ns = ps_captures_due_ns(captures);
    atomic_store(&captures->running, 0);
    int64_t now_ns = ps_now();
    capture->end_ns = ps_min(due_ns, now_ns);
    capture->reason = due_ns <= now_ns ? "its duration was over" : reason;
    capture->is_for_player = is_for_player;
    captures->last_reason = capture->reason;
    ps_say(PS_DEBUG, "capture %u ended: %s", capture->number, capture->reason);
}

static void expire_locked(struct ps_captures *captures)
{
    if (ps_captures_due_ns(captures) <= ps_now())
        stop_locked(captures, NULL, captures->newest->is_for_player);
}

static void start_locked(struct ps_captures *captures, struct ps_capture *capture)
{
    capture->number = ++captures->started;
    capture->begin_ns = ps_now();
    *(captures->oldest ? &captures->newest->next : &captures->oldest) = capture;
    captures->newest = capture;
    atomic_store(&captures->begin_ns, capture->begin_ns);
    atomic_store(&captures->running, capture->number);
    ps_say(PS_DEBUG, "capture %u started", capture->number);
}

const char *ps_captures_start(struct ps_captures *captures, const struct ps_settings *settings,
                              bool is_for_player, struct ps_receipt **held)
{
    struct ps_capture *capture = malloc(sizeof(*capture));
    struct ps_receipt *receipt = capture ? ps_receipt_create() : NULL;
    if (!receipt) {
        free(capture);
        return "there was no memory for it";
    }
    *capture = (struct ps_capture){.end_ns = PS_NEVER,
                                   .is_for_player = is_for_player,
                                   .settings = settings,
                                   .receipt = receipt};

    pthread_mutex_lock(&captures->lock);
    expire_locked(captures);
    if (atomic_load(&captures->running) && is_delayed(captures, ps_now()))
        stop_locked(captures, "another was started", false);
    bool is_free = !atomic_load(&captures->running);
    if (is_free && held)
        *held = ps_receipt_share(receipt);
    if (is_free)
        start_locked(captures, capture);
    pthread_mutex_unlock(&captures->lock);
    if (is_free)
        return NULL;
    ps_receipt_drop(receipt);
    free(capture);
    return "a capture is running already";
}

static struct ps_receipt *receipt_locked(struct ps_captures *captures)
{
    expire_locked(captures);
    return atomic_load(&captures->running) ? ps_receipt_share(captures->newest->receipt) : NULL;
}

struct ps_receipt *ps_captures_receipt(struct ps_captures *captures)
{
    pthread_mutex_lock(&captures->lock);
    struct ps_receipt *receipt = receipt_locked(captures);
    pthread_mutex_unlock(&captures->lock);
    return receipt;
}

const char *ps_captures_last_reason(struct ps_captures *captures)
{
    pthread_mutex_lock(&captures->lock);
    const char *reason = captures->last_reason;
    pthread_mutex_unlock(&captures->lock);
    return reason;
}

struct ps_receipt *ps_captures_stop(struct ps_captures *captures, const char *reason,
                                    bool is_for_player)
{
    pthread_mutex_lock(&captures->lock);
    struct ps_receipt *receipt = receipt_locked(captures);
    if (receipt)
        stop_locked(captures, reason, is_for_player);
    pthread_mutex_unlock(&captures->lock);
    return receipt;
}

void ps_captures_cut(struct ps_captures *captures, uint32_t number, const char *reason)
{
    pthread_mutex_lock(&captures->lock);
    uint32_t running = atomic_load(&captures->running);
    if (running && (running == number || number == PS_ANY_CAPTURE))
        stop_locked(captures, reason, captures->newest->is_for_player);
    pthread_mutex_unlock(&captures->lock);
}

bool ps_captures_find(struct ps_captures *captures, uint32_t number, struct ps_capture *found)
{
    pthread_mutex_lock(&captures->lock);
    const struct ps_capture *capture = captures->oldest;
    while (capture && capture->number != number)
        capture = capture->next;
    if (capture)
        *found = *capture;
    pthread_mutex_unlock(&captures->lock);
    return capture != NULL;
}

bool ps_captures_find_at(struct ps_captures *captures, int64_t instant_ns, struct ps_capture *found)
{
    pthread_mutex_lock(&captures->lock);
    expire_locked(captures);
    const struct ps_capture *capture = captures->oldest;
    while (capture && capture->end_ns < instant_ns)
        capture = capture->next;
    bool has_begun = capture && (capture == &captures->first ? !is_delayed(captures, instant_ns)
                                                             : capture->begin_ns <= instant_ns);
    if (has_begun)
        *found = *capture;
    pthread_mutex_unlock(&captures->lock);
    return has_begun;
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
