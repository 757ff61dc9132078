#include "sources/xwayland.h"

#include "driver/present.h"

#include <stdlib.h>

extern const struct ps_feature ps_xwayland_feature;

/* The track owns it, through its annotator. */
struct xwayland {
    struct ps_annotator annotator;
    const struct ps_track *track;
    struct ps_x11_receiver *receiver;      /* NULL without one */
    uint32_t last_serials[PS_MOST_IMAGES]; /* with which each image was presented */
    struct ps_xwayland_clues clues;
};

static bool annotate(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                     bool is_overdue)
{
    struct xwayland *xwayland = (struct xwayland *)annotator;
    const struct ps_track *track = xwayland->track;
    return ps_clues_place(&xwayland->clues, resolved, track->stream.refresh.duration_ns,
                          is_overdue || atomic_load(&track->closed) ? PS_NEVER : ps_now());
}

static void release(struct ps_annotator *annotator)
{
    pthread_mutex_destroy(&((struct xwayland *)annotator)->clues.lock);
    free(annotator);
}

static void *attach(struct ps_device *device)
{
    return device;
}

static void *attach_swapchain(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    const struct ps_quirks *quirks = &((struct ps_device *)state)->quirks;
    const struct ps_surface *surface = swapchain->setup.surface;
    struct ps_swapchain_facts *facts = &swapchain->track->stream.facts;
    enum ps_stage last = ps_display_stage(facts->stages);
    if (!ps_is_x11(surface))
        return NULL;
    /* A present wait there ends when the compositor takes the frame, too. */
    if (last == PS_STAGE_WAIT_END && surface->x11_survey.is_xwayland)
        facts->estimate = PS_ESTIMATE_XWAYLAND;
    struct xwayland *xwayland = last == PS_STAGE_DEQUEUED ? ps_new_state(sizeof(*xwayland)) : NULL;
    if (!xwayland)
        return NULL;

    xwayland->annotator = (struct ps_annotator){.annotate = annotate, .release = release};
    xwayland->track = swapchain->track;
    pthread_mutex_init(&xwayland->clues.lock, NULL);
    xwayland->clues.is_taken_before_display = quirks->calls_back_before_display;
    xwayland->clues.drops_taken_frames = quirks->drops_taken_frames;
    xwayland->clues.may_be_nested = quirks->is_under_gamescope;
    ps_add_annotator(&swapchain->track->annotators, &xwayland->annotator);
    facts->stages |= facts->inferred_stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT);
    if (swapchain->is_received) {
        xwayland->receiver = surface->x11_receiver;
        ps_x11_gather(xwayland->receiver, &xwayland->clues);
    }
    return xwayland;
}

static void detach_swapchain(void *state)
{
    struct xwayland *xwayland = state;
    ps_x11_stop_gathering(xwayland->receiver, &xwayland->clues);
}

static void before_present(void *state, struct ps_present *present)
{
    struct xwayland *xwayland = state;
    uint32_t serial = (uint32_t)present->frame.number + 1;
    ps_clues_present(&xwayland->clues, serial);
    if (present->image >= PS_MOST_IMAGES)
        return;
    uint32_t *last_serial = &xwayland->last_serials[present->image];
    ps_clues_acquire(&xwayland->clues, *last_serial, present->frame.acquire);
    *last_serial = serial;
}

const struct ps_feature ps_xwayland_feature = {
    .before_present = before_present,
    .attach = attach,
    .attach_swapchain = attach_swapchain,
    .detach_swapchain = detach_swapchain,
};

struct ps_xwayland_clues *ps_xwayland_clues_of(const struct ps_swapchain *swapchain)
{
    struct xwayland *xwayland = ps_swapchain_state(swapchain, &ps_xwayland_feature);
    return xwayland ? &xwayland->clues : NULL;
}
