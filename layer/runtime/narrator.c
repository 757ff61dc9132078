#include "runtime/narrator.h"

#include "base/say.h"

#include <inttypes.h>
#include <stdlib.h>

struct narrator {
    struct ps_subscriber subscriber;
    struct ps_refresh refresh;
    const char *pacing_reason;

    /* Since the last count was said. */
    int64_t since_ns;
    unsigned frames[PS_STATUS_COUNT];
    const char *reason;
};

static void say_count(struct narrator *narrator, const struct ps_stream *stream)
{
    const unsigned *frames = narrator->frames;
    if (narrator->since_ns)
        ps_say(PS_DEBUG, "swapchain %u: %u displayed, %u discarded, %u unknown%s%s",
               stream->facts.number, frames[PS_DISPLAYED], frames[PS_DISCARDED], frames[PS_UNKNOWN],
               narrator->reason ? "; " : "", narrator->reason ? narrator->reason : "");
    *narrator = (struct narrator){narrator->subscriber, narrator->refresh, narrator->pacing_reason,
                                  .since_ns = 0};
}

static void say_changes(struct narrator *narrator, const struct ps_stream *stream)
{
    const struct ps_refresh *refresh = &stream->refresh;
    if (refresh->duration_ns != narrator->refresh.duration_ns ||
        refresh->mode != narrator->refresh.mode)
        ps_say(PS_DEBUG, "swapchain %u: a refresh takes %" PRId64 " ns; its mode is %s",
               stream->facts.number, refresh->duration_ns, ps_refresh_mode_names[refresh->mode]);
    if (stream->pacing.reason != narrator->pacing_reason)
        ps_say(PS_DEBUG, "swapchain %u: pacing is %s: %s", stream->facts.number,
               ps_pacing_method_name(stream->pacing.method), stream->pacing.reason);
    narrator->refresh = *refresh;
    narrator->pacing_reason = stream->pacing.reason;
}

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct narrator *narrator = (struct narrator *)subscriber;
    int64_t present_ns = resolved->frame.present.begin_ns;
    if (present_ns - narrator->since_ns >= PS_SECOND) {
        say_count(narrator, stream);
        narrator->since_ns = present_ns;
    }
    say_changes(narrator, stream);
    narrator->frames[resolved->outcome.status]++;
    if (!narrator->reason)
        narrator->reason = resolved->outcome.reason;
}

static void on_loss(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                    const struct ps_loss *loss)
{
    (void)subscriber;
    ps_say(PS_DEBUG, "swapchain %u: %u lost; %s", stream->facts.number, loss->count, loss->reason);
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    say_count((struct narrator *)subscriber, stream);
    ps_say(PS_DEBUG, "swapchain %u has ended", stream->facts.number);
    free(subscriber);
}

void ps_narrate(struct ps_track *track)
{
    static const struct ps_subscriber_ops ops = {
        .frame = on_frame, .loss = on_loss, .stream_ended = on_stream_ended};
    struct narrator *narrator = ps_is_said(PS_DEBUG) ? calloc(1, sizeof(*narrator)) : NULL;
    if (narrator) {
        narrator->subscriber.ops = &ops;
        ps_subscribe(&track->subscribers, &narrator->subscriber);
    }
}
