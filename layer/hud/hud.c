#include "hud/hud.h"

#include "base/say.h"
#include "hud/panel.h"
#include "image/turn.h"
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
    struct ps_blender *blender; /* the device's, or NULL */

    /* The presenting thread's. */
    struct picture pictures[PICTURES], *shown, *lent;
    bool is_refused;

    _Atomic(struct picture *) blank, painted;
    _Atomic size_t picture_size;  /* in bytes: what the worker needs */
    _Atomic uint64_t first_frame; /* since which the HUD has been shown without a break */
    _Atomic uint64_t next_frame;  /* the one after the last in which it was */

    /* The worker holds it while it paints. No present takes it. */
    pthread_mutex_t lock;
    const struct ps_device *device; /* NULL once stopped */

    /* The worker's. */
    struct ps_history history;
    const struct ps_settings *settings; /* that the rows and the view come from */
    struct ps_hud_facts facts;
    struct ps_view view;
    uint64_t view_frame; /* one more than the newest that the view knows of, or 0 */
    int64_t next_paint_ns;
    struct ps_palette palette;
    struct ps_veil veil; /* constant from the first picture on */
    uint8_t *shades;     /* for the canvas, and behind it for its turned copy */
    size_t shade_count;
};

static struct ps_panel panel_for(const struct ps_hud *hud, const struct ps_settings *settings,
                                 int row_count)
{
    return ps_panel_for(ps_turn_extent(hud->image.transform, hud->image.extent), settings,
                        row_count);
}

static size_t pixels_in(const struct ps_panel *panel)
{
    return (size_t)panel->largest.width * panel->largest.height;
}

static bool provide_shades(struct ps_hud *hud, size_t count)
{
    if (!hud->palette.pixel_bytes) {
        ps_palette_init(&hud->palette, hud->image.format, hud->image.colour_space);
        ps_background_veil_init(&hud->veil, hud->image.format, hud->image.colour_space);
    }
    if (count > hud->shade_count) {
        free(hud->shades);
        hud->shades = malloc(count);
        hud->shade_count = hud->shades ? count : 0;
    }
    if (!hud->shades)
        ps_warn_out_of_memory();
    return hud->shades != NULL;
}

static VkRect2D draw(const struct ps_hud *hud, const struct ps_panel *panel, void *pixels)
{
    VkSurfaceTransformFlagBitsKHR transform = hud->image.transform;
    struct ps_canvas canvas = {hud->shades, (int)panel->largest.width, (int)panel->largest.height};
    VkRect2D area = ps_panel_draw(panel, &hud->view, &canvas);

    if (area.extent.width && transform != VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) {
        canvas = ps_canvas_turn(&canvas, area.extent, transform, hud->shades + pixels_in(panel));
        area = ps_turn_area(transform, panel->image, area);
    }
    ps_canvas_export(&canvas, area.extent, &hud->palette, pixels);
    return area;
}

static void paint_locked(struct ps_hud *hud, uint64_t frame)
{
    struct ps_view view;
    ps_view_init(&view, &hud->history, &hud->facts);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a view has its padding cleared. */
    bool is_same = memcmp(&view, &hud->view, sizeof(view)) == 0;
    if (is_same && hud->view_frame > atomic_load(&hud->first_frame))
        return;

    struct ps_panel panel = panel_for(hud, hud->settings, view.row_count);
    size_t size = pixels_in(&panel) * hud->image.format->bytes;
    atomic_store(&hud->picture_size, size);
    struct picture *picture = atomic_exchange(&hud->blank, NULL);
    if (!picture)
        return;
    if (picture->buffer->size < size || !provide_shades(hud, 2 * pixels_in(&panel))) {
        atomic_store(&hud->blank, picture);
        return;
    }
    memcpy(&hud->view, &view, sizeof(view));
    hud->view_frame = frame + 1;
    picture->area = draw(hud, &panel, picture->buffer->pixels);
    picture->frame = frame;
    picture->size = hud->facts.size;
    atomic_store(&hud->painted, picture);
}

static void reject_row(const char *name, int length)
{
    ps_say(PS_WARN, "ignoring '%.*s' in %s: the HUD has no such row; docs/playing.md lists them",
           (int)ps_min(length, 80), name, ps_setting_table[PS_SETTING_HUD_ROWS].variable);
}

