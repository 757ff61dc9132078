#include "wayland/vblanks.h"

#include "base/sandbox.h"

#include <drm.h>

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Returns 0 if the card has no connector of that name. */
static uint32_t connector_of(int card, const char *output)
{
    /* Mutter leaves the letter out of the kernel's HDMI-A-1. */
    static const char hdmi[] = "HDMI-";
    bool lacks_letter = strncmp(output, hdmi, strlen(hdmi)) == 0 && isdigit(output[strlen(hdmi)]);
    char path[128], text[16] = "";
    struct stat device;
    if (fstat(card, &device) != 0)
        return 0;
    snprintf(path, sizeof(path), "/sys/class/drm/card%u-%s%s/connector_id", minor(device.st_rdev),
             lacks_letter ? "HDMI-A-" : "", output + (lacks_letter ? strlen(hdmi) : 0));
    int file = PS_UNLESS_SANDBOXED(open(path, O_RDONLY | O_CLOEXEC));
    if (file < 0)
        return 0;
    bool is_read = read(file, text, sizeof(text) - 1) > 0;
    close(file);
    return is_read ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static uint32_t crtc_of(int card, const char *output)
{
    /* With room for no mode, an older kernel would probe the monitor, and stall the compositor. */
    struct drm_mode_modeinfo mode;
    struct drm_mode_get_connector connector = {.connector_id = connector_of(card, output),
                                               .count_modes = 1,
                                               .modes_ptr = (uintptr_t)&mode};
    if (!connector.connector_id || ioctl(card, DRM_IOCTL_MODE_GETCONNECTOR, &connector) != 0)
        return 0;
    struct drm_mode_get_encoder encoder = {.encoder_id = connector.encoder_id};
    return ioctl(card, DRM_IOCTL_MODE_GETENCODER, &encoder) == 0 ? encoder.crtc_id : 0;
}

void ps_vblanks_adopt(struct ps_vblanks *vblanks, int card, const char *output)
{
    uint32_t crtc = vblanks->crtc ? 0 : crtc_of(card, output);
    /* It must not stay in the place of a standard stream that the app has closed. */
    int kept = crtc ? fcntl(card, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    close(card);
    if (kept >= 0)
        *vblanks = (struct ps_vblanks){.crtc = crtc, .card = kept, .identity = ps_identify(kept)};
}

void ps_vblanks_close(struct ps_vblanks *vblanks)
{
    if (vblanks->crtc && ps_is_still(vblanks->card, vblanks->identity))
        close(vblanks->card);
    *vblanks = (struct ps_vblanks){0};
}

struct ps_vblank ps_vblanks_await(struct ps_vblanks *vblanks)
{
    struct drm_crtc_get_sequence latest = {.crtc_id = vblanks->crtc};
    struct drm_crtc_queue_sequence next = {
        .crtc_id = vblanks->crtc, .flags = DRM_CRTC_SEQUENCE_RELATIVE, .sequence = 1};
    vblanks->is_awaited = ps_is_still(vblanks->card, vblanks->identity) &&
                          ioctl(vblanks->card, DRM_IOCTL_CRTC_QUEUE_SEQUENCE, &next) == 0 &&
                          ioctl(vblanks->card, DRM_IOCTL_CRTC_GET_SEQUENCE, &latest) == 0;
    return (struct ps_vblank){latest.sequence, latest.sequence_ns};
}

struct ps_vblank ps_vblanks_take(struct ps_vblanks *vblanks)
{
    struct drm_event_crtc_sequence event;
    vblanks->is_awaited = false;
    if (ps_is_still(vblanks->card, vblanks->identity) &&
        read(vblanks->card, &event, sizeof(event)) == sizeof(event))
        return (struct ps_vblank){event.sequence, event.time_ns};
    ps_vblanks_close(vblanks);
    return (struct ps_vblank){0};
}
