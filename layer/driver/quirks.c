#include "driver/quirks.h"

#include <presentscope/samples.h>

#include <presentscope/known_layers.h>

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

static bool is_nvidia(VkDriverId driver)
{
    return driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
}

/* NVIDIA packs 580.178.04 into 10, 8 and 8 bits. Mesa uses VK_MAKE_API_VERSION. */
#define NVIDIA_VERSION(major) ((uint32_t)(major) << 22)
#define NOT_MENDED UINT32_MAX
#define QUIRK(name) offsetof(struct ps_quirks, name)

static const struct {
    size_t place;
    bool (*is_of)(VkDriverId driver);
    uint32_t first_version, mended_version;
} of_drivers[] = {
    {QUIRK(newer_present_extensions_hang), is_nvidia, 0, NVIDIA_VERSION(595)},
    {QUIRK(wait_timeout_is_device_lost), is_mesa, 0, NOT_MENDED},
    {QUIRK(refused_present_uses_fence_and_id), is_mesa, 0, NOT_MENDED},
    {QUIRK(targets_need_plain_fifo), is_mesa, 0, NOT_MENDED},
    {QUIRK(queue_end_needs_32_bits), is_mesa, 0, NOT_MENDED},
    {QUIRK(wayland_read_allocates), is_mesa, 0, NOT_MENDED},
    {QUIRK(wayland_zero_is_discard), is_mesa, 0, NOT_MENDED},
    {QUIRK(x11_times_replaced_frames), is_mesa, 0, NOT_MENDED},
    {QUIRK(x11_counts_serials), is_mesa, 0, NOT_MENDED},
    {QUIRK(x11_timing_needs_dot_clock), is_mesa, 0, NOT_MENDED},
};

static void add_those_of_layers(struct ps_quirks *quirks, const struct ps_neighbours *neighbours)
{
    const struct ps_layer_names *names = &neighbours->names;
    quirks->gamescope_hides_mode = ps_is_beneath_gamescope(neighbours);
    quirks->generates_above = strstr(names->above, PS_LSFG_LAYER);
    quirks->generator_waits_first = strstr(names->above, PS_LSFG_2_LAYER);
    quirks->generates_beneath = neighbours->lsfg_presents_beneath;
    quirks->resize_drops_records = strstr(names->beneath, PS_ARM_WSI_LAYER);
    quirks->reads_race_presents = quirks->partial_records_crash =
        strstr(names->beneath, PS_VALIDATION_LAYER);
}

bool ps_is_beneath_gamescope(const struct ps_neighbours *neighbours)
{
    return strstr(neighbours->names.above, PS_GAMESCOPE_LAYER) && is_under_gamescope();
}

struct ps_quirks ps_quirks_of(VkDriverId driver, uint32_t version,
                              const struct ps_instance *instance)
{
    struct ps_quirks quirks = {0};
    for (size_t i = 0; i < PS_COUNT(of_drivers); i++) {
        if (of_drivers[i].is_of(driver) && version >= of_drivers[i].first_version &&
            version < of_drivers[i].mended_version)
            *(bool *)((char *)&quirks + of_drivers[i].place) = true;
    }
    add_those_of_layers(&quirks, &instance->neighbours);

    const char *desktop = getenv("XDG_CURRENT_DESKTOP"), *engine = instance->engine;
    quirks.is_under_gamescope = is_under_gamescope();
    quirks.may_omit_zero_copy = quirks.drops_taken_frames = desktop && strstr(desktop, "KDE");
    quirks.calls_back_before_display =
        desktop && (strstr(desktop, "KDE") || strstr(desktop, "GNOME"));
    quirks.engine_translates = ps_engine_translates(engine);
    quirks.engine_signals_after_present = strcmp(engine, "vkd3d") == 0;
    quirks.engine_gives_ids_only_in_fifo = strcmp(engine, "vkd3d") == 0;
    return quirks;
}
