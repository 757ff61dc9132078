/*
 * One swapchain's HUD. The worker paints it, five times a second at most, straight into a buffer in
 * the swapchain's format. A present only has the GPU lay the newest picture over its image.
 *
 *     presenting thread --- a buffer that no copy uses ---> worker
 *                       <------------- painted ------------
 *
 * The track owns the HUD. These calls are for the thread that has the swapchain.
 */
#ifndef PS_HUD_HUD_H
#define PS_HUD_HUD_H

#include "core/track.h"
#include "image/copier.h"

#define PS_SIGN_SHOWN_NS (2 * PS_SECOND)
#define PS_UNEXPECTED_SIGN_SHOWN_NS (10 * PS_SECOND)

/* Any thread. With the HUD off, a script's request leaves the picture alone. */
static inline enum ps_sign_kind ps_sign_to_show(const struct ps_runtime *runtime,
                                                const struct ps_settings *settings, int64_t now_ns)
{
    struct ps_sign sign = ps_sign_read(&runtime->sign);
    bool is_wanted = sign.is_for_player || settings->value[PS_SETTING_HUD] > 0;
    int64_t shown_ns =
        sign.kind == PS_SIGN_DISK_LOW ? PS_UNEXPECTED_SIGN_SHOWN_NS : PS_SIGN_SHOWN_NS;
    return is_wanted && now_ns - sign.time_ns < shown_ns ? sign.kind : PS_SIGN_NONE;
}

/* Any thread. */
static inline bool ps_hud_is_shown(const struct ps_runtime *runtime,
                                   const struct ps_settings *settings, int64_t now_ns)
{
    return settings->value[PS_SETTING_HUD] > 0 || ps_sign_to_show(runtime, settings, now_ns);
}

struct ps_hud;

/* Before the track is adopted. Without a blender it is opaque. NULL when out of memory. */
struct ps_hud *ps_hud_create(struct ps_track *track, const struct ps_device *device,
                             const struct ps_image_facts *image, struct ps_blender *blender);

/* For each frame in which the HUD is shown, after ps_copier_poll. There may be nothing to copy. */
struct ps_copy ps_hud_plan(struct ps_hud *hud, struct ps_copier *copier, uint64_t frame,
                           const struct ps_settings *settings);

/* The last call. Afterwards the worker keeps away from the copier's buffers and the device. */
void ps_hud_stop(struct ps_hud *hud);

#endif
