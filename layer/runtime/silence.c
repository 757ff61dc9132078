#include "runtime/silence.h"

#include "core/visibility.h"

#define FIRST_SIGN_NS (500 * PS_MS)
#define LEAST_SPACING_NS (250 * PS_MS)
/* The last sign falls short of the whole silence by 3% at most, and a day of it takes 300. */
#define SIGNS_PER_SILENCE 32

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    (void)stream;
    struct ps_silence *silence = (struct ps_silence *)subscriber;
    silence->since_ns = ps_max(silence->since_ns, resolved->frame.present.end_ns);
    ps_visibility_take_frame(resolved);
}

static void on_loss(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                    const struct ps_loss *loss)
{
    (void)stream, (void)loss;
    ((struct ps_silence *)subscriber)->since_ns = ps_now();
}

static void on_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct ps_silence *silence = (struct ps_silence *)subscriber;
    if (note->kind != PS_NOTE_IDLE)
        return;
    silence->idle = ((const struct ps_idle_note *)note)->idle;
    if (!silence->idle.is_ongoing)
        silence->since_ns = ps_max(silence->since_ns, note->time_ns);
}

void ps_silence_init(struct ps_silence *silence)
{
    static const struct ps_subscriber_ops ops = {
        .frame = on_frame, .loss = on_loss, .note = on_note};
    *silence = (struct ps_silence){.subscriber.ops = &ops, .left_ns = PS_NEVER};
}

static bool has_swapchain(const struct ps_hub *hub)
{
    const struct ps_track *track = hub->tracks;
    while (track && atomic_load(&track->closed))
        track = track->next;
    return track || atomic_load(&hub->adopted);
}

static int64_t next_sign_ns(const struct ps_silence *silence)
{
    int64_t signed_for_ns = silence->signed_ns - silence->since_ns;
    return signed_for_ns <= 0
               ? silence->since_ns + FIRST_SIGN_NS
               : silence->signed_ns + ps_max(LEAST_SPACING_NS, signed_for_ns / SIGNS_PER_SILENCE);
}

int64_t ps_silence_follow(struct ps_silence *silence, const struct ps_hub *hub, enum ps_phase phase,
                          bool is_measuring, int64_t now_ns)
{
    bool has_left = phase != PS_RUNNING || !has_swapchain(hub);
    silence->left_ns = has_left ? ps_min(silence->left_ns, now_ns) : PS_NEVER;
    silence->unseen_ns = is_measuring ? silence->unseen_ns : now_ns;
    silence->since_ns = ps_max(silence->since_ns, ps_newest_unpublished_ns(hub));
    if (has_left || silence->since_ns <= silence->unseen_ns)
        return PS_NEVER;

    if (now_ns >= next_sign_ns(silence)) {
        struct ps_alive_note sign = {{NULL, PS_NOTE_ALIVE, now_ns, sizeof(sign)},
                                     now_ns - silence->since_ns};
        struct ps_idle_note idle = {{NULL, PS_NOTE_IDLE, now_ns, sizeof(idle)}, silence->idle};
        idle.idle.end = (double)now_ns;
        silence->signed_ns = now_ns;
        PS_PUBLISH(hub->subscribers, note, idle.idle.is_ongoing ? &idle.note : &sign.note)
    }
    return next_sign_ns(silence);
}
