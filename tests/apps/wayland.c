/* A Wayland surface on a compositor of the app's own, which has no wp_presentation. */
#include "app.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wayland-client.h>

#include <vulkan/vulkan_wayland.h>

static struct wl_display *display;

/* All that this compositor does is to answer wl_display.sync, so that round trips end. */
static void serve(int connection)
{
    uint32_t header[2], body[64];
    while (recv(connection, header, sizeof(header), MSG_WAITALL) == sizeof(header)) {
        size_t size = (header[1] >> 16) - sizeof(header);
        if (size > sizeof(body) || (size && recv(connection, body, size, MSG_WAITALL) <= 0))
            return;
        if (header[0] == 1 && (header[1] & 0xffff) == WL_DISPLAY_SYNC && size) {
            uint32_t done_and_delete[] = {body[0], 12 << 16, 0, 1, 12 << 16 | 1, body[0]};
            send(connection, done_and_delete, sizeof(done_and_delete), MSG_NOSIGNAL);
        }
    }
}

static void connect_once(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS);
    /* A process, since a thread that waits on a socket would stop virtual time. */
    if (fork() == 0) {
        close(ends[0]);
        serve(ends[1]);
        raise(SIGKILL);
    }
    close(ends[1]);
    display = wl_display_connect_to_fd(ends[0]);
}

VkSurfaceKHR wayland_surface_create(const struct instance *instance)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, connect_once);
    VkWaylandSurfaceCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR, .display = display,
        .surface = (void *)wl_proxy_create((void *)display, &wl_surface_interface)};
    PFN_vkCreateWaylandSurfaceKHR create = (PFN_vkCreateWaylandSurfaceKHR)instance->get_proc_addr(
        instance->handle, "vkCreateWaylandSurfaceKHR");
    VkSurfaceKHR surface;
    CHECK(create(instance->handle, &info, NULL, &surface));
    return surface;
}
