#include "wayland/output.h"

#include "base/memory.h"
#include "base/sandbox.h"
#include "base/time.h"

#include <drm-lease-client.h>

#include <string.h>

#define LONGEST_INQUIRY_NS (200 * PS_MS)
#define OUTPUT_VERSION 4 /* the first with names */

struct inquiry {
    const struct ps_wayland_connection *connection;
    int64_t deadline_ns;
    const char *name;
    struct ps_vblanks *vblanks;
    struct wl_proxy *registry, *named;
    bool is_answered;

    struct global {
        const struct wl_interface *interface;
        uint32_t number;
        struct wl_proxy *proxy;
        int32_t millihertz;
    } globals[32];
    size_t global_count;
};

static struct global *global_of(struct inquiry *inquiry, const void *proxy)
{
    struct global *global = inquiry->globals;
    while (global->proxy != proxy)
        global++;
    return global;
}

static void note_global(struct inquiry *inquiry, const union wl_argument *arguments)
{
    const char *name = arguments[1].s;
    const struct wl_interface *interface =
        strcmp(name, wp_drm_lease_device_v1_interface.name) == 0 ? &wp_drm_lease_device_v1_interface
        : strcmp(name, wl_output_interface.name) == 0 && arguments[2].u >= OUTPUT_VERSION
            ? &wl_output_interface
            : NULL;
    if (interface && inquiry->global_count < PS_COUNT(inquiry->globals))
        inquiry->globals[inquiry->global_count++] =
            (struct global){.interface = interface, .number = arguments[0].u};
}

/* One for all of our objects: the events that matter have names that no other of theirs has. */
static int on_event(const void *data, void *proxy, uint32_t opcode,
                    const struct wl_message *message, union wl_argument *arguments)
{
    (void)opcode;
    struct inquiry *inquiry = (struct inquiry *)data;
    const char *event = message->name;
    if (message == wl_callback_interface.events)
        inquiry->is_answered = true;
    else if (strcmp(event, "global") == 0)
        note_global(inquiry, arguments);
    else if (strcmp(event, "mode") == 0 && arguments[0].u & WL_OUTPUT_MODE_CURRENT)
        global_of(inquiry, proxy)->millihertz = arguments[3].i;
    else if (strcmp(event, "name") == 0 && strcmp(arguments[0].s, inquiry->name) == 0)
        inquiry->named = proxy;
    else if (strcmp(event, "connector") == 0)
        inquiry->connection->wl.proxy_destroy((struct wl_proxy *)arguments[0].o);
    else if (strcmp(event, "drm_fd") == 0)
        ps_vblanks_adopt(inquiry->vblanks, arguments[0].h, inquiry->name);
    return 0;
}

static struct wl_proxy *listen_to(struct inquiry *inquiry, struct wl_proxy *proxy)
{
    if (proxy) {
        inquiry->connection->wl.proxy_set_queue(proxy, inquiry->connection->queue);
        inquiry->connection->wl.proxy_add_dispatcher(proxy, on_event, inquiry, NULL);
    }
    return proxy;
}

static struct wl_proxy *ask_display(struct inquiry *inquiry, uint32_t opcode,
                                    const struct wl_interface *interface)
{
    const struct ps_wayland_connection *connection = inquiry->connection;
    return listen_to(inquiry,
                     connection->wl.proxy_marshal_constructor_versioned(
                         (struct wl_proxy *)connection->display, opcode, interface, 1, NULL));
}

/* A round trip that gives up in time. */
static bool await_answers(struct inquiry *inquiry)
{
    const struct ps_wayland_connection *connection = inquiry->connection;
    struct wl_proxy *callback = ask_display(inquiry, WL_DISPLAY_SYNC, &wl_callback_interface);
    if (!callback)
        return false;
    inquiry->is_answered = false;
    while (!inquiry->is_answered && ps_now() < inquiry->deadline_ns &&
           ps_wayland_read(connection, connection->queue, inquiry->deadline_ns))
        continue;
    connection->wl.proxy_destroy(callback);
    return inquiry->is_answered;
}

static void bind_global(struct inquiry *inquiry, struct global *global, uint32_t version)
{
    global->proxy =
        listen_to(inquiry, inquiry->connection->wl.proxy_marshal_constructor_versioned(
                               inquiry->registry, WL_REGISTRY_BIND, global->interface, version,
                               global->number, global->interface->name, version, NULL));
}

static int64_t inquire(struct inquiry *inquiry)
{
    inquiry->registry = ask_display(inquiry, WL_DISPLAY_GET_REGISTRY, &wl_registry_interface);
    if (!inquiry->registry || !await_answers(inquiry))
        return 0;
    for (size_t i = 0; i < inquiry->global_count; i++) {
        if (inquiry->globals[i].interface == &wl_output_interface)
            bind_global(inquiry, &inquiry->globals[i], OUTPUT_VERSION);
    }
    if (!await_answers(inquiry) || !inquiry->named)
        return 0;

    /* One GPU at a time, since opening one that sleeps would wake it. */
    for (size_t i = 0; i < inquiry->global_count && !inquiry->vblanks->crtc; i++) {
        if (inquiry->globals[i].interface == &wp_drm_lease_device_v1_interface) {
            bind_global(inquiry, &inquiry->globals[i], 1);
            await_answers(inquiry);
        }
    }
    int32_t millihertz = global_of(inquiry, inquiry->named)->millihertz;
    return millihertz > 0 ? (1000 * PS_SECOND + millihertz / 2) / millihertz : 0;
}

int64_t ps_wayland_find_output(const struct ps_wayland_connection *connection, const char *name,
                               struct ps_vblanks *vblanks)
{
    struct inquiry inquiry = {.connection = connection,
                              .deadline_ns = ps_now() + LONGEST_INQUIRY_NS,
                              .name = name,
                              .vblanks = vblanks};
    if (!connection->display || !ps_wayland_is_open(connection) || ps_is_sandboxed())
        return 0;
    int64_t refresh_ns = inquire(&inquiry);
    for (size_t i = 0; i < inquiry.global_count; i++) {
        if (inquiry.globals[i].proxy)
            connection->wl.proxy_destroy(inquiry.globals[i].proxy);
    }
    if (inquiry.registry)
        connection->wl.proxy_destroy(inquiry.registry);
    return refresh_ns;
}
