#include "sources/x11.h"

#include "base/hot.h"

/* Each attempt on a grabbed server holds the app up. */
#define RETRY_SPACING_NS (30 * PS_SECOND)

static bool is_wanted(const struct ps_swapchain_setup *setup)
{
    const struct ps_device *device = setup->device;
    int chosen = ps_choice(setup->settings, PS_SETTING_SOURCE);
    if (chosen == PS_SOURCE_PRESENT_TIMING)
        return device->can.timing && device->quirks.x11_counts_serials;
    return chosen == PS_SOURCE_AUTO || chosen == PS_SOURCE_X11;
}

void ps_x11_prepare(const struct ps_swapchain_setup *setup)
{
    struct ps_surface *surface = setup->surface;
    const struct ps_device *device = setup->device;
    if (!ps_is_x11(surface) || !is_wanted(setup) || ps_now() < surface->x11_retry_ns)
        return;
    if (surface->x11.server.address.ss_family == AF_UNSPEC) {
        surface->x11_fault = PS_X11_NO_CONNECTION;
        return;
    }
    /* A new swapchain often follows a change of mode, so an earlier survey will not do for that. */
    if (surface->x11_receiver && !(device->can.timing && device->quirks.x11_timing_needs_dot_clock))
        return;

    struct ps_x11_receiver *receiver = NULL;
    surface->x11_fault = ps_x11_receive(&surface->x11, &receiver, &surface->x11_survey);
    if (surface->x11_fault)
        surface->x11_retry_ns = ps_now() + RETRY_SPACING_NS;
    if (surface->x11_receiver)
        ps_x11_drop(receiver);
    else
        surface->x11_receiver = receiver;
}

void ps_x11_settle(struct ps_swapchain *swapchain)
{
    struct ps_surface *surface = swapchain->setup.surface;
    if (!ps_is_x11(surface) || swapchain->is_received)
        return;
    swapchain->unheard_window = surface->x11.id;
    ps_x11_drop(surface->x11_receiver);
    surface->x11_receiver = NULL;
}

void ps_x11_leave(const struct ps_swapchain *swapchain)
{
    if (swapchain->unheard_window && !swapchain->retired)
        ps_x11_leave_unheard(swapchain->unheard_window, (uint32_t)swapchain->presents);
}

const char *ps_x11_timing_hazard(const struct ps_swapchain_setup *setup)
{
    const struct ps_surface *surface = setup->surface;
    if (!ps_is_x11(surface) || !setup->device->quirks.x11_timing_needs_dot_clock ||
        surface->x11.server.address.ss_family == AF_UNSPEC ||
        setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT)
        return NULL;
    if (surface->x11_fault)
        return "Mesa crashes on an X mode without a dot clock, and the X server could not be asked";
    return surface->x11_survey.lacks_dot_clock
               ? "the X server's mode has no dot clock, by which Mesa would divide"
               : NULL;
}

const char *ps_x11_deafness(const struct ps_swapchain_setup *setup)
{
    const struct ps_surface *surface = setup->surface;
    if (!ps_is_x11(surface))
        return "the window is not an X11 one";
    if (!surface->x11_receiver)
        return surface->x11_fault ? surface->x11_fault : "the X server was not asked";
    if (surface->x11.server.address.ss_family != AF_UNIX)
        return "the X server is reached over a network, and has another clock";
    if (!surface->x11_survey.present_opcode)
        return "the X server lacks the Present extension";
    return surface->x11_survey.has_dri3
               ? NULL
               : "the X server lacks DRI3, without which drivers do not use its Present extension";
}

void ps_x11_feed_init(struct ps_x11_feed *feed, struct ps_swapchain *swapchain)
{
    const struct ps_surface *surface = swapchain->setup.surface;
    feed->receiver = surface->x11_receiver;
    feed->series.is_on_trial = !swapchain->setup.device->quirks.x11_counts_serials;
    ps_x11_attach(feed->receiver, &feed->series);
    swapchain->is_received = true;
}

PS_HOT void ps_x11_after_present(struct ps_x11_feed *feed, const struct ps_present *present)
{
    if (!PS_RARELY(present->result < 0))
        return;
    /* After these two, Mesa sends no later present of the swapchain either. */
    bool is_last =
        present->result == VK_ERROR_OUT_OF_DATE_KHR || present->result == VK_ERROR_SURFACE_LOST_KHR;
    if (!is_last || feed->series.is_on_trial)
        ps_x11_give_up(feed->receiver, &feed->series,
                       "a present failed, so the X server's events could no longer be counted");
}
