#include "hud/hud.h"

#include "base/say.h"
#include "hud/panel.h"
#include "runtime/actions.h"
#include "stalls/monitoring.h"
#include "system/live.h"

#include <stdlib.h>

#define PAINT_PERIOD_NS (200 * PS_MS)
#define VERDICT_PERIOD_NS (500 * PS_MS)
/* One is shown, one may still be copied for an older frame, and one is painted. */
#define PICTURES 3

struct picture {
    const struct ps_image_buffer *buffer;
    VkRect2D area;
    uint64_t frame; /* the newest that it knows of */
    enum ps_hud_size size;
};

struct ps_hud {
    struct ps_subscriber subscriber;
    const struct ps_runtime *runtime;
    struct ps_image_facts image;
    struct ps_panel panel;

    /* The presenting thread's. It sets the canvas and the palette up before it lends a picture. */
    struct picture pictures[PICTURES], *shown;
    uint64_t next_frame;
    bool has_lent, is_refused;
    struct ps_canvas canvas;
    struct ps_palette palette;

    _Atomic(struct picture *) blank, painted;
    _Atomic uint64_t first_frame; /* since which the HUD has been shown without a break */

    /* The worker holds it while it paints. No present takes it. */
    pthread_mutex_t lock;
    const struct ps_device *device; /* NULL once stopped */

    /* The worker's. */
    struct ps_history history;
    struct ps_live live;
    struct ps_live_verdict verdict;
    struct ps_view view;
    uint64_t view_frame;
    int64_t next_paint_ns, next_verdict_ns;
};

static void paint_locked(struct ps_hud *hud, const struct ps_hud_facts *facts, uint64_t frame)
{
    struct ps_view view;
    ps_view_init(&view, &hud->history, facts);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a view has its padding cleared. */
    bool is_same = memcmp(&view, &hud->view, sizeof(view)) == 0;
    if (is_same && hud->view_frame >= atomic_load(&hud->first_frame))
        return;
    memcpy(&hud->view, &view, sizeof(view));
    hud->view_frame = frame;

    struct picture *picture = atomic_exchange(&hud->blank, NULL);
    picture->area = ps_panel_draw(&hud->panel, &view, &hud->canvas);
    picture->frame = frame;
    picture->size = facts->size;
    ps_canvas_export(&hud->canvas, picture->area.extent, &hud->palette, picture->buffer->pixels);
    atomic_store(&hud->painted, picture);
}

static struct ps_span hitch_of(const struct ps_live_verdict *verdict)
{
    return (struct ps_span){verdict->hitch_end_ns - verdict->hitch_ns, verdict->hitch_end_ns};
}

static void remember(struct ps_hud *hud, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    /* The time for which the HUD was off is no hitch. */
    if (resolved->frame.number != hud->history.next_frame) {
        hud->live = (struct ps_live){.is_translated = hud->live.is_translated};
        hud->next_verdict_ns = 0;
    }
    int64_t known_ns = hud->live.verdict.hitch_end_ns;
    ps_history_add(&hud->history, resolved);
    ps_live_frame(&hud->live, stream, resolved);
    if (hud->live.verdict.hitch_end_ns != known_ns) {
        ps_history_mark_hitch(&hud->history, hitch_of(&hud->live.verdict));
        hud->next_verdict_ns = 0;
    }
}

static struct ps_hud_facts gather_locked(struct ps_hud *hud, const struct ps_stream *stream,
                                         const struct ps_settings *settings, int64_t present_ns)
{
    const struct ps_live_verdict *verdict = &hud->verdict;
    enum ps_hud_size size = ps_choice(settings, PS_SETTING_HUD);
    if (size == PS_HUD_FULL && present_ns >= hud->next_verdict_ns) {
        hud->verdict = ps_live_verdict(&hud->live, ps_monitor_of(hud->device));
        hud->next_verdict_ns = present_ns + VERDICT_PERIOD_NS;
    }
    return (struct ps_hud_facts){
        .size = size,
        .is_recording = ps_is_recording(hud->runtime),
        .sign = ps_sign_to_show(hud->runtime, settings, ps_now()),
        .refresh = stream->refresh,
        .bottleneck = ps_bound_labels[verdict->bound],
        .hitch = hitch_of(verdict),
        .cause = ps_cause_names[verdict->cause].label,
        .thread = verdict->thread[0] ? verdict->thread : NULL,
    };
}

