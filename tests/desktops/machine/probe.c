/*
 * Linked into Debian's unchanged source of vkms, the kernel's virtual display driver. probe.mk
 * sends five of that driver's calls here. They trace what is on the screen, and add what a
 * compositor expects of a GPU: a render node and flips that tear.
 */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_framebuffer.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_modes.h>
#include <drm/drm_vblank.h>

#include "vkms_drv.h"

/* Line 120 of the 250 in the mode below. */
#define CENTRE_NS (8 * NSEC_PER_MSEC)

/* Traces the pixel at the centre of the screen, and whether its buffer came from another device. */
static void trace_screen(const char *occasion, const struct vkms_crtc_state *state, ktime_t time)
{
    for (int i = state ? state->num_active_planes - 1 : -1; i >= 0; i--) {
        const struct vkms_plane_state *plane = state->active_planes[i];
        const struct vkms_frame_info *frame = plane->frame_info;
        int x = state->base.mode.hdisplay / 2 - frame->dst.x1;
        int y = state->base.mode.vdisplay / 2 - frame->dst.y1;
        if (!frame->fb || plane->base.base.plane->type == DRM_PLANE_TYPE_CURSOR || x < 0 || y < 0 ||
            x >= drm_rect_width(&frame->dst) || y >= drm_rect_height(&frame->dst))
            continue;

        struct pixel_argb_u16 pixel;
        plane->pixel_read_line(plane, x + (frame->src.x1 >> 16), y + (frame->src.y1 >> 16),
                               READ_LEFT_TO_RIGHT, 1, &pixel);
        trace_printk("%s %lld %02x%02x%02x imported=%d\n", occasion, time, pixel.r >> 8,
                     pixel.g >> 8, pixel.b >> 8, frame->fb->obj[0]->import_attach != NULL);
        return;
    }
}

/* The refresh under way. The output's lock guards it. */
static struct {
    struct vkms_output *output;
    const struct vkms_crtc_state *state; /* NULL once a commit has replaced it */
    ktime_t began;
    struct hrtimer centre;
} refresh;

/* A display reads the centre half a refresh late, and shows what was drawn there meanwhile. */
static enum hrtimer_restart reach_centre(struct hrtimer *timer)
{
    spin_lock(&refresh.output->lock);
    if (refresh.state == refresh.output->composer_state)
        trace_screen("centre", refresh.state, refresh.began);
    spin_unlock(&refresh.output->lock);
    return HRTIMER_NORESTART;
}

bool probe_handle_vblank(struct drm_crtc *crtc)
{
    bool is_handled = drm_crtc_handle_vblank(crtc);
    refresh.output = drm_crtc_to_vkms_output(crtc);
    refresh.state = refresh.output->composer_state;
    drm_crtc_vblank_count_and_time(crtc, &refresh.began);
    trace_screen("vblank", refresh.state, refresh.began);
    hrtimer_start(&refresh.centre, refresh.began + CENTRE_NS, HRTIMER_MODE_ABS);
    return is_handled;
}

/* As with i915 and amdgpu, the event of a flip that tears has the time of the vblank before. */
void probe_arm_event(struct drm_crtc *crtc, struct drm_pending_vblank_event *event)
{
    refresh.state = NULL;
    if (!crtc->state->async_flip) {
        drm_crtc_arm_vblank_event(crtc, event);
        return;
    }
    trace_screen("tear", to_vkms_crtc_state(crtc->state), ktime_get());
    drm_crtc_send_vblank_event(crtc, event);
    drm_crtc_vblank_put(crtc);
}

/* One mode, small enough for an emulated CPU to fill: 320x240 at exactly 60 Hz. */
int probe_add_modes(struct drm_connector *connector, unsigned width, unsigned height)
{
    static const struct drm_display_mode mode = {
        DRM_MODE("320x240", DRM_MODE_TYPE_DRIVER | DRM_MODE_TYPE_PREFERRED, 6000, 320, 336, 368,
                 400, 0, 240, 242, 244, 250, 0, 0)};
    drm_mode_probed_add(connector, drm_mode_duplicate(connector->dev, &mode));
    return 1;
}

/* llvmpipe allocates dumb buffers, which a render node would refuse. */
static long allow_dumb_buffers(struct file *handle, unsigned command, unsigned long argument)
{
    struct drm_file *file = handle->private_data;
    struct drm_minor *minor = file->minor;
    if (command != DRM_IOCTL_MODE_CREATE_DUMB && command != DRM_IOCTL_MODE_MAP_DUMB &&
        command != DRM_IOCTL_MODE_DESTROY_DUMB)
        return drm_ioctl(handle, command, argument);
    file->minor = minor->dev->primary;
    long result = drm_ioctl(handle, command, argument);
    file->minor = minor;
    return result;
}

void *probe_allocate(struct device *parent, const struct drm_driver *stock, size_t size,
                     size_t offset)
{
    static struct drm_driver driver;
    static struct file_operations operations;
    operations = *stock->fops;
    operations.unlocked_ioctl = allow_dumb_buffers;
    driver = *stock;
    driver.fops = &operations;
    driver.driver_features |= DRIVER_RENDER;
    return __devm_drm_dev_alloc(parent, &driver, size, offset);
}

int probe_register(struct drm_device *device, unsigned long flags)
{
    hrtimer_setup(&refresh.centre, reach_centre, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
    device->mode_config.async_page_flip = true;
    return drm_dev_register(device, flags);
}
