#include "hud/hud.h"

#include "base/say.h"
#include "hud/panel.h"
#include "runtime/actions.h"
#include "stalls/monitoring.h"

#include <stdlib.h>

#define PAINT_PERIOD_NS (200 * PS_MS)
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
    struct ps_view view;
    uint64_t view_frame;
    int64_t next_paint_ns;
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

static void take_samples(struct ps_history *history, struct ps_monitor *monitor)
{
    for (int kind = 0; kind < PS_SAMPLE_KINDS; kind++) {
        const struct ps_samples *known = &history->machine.samples[kind];
        struct ps_sample sample = {.time = known->count ? known->items[known->count - 1].time : 0};

        while (ps_monitor_next_sample(monitor, kind, &sample))
            ps_history_add_sample(history, &sample);
    }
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
    ps_history_add(&hud->history, stream, resolved);

    if (present_ns < hud->next_paint_ns || !atomic_load(&hud->blank) ||
        pthread_mutex_trylock(&hud->lock) != 0)
        return;
    hud->next_paint_ns = present_ns + PAINT_PERIOD_NS;
    if (hud->device) {
        struct ps_hud_facts facts = {ps_choice(settings, PS_SETTING_HUD),
                                     ps_is_recording(hud->runtime),
                                     ps_sign_to_show(hud->runtime, settings, ps_now())};

        hud->history.machine.has_software_gpu = ps_is_software_renderer(stream->facts.gpu);
        take_samples(&hud->history, ps_monitor_of(hud->device));
        ps_history_analyse(&hud->history);
        paint_locked(hud, &facts, resolved->frame.number);
    }
    pthread_mutex_unlock(&hud->lock);
}

static void end(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    pthread_mutex_destroy(&hud->lock);
    ps_history_clear(&hud->history);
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
    hud->history.machine.is_translated = device->quirks.engine_translates;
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