static void take_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                       const struct ps_resolved_frame *resolved)
{
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    const struct ps_settings *settings = ps_settings_of(hud->runtime);
    int64_t present_ns = resolved->frame.present.begin_ns;
    /* At exit the driver may already have taken the buffers away. */
    if (!ps_hud_is_shown(hud->runtime, settings, present_ns) ||
        atomic_load(&hud->runtime->phase) != PS_RUNNING)
        return;
    remember(hud, stream, resolved);

    if (present_ns < hud->next_paint_ns || !atomic_load(&hud->blank) ||
        pthread_mutex_trylock(&hud->lock) != 0)
        return;
    hud->next_paint_ns = present_ns + PAINT_PERIOD_NS;
    if (hud->device) {
        struct ps_hud_facts facts = gather_locked(hud, stream, settings, present_ns);
        paint_locked(hud, &facts, resolved->frame.number);
    }
    pthread_mutex_unlock(&hud->lock);
}

static void end(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    pthread_mutex_destroy(&hud->lock);
    free(hud->canvas.shades);
    free(hud);
}

struct ps_hud *ps_hud_create(struct ps_track *track, const struct ps_device *device,
                             const struct ps_image_facts *image)
{
    static const struct ps_subscriber_ops ops = {.frame = take_frame, .stream_ended = end};
    struct ps_hud *hud = calloc(1, sizeof(*hud));
    if (!hud)
        return NULL;
    hud->subscriber.ops = &ops;
    hud->runtime = device->runtime;
    hud->device = device;
    hud->live.is_translated = device->quirks.engine_translates;
    hud->image = *image;
    hud->panel = ps_panel_for(image->extent);
    pthread_mutex_init(&hud->lock, NULL);
    ps_subscribe(&track->subscribers, &hud->subscriber);
    return hud;
}

static bool provide(struct ps_hud *hud, struct ps_copier *copier, struct picture *picture)
{
    VkExtent2D largest = hud->panel.largest;
    size_t pixels = (size_t)largest.width * largest.height;
    if (!hud->canvas.shades) {
        hud->canvas = (struct ps_canvas){malloc(pixels), (int)largest.width, (int)largest.height};
        ps_palette_init(&hud->palette, hud->image.format, hud->image.colour_space);
    }
    if (hud->canvas.shades && !picture->buffer)
        picture->buffer =
            ps_copier_add_buffer(copier, pixels * hud->image.format->bytes, PS_TO_IMAGE);
    return picture->buffer != NULL;
}

static void lend(struct ps_hud *hud, struct ps_copier *copier)
{
    for (struct picture *picture = hud->pictures; picture < hud->pictures + PICTURES; picture++) {
        if (picture == hud->shown ||
            (picture->buffer && ps_copier_is_using(copier, picture->buffer)))
            continue;
        hud->has_lent = provide(hud, copier, picture);
        hud->is_refused = !hud->has_lent;
        if (hud->is_refused)
            ps_warn_out_of_memory();
        else
            atomic_store(&hud->blank, picture);
        return;
    }
}

struct ps_copy ps_hud_plan(struct ps_hud *hud, struct ps_copier *copier, uint64_t frame,
                           const struct ps_settings *settings)
{
    if (frame != hud->next_frame)
        atomic_store(&hud->first_frame, frame);
    hud->next_frame = frame + 1;
    if (atomic_load(&hud->painted)) {
        hud->shown = atomic_exchange(&hud->painted, NULL);
        hud->has_lent = false;
    }
    if (!hud->has_lent && !hud->is_refused)
        lend(hud, copier);

    /* Figures that no longer move, or that were switched off, must not stay up. */
    const struct picture *shown = hud->shown;
    if (!shown || hud->is_refused || shown->frame < atomic_load(&hud->first_frame) ||
        (shown->size && !ps_choice(settings, PS_SETTING_HUD)) || !shown->area.extent.width)
        return (struct ps_copy){0};
    return (struct ps_copy){shown->buffer, shown->area};
}

void ps_hud_stop(struct ps_hud *hud)
{
    pthread_mutex_lock(&hud->lock);
    hud->device = NULL;
    pthread_mutex_unlock(&hud->lock);
}
