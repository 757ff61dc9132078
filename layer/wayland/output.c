#include "wayland/output.h"

#include "base/memory.h"
#include "base/sandbox.h"
#include "base/time.h"

#include <drm-lease-client.h>

#include <string.h>

#define OUTPUT_VERSION 4 /* the first with names */

static struct ps_output_global *global_of(struct ps_output_inquiry *inquiry, const void *proxy)
{
    struct ps_output_global *global = inquiry->globals;
    while (global->proxy != proxy)
        global++;
    return global;
}

static void note_global(struct ps_output_inquiry *inquiry, const union wl_argument *arguments)
{
    const char *name = arguments[1].s;
    const struct wl_interface *interface =
        strcmp(name, wp_drm_lease_device_v1_interface.name) == 0 ? &wp_drm_lease_device_v1_interface
        : strcmp(name, wl_output_interface.name) == 0 && arguments[2].u >= OUTPUT_VERSION
            ? &wl_output_interface
            : NULL;
    if (interface && inquiry->global_count < PS_COUNT(inquiry->globals))
        inquiry->globals[inquiry->global_count++] =
            (struct ps_output_global){.interface = interface, .number = arguments[0].u};
}

/* One for all of our objects: the events that matter have names that no other of theirs has. */
static int on_event(const void *data, void *proxy, uint32_t opcode,
                    const struct wl_message *message, union wl_argument *arguments)
{
    (void)opcode;
    struct ps_output_inquiry *inquiry = (struct ps_output_inquiry *)data;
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

static struct wl_proxy *listen_to(struct ps_output_inquiry *inquiry, struct wl_proxy *proxy)
{
    if (proxy) {
        inquiry->connection->wl.proxy_set_queue(proxy, inquiry->connection->queue);
        inquiry->connection->wl.proxy_add_dispatcher(proxy, on_event, inquiry, NULL);
    }
    return proxy;
}

static struct wl_proxy *ask_display(struct ps_output_inquiry *inquiry, uint32_t opcode,
                                    const struct wl_interface *interface)
{
    const struct ps_wayland_connection *connection = inquiry->connection;
    return listen_to(inquiry,
                     connection->wl.proxy_marshal_constructor_versioned(
                         (struct wl_proxy *)connection->display, opcode, interface, 1, NULL));
}

static void bind_global(struct ps_output_inquiry *inquiry, struct ps_output_global *global,
                        uint32_t version)
{
    global->proxy =
        listen_to(inquiry, inquiry->connection->wl.proxy_marshal_constructor_versioned(
                               inquiry->registry, WL_REGISTRY_BIND, global->interface, version,
                               global->number, global->interface->name, version, NULL));
}

/* Has the compositor say when it has answered all that was asked so far. */
static bool begin_round_trip(struct ps_output_inquiry *inquiry)
{
    const struct ps_wayland_connection *connection = inquiry->connection;
    if (inquiry->callback)
        connection->wl.proxy_destroy(inquiry->callback);
    inquiry->is_answered = false;
    inquiry->callback = ask_display(inquiry, WL_DISPLAY_SYNC, &wl_callback_interface);
    return inquiry->callback && connection->wl.display_flush(connection->display) >= 0;
}

static void bind_outputs(struct ps_output_inquiry *inquiry)
{
    inquiry->has_bound_outputs = true;
    for (size_t i = 0; i < inquiry->global_count; i++) {
        if (inquiry->globals[i].interface == &wl_output_interface)
            bind_global(inquiry, &inquiry->globals[i], OUTPUT_VERSION);
    }
}

/* One GPU at a time, since opening one that sleeps would wake it. */
static bool bind_next_gpu(struct ps_output_inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->global_count && !inquiry->vblanks->crtc; i++) {
        struct ps_output_global *global = &inquiry->globals[i];
        if (global->interface == &wp_drm_lease_device_v1_interface && !global->proxy) {
            bind_global(inquiry, global, 1);
            return global->proxy;
        }
    }
    return false;
}

/* After each round trip. Returns false if there is nothing more to ask. */
static bool ask_on(struct ps_output_inquiry *inquiry)
{
    if (!inquiry->has_bound_outputs) {
        bind_outputs(inquiry);
        return begin_round_trip(inquiry);
    }
    if (!inquiry->named)
        return false;
    int32_t millihertz = global_of(inquiry, inquiry->named)->millihertz;
    inquiry->refresh_ns = millihertz > 0 ? (1000 * PS_SECOND + millihertz / 2) / millihertz : 0;
    return bind_next_gpu(inquiry) && begin_round_trip(inquiry);
}

static bool may_use(const struct ps_wayland_connection *connection)
{
    return connection->display && ps_wayland_is_open(connection) && !ps_is_sandboxed();
}

void ps_inquiry_begin(struct ps_output_inquiry *inquiry,
                      const struct ps_wayland_connection *connection, const char *name,
                      struct ps_vblanks *vblanks)
{
    ps_inquiry_end(inquiry);
    *inquiry =
        (struct ps_output_inquiry){.connection = connection, .name = name, .vblanks = vblanks};
    if (!may_use(connection))
        return;
    inquiry->registry = ask_display(inquiry, WL_DISPLAY_GET_REGISTRY, &wl_registry_interface);
    if (!inquiry->registry || !begin_round_trip(inquiry))
        ps_inquiry_end(inquiry);
}

void ps_inquiry_continue(struct ps_output_inquiry *inquiry)
{
    const struct ps_wayland_connection *connection = inquiry->connection;
    if (!may_use(connection) || !ps_wayland_read(connection, connection->queue, 0) ||
        (inquiry->is_answered && !ask_on(inquiry)))
        ps_inquiry_end(inquiry);
}

static void destroy(const struct ps_output_inquiry *inquiry, struct wl_proxy **proxy)
{
    if (*proxy)
        inquiry->connection->wl.proxy_destroy(*proxy);
    *proxy = NULL;
}

void ps_inquiry_end(struct ps_output_inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->global_count; i++)
        destroy(inquiry, &inquiry->globals[i].proxy);
    destroy(inquiry, &inquiry->callback);
    destroy(inquiry, &inquiry->registry);
}
