#include "driver/quirks.h"

#include <presentscope/samples.h>

#include <stdlib.h>
#include <string.h>

/* As its own layer decides it: another compositor that runs inside it sets WAYLAND_DISPLAY. */
static bool is_under_gamescope(void)
{
    const char *its = getenv("GAMESCOPE_WAYLAND_DISPLAY"), *ours = getenv("WAYLAND_DISPLAY");
    return its && *its && (!ours || !*ours || strcmp(its, ours) == 0);
}

static bool is_mesa(VkDriverId driver)
{
    switch (driver) {
    case VK_DRIVER_ID_MESA_RADV:
    case VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA:
    case VK_DRIVER_ID_MESA_LLVMPIPE:
    case VK_DRIVER_ID_MESA_TURNIP:
    case VK_DRIVER_ID_MESA_V3DV:
    case VK_DRIVER_ID_MESA_PANVK:
    case VK_DRIVER_ID_MESA_VENUS:
    case VK_DRIVER_ID_MESA_DOZEN:
    case VK_DRIVER_ID_MESA_NVK:
    case VK_DRIVER_ID_IMAGINATION_OPEN_SOURCE_MESA:
    case VK_DRIVER_ID_MESA_HONEYKRISP:
        return true;
    default:
        return false;
    }
}

struct ps_quirks ps_quirks_of(VkDriverId driver, const char *engine)
{
    static const struct ps_quirks mesa = {
        .wait_timeout_is_device_lost = true,
        .refused_present_uses_fence_and_id = true,
        .targets_need_plain_fifo = true,
        .queue_end_needs_32_bits = true,
        .wayland_read_allocates = true,
        .wayland_zero_is_discard = true,
        .x11_times_replaced_frames = true,
        .x11_counts_serials = true,
        .x11_timing_needs_dot_clock = true,
    };
    const char *desktop = getenv("XDG_CURRENT_DESKTOP");
    struct ps_quirks quirks = is_mesa(driver) ? mesa : (struct ps_quirks){0};
    quirks.is_under_gamescope = is_under_gamescope();
    quirks.may_omit_zero_copy = desktop && strstr(desktop, "KDE");
    quirks.engine_translates = ps_engine_translates(engine);
    quirks.engine_signals_after_present = strcmp(engine, "vkd3d") == 0;
    quirks.engine_gives_ids_only_in_fifo = strcmp(engine, "vkd3d") == 0;
    return quirks;
}