static void follow_settings(struct ps_hud *hud, const struct ps_settings *settings)
{
    /* Settings are never freed. Neither a resize nor a second window repeats a complaint. */
    static const char *checked = "";

    if (settings == hud->settings)
        return;
    hud->settings = settings;
    hud->view_frame = 0;
    hud->facts.size = ps_choice(settings, PS_SETTING_HUD);
    hud->facts.rows =
        ps_choose_rows(settings->hud_rows, strcmp(settings->hud_rows, checked) ? reject_row : NULL);
    checked = settings->hud_rows;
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

static void take_profiles(struct ps_history *history, struct ps_profiler *profiler)
{
    const struct ps_profiles *known = &history->machine.profiles;
    double after = known->count     ? known->items[known->count - 1].time
                   : history->count ? history->frames[0].present_begin
                                    : INFINITY;

    for (struct ps_profile profile; ps_profiler_next(profiler, after, &profile);) {
        after = profile.time;
        ps_history_add_profile(history, &profile);
    }
}

static void take_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                       const struct ps_resolved_frame *resolved)
{
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    const struct ps_settings *settings = ps_settings_of(hud->runtime);
    int64_t present_ns = resolved->frame.present.begin_ns;
    /* At exit the driver may already have taken the buffers away. */
    if (resolved->frame.number >= atomic_load(&hud->next_frame) ||
        !ps_hud_is_shown(hud->runtime, settings, present_ns) ||
        atomic_load(&hud->runtime->phase) != PS_RUNNING)
        return;
    ps_history_add(&hud->history, stream, resolved);

    if (present_ns < hud->next_paint_ns || !atomic_load(&hud->blank) ||
        pthread_mutex_trylock(&hud->lock) != 0)
        return;
    /* Without the lock, so that the app can destroy the swapchain meanwhile. */
    if (hud->device && hud->blender && ps_blender_claim(hud->blender)) {
        pthread_mutex_unlock(&hud->lock);
        ps_blender_build(hud->blender);
        return;
    }
    hud->next_paint_ns = present_ns + PAINT_PERIOD_NS;
    if (hud->device) {
        follow_settings(hud, settings);
        hud->facts.is_recording = ps_is_recording(hud->runtime);
        hud->facts.cap = settings->value[PS_SETTING_FPS];
        hud->facts.sign = ps_sign_to_show(hud->runtime, settings, ps_now());
        hud->history.machine.has_software_gpu = ps_is_software_renderer(stream->facts.gpu);
        take_samples(&hud->history, ps_monitor_of(hud->device));
        take_profiles(&hud->history, ps_profiler_of(hud->device));
        ps_history_analyse(&hud->history);
        paint_locked(hud, resolved->frame.number);
    }
    pthread_mutex_unlock(&hud->lock);
}

static void take_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    if (ps_hud_is_shown(hud->runtime, ps_settings_of(hud->runtime), note->time_ns) &&
        atomic_load(&hud->runtime->phase) == PS_RUNNING)
        ps_history_add_note(&hud->history, note);
}

static void end(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    struct ps_hud *hud = (struct ps_hud *)subscriber;
    pthread_mutex_destroy(&hud->lock);
    ps_history_clear(&hud->history);
    free(hud->shades);
    free(hud);
}

struct ps_hud *ps_hud_create(struct ps_track *track, const struct ps_device *device,
                             const struct ps_image_facts *image, struct ps_blender *blender)
{
    static const struct ps_subscriber_ops ops = {
        .frame = take_frame, .note = take_note, .stream_ended = end};
    struct ps_hud *hud = calloc(1, sizeof(*hud));
    if (!hud)
        return NULL;
    hud->subscriber.ops = &ops;
    hud->runtime = device->runtime;
    hud->device = device;
    hud->history.machine.is_translated = device->quirks.engine_translates;
    hud->image = *image;
    hud->blender = blender;
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    struct ps_panel panel =
        panel_for(hud, settings, ps_choose_rows(settings->hud_rows, NULL).count);
    atomic_init(&hud->picture_size, pixels_in(&panel) * image->format->bytes);
    pthread_mutex_init(&hud->lock, NULL);
    ps_subscribe(&track->subscribers, &hud->subscriber);
    return hud;
}

static bool provide(struct ps_hud *hud, struct ps_copier *copier, struct picture *picture)
{
    size_t size = atomic_load(&hud->picture_size);
    if (picture->buffer && picture->buffer->size >= size)
        return true;
    if (picture->buffer)
        ps_copier_remove_buffer(copier, picture->buffer);
    picture->buffer = ps_copier_add_buffer(copier, size, PS_TO_IMAGE);
    return picture->buffer != NULL;
}

static void lend(struct ps_hud *hud, struct ps_copier *copier)
{
    for (struct picture *picture = hud->pictures; picture < hud->pictures + PICTURES; picture++) {
        if (picture == hud->shown ||
            (picture->buffer && ps_copier_is_using(copier, picture->buffer)))
            continue;
        hud->is_refused = !provide(hud, copier, picture);
        if (hud->is_refused)
            ps_warn_out_of_memory();
        else
            atomic_store(&hud->blank, hud->lent = picture);
        return;
    }
}

struct ps_copy ps_hud_plan(struct ps_hud *hud, struct ps_copier *copier, uint64_t frame,
                           const struct ps_settings *settings)
{
    if (frame != atomic_exchange(&hud->next_frame, frame + 1))
        atomic_store(&hud->first_frame, frame);
    if (atomic_load(&hud->painted)) {
        hud->shown = atomic_exchange(&hud->painted, NULL);
        hud->lent = NULL;
    }
    if (hud->lent && hud->lent->buffer->size < atomic_load(&hud->picture_size) &&
        atomic_exchange(&hud->blank, NULL))
        hud->lent = NULL;
    if (!hud->lent && !hud->is_refused)
        lend(hud, copier);

    /* Figures that no longer move, or that were switched off, must not stay up. */
    const struct picture *shown = hud->shown;
    if (!shown || hud->is_refused || shown->frame < atomic_load(&hud->first_frame) ||
        (shown->size && !ps_choice(settings, PS_SETTING_HUD)) || !shown->area.extent.width)
        return (struct ps_copy){0};
    return (struct ps_copy){shown->buffer, shown->area, hud->blender ? &hud->veil : NULL};
}

void ps_hud_stop(struct ps_hud *hud)
{
    pthread_mutex_lock(&hud->lock);
    hud->device = NULL;
    pthread_mutex_unlock(&hud->lock);
}
