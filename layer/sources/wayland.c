/*
 * The source that asks the compositor itself, through wp_presentation, on the app's connection.
 *
 * Events are handled only inside the app's calls, on a queue of our own. The library is the one
 * that the app has loaded; the layer does not link to it.
 */
#include "base/config.h"
#include "base/time.h"
#include "sources/source.h"

#include <wayland-client-core.h>

#include <dlfcn.h>
#include <poll.h>

#define MOST_FEEDBACKS 256
#define NO_CLOCK UINT64_MAX

enum {
    DISPLAY_GET_REGISTRY = 1,
    REGISTRY_BIND = 0,
    PRESENTATION_DESTROY = 0,
    PRESENTATION_FEEDBACK = 1,
};

// clang-format off
#define WAYLAND_FUNCTIONS(X) \
    X(display_create_queue) X(display_roundtrip_queue) X(display_dispatch_queue_pending) \
    X(display_prepare_read_queue) X(display_read_events) X(display_cancel_read) X(display_flush) \
    X(display_get_fd) X(event_queue_destroy) X(proxy_create_wrapper) X(proxy_wrapper_destroy) \
    X(proxy_set_queue) X(proxy_marshal_constructor_versioned) X(proxy_marshal) \
    X(proxy_add_listener) X(proxy_destroy)
// clang-format on

struct library {
    void *handle;
    const struct wl_interface *registry_interface;
#define DECLARE(name) __typeof__(wl_##name) *name;
    WAYLAND_FUNCTIONS(DECLARE)
};

struct feedback {
    struct wayland *wayland;
    struct wl_proxy *proxy;
    uint64_t ticket;
};

struct wayland {
    struct ps_source base;
    struct library wl;
    struct wl_display *display;
    struct wl_event_queue *queue;
    struct wl_proxy *presentation;
    uint32_t version;
    struct ps_domain clock;
    struct feedback feedbacks[MOST_FEEDBACKS]; /* by ticket */
};

/* libwayland checks the types of object arguments only where they are given. */
static const struct wl_interface *no_types[8];

static const struct wl_interface feedback_interface = {
    .name = "wp_presentation_feedback",
    .version = 2,
    .event_count = 3,
    .events = (const struct wl_message[]){{"sync_output", "o", no_types},
                                          {"presented", "uuuuuuu", no_types},
                                          {"discarded", "", no_types}},
};

static const struct wl_interface presentation_interface = {
    .name = "wp_presentation",
    .version = 2,
    .method_count = 2,
    .methods =
        (const struct wl_message[]){
            {"destroy", "", no_types},
            {"feedback", "on", (const struct wl_interface *[]){NULL, &feedback_interface}}},
    .event_count = 1,
    .events = (const struct wl_message[]){{"clock_id", "u", no_types}},
};

static bool load_library(struct library *wl)
{
    wl->handle = dlopen("libwayland-client.so.0", RTLD_NOW | RTLD_NOLOAD);
    bool whole =
        wl->handle && (wl->registry_interface = dlsym(wl->handle, "wl_registry_interface"));
#define LOAD(name)                                                                                 \
    whole = whole && (wl->name = (__typeof__(wl->name))dlsym(wl->handle, "wl_" #name));
    WAYLAND_FUNCTIONS(LOAD)
    return whole;
}

static void forget(struct feedback *feedback)
{
    if (feedback->proxy)
        feedback->wayland->wl.proxy_destroy(feedback->proxy);
    feedback->proxy = NULL;
}

static void conclude(struct feedback *feedback, struct ps_outcome outcome)
{
    struct wayland *wayland = feedback->wayland;
    ps_track_report(wayland->base.swapchain->track, feedback->ticket,
                    &(struct ps_report){outcome, wayland->clock});
    forget(feedback);
}

static void on_presented(void *data, struct wl_proxy *proxy, uint32_t seconds_high,
                         uint32_t seconds_low, uint32_t nanoseconds, uint32_t refresh_ns,
                         uint32_t count_high, uint32_t count_low, uint32_t flags)
{
    (void)proxy, (void)count_high, (void)count_low;
    struct feedback *feedback = data;
    uint64_t seconds = (uint64_t)seconds_high << 32 | seconds_low;

    /* The protocol does not say whether the rate is fixed. */
    ps_swapchain_set_refresh(feedback->wayland->base.swapchain,
                             (struct ps_refresh){refresh_ns, PS_REFRESH_UNKNOWN});
    conclude(feedback,
             (struct ps_outcome){
                 .status = PS_DISPLAYED,
                 .stage_ns[PS_STAGE_PIXEL_OUT] = (int64_t)(seconds * PS_SECOND + nanoseconds),
                 .has_presentation_flags = true,
                 .presentation_flags = (uint16_t)flags,
             });
}

static void on_discarded(void *data, struct wl_proxy *proxy)
{
    (void)proxy;
    conclude(data, (struct ps_outcome){.status = PS_DISCARDED});
}

static void on_sync_output(void *data, struct wl_proxy *proxy, struct wl_proxy *output)
{
    (void)data, (void)proxy, (void)output;
}

static void on_clock_id(void *data, struct wl_proxy *proxy, uint32_t clock)
{
    (void)proxy;
    ((struct wayland *)data)->clock.id = clock;
}

typedef void (*listener)(void);
static listener feedback_listener[] = {(listener)on_sync_output, (listener)on_presented,
                                       (listener)on_discarded};
static listener presentation_listener[] = {(listener)on_clock_id};

static void on_global(void *data, struct wl_proxy *registry, uint32_t name, const char *interface,
                      uint32_t version)
{
    struct wayland *wayland = data;
    if (wayland->presentation || strcmp(interface, presentation_interface.name) != 0)
        return;
    wayland->version = version < 2 ? version : 2;
    wayland->presentation = wayland->wl.proxy_marshal_constructor_versioned(
        registry, REGISTRY_BIND, &presentation_interface, wayland->version, name, interface,
        wayland->version, NULL);
    if (wayland->presentation)
        wayland->wl.proxy_add_listener(wayland->presentation, presentation_listener, wayland);
}

static void on_global_remove(void *data, struct wl_proxy *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

static listener registry_listener[] = {(listener)on_global, (listener)on_global_remove};

static const char *bind_presentation(struct wayland *wayland)
{
    const struct library *wl = &wayland->wl;
    wayland->queue = wl->display_create_queue(wayland->display);
    struct wl_proxy *display = wayland->queue ? wl->proxy_create_wrapper(wayland->display) : NULL;
    if (!display)
        return PS_NO_MEMORY_REASON;
    wl->proxy_set_queue(display, wayland->queue);
    struct wl_proxy *registry = wl->proxy_marshal_constructor_versioned(
        display, DISPLAY_GET_REGISTRY, wl->registry_interface, 1, NULL);
    wl->proxy_wrapper_destroy(display);
    if (!registry)
        return PS_NO_MEMORY_REASON;

    wl->proxy_add_listener(registry, registry_listener, wayland);
    wl->display_roundtrip_queue(wayland->display, wayland->queue);
    wl->proxy_destroy(registry);
    if (!wayland->presentation)
        return "the compositor lacks wp_presentation";
    wl->display_roundtrip_queue(wayland->display, wayland->queue);
    return wayland->clock.id == NO_CLOCK ? "the compositor named no clock" : NULL;
}

static void await(struct ps_source *source, int64_t deadline_ns)
{
    struct wayland *wayland = (struct wayland *)source;
    const struct library *wl = &wayland->wl;
    if (wl->display_prepare_read_queue(wayland->display, wayland->queue) == 0) {
        struct pollfd socket = {.fd = wl->display_get_fd(wayland->display), .events = POLLIN};
        struct timespec timeout = ps_timespec(ps_max(deadline_ns - ps_now(), 0));
        wl->display_flush(wayland->display);
        if (ppoll(&socket, 1, &timeout, NULL) > 0)
            wl->display_read_events(wayland->display);
        else
            wl->display_cancel_read(wayland->display);
    }
    wl->display_dispatch_queue_pending(wayland->display, wayland->queue);
}

static void destroy(struct ps_source *source)
{
    struct wayland *wayland = (struct wayland *)source;
    const struct library *wl = &wayland->wl;
    if (wayland->presentation) {
        /* First what is queued, then what is still in the socket. */
        wl->display_dispatch_queue_pending(wayland->display, wayland->queue);
        await(source, 0);
        for (int i = 0; i < MOST_FEEDBACKS; i++)
            forget(&wayland->feedbacks[i]);
        wl->proxy_marshal(wayland->presentation, PRESENTATION_DESTROY);
        wl->proxy_destroy(wayland->presentation);
    }
    if (wayland->queue)
        wl->event_queue_destroy(wayland->queue);
    if (wl->handle)
        dlclose(wl->handle);
    free(wayland);
}

static const char *offer(const struct ps_swapchain_setup *setup, unsigned *stages)
{
    *stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT);
    return setup->surface && setup->surface->wl_display ? NULL : "the window is not a Wayland one";
}

static void want_clock(struct ps_source *source, uint64_t overdue_ticket)
{
    (void)overdue_ticket;
    ps_clocks_want(&source->swapchain->track->clocks, ((struct wayland *)source)->clock,
                   PS_STAGE_BIT(PS_STAGE_PIXEL_OUT));
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    struct wayland *wayland = calloc(1, sizeof(*wayland));
    if (!wayland) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    wayland->base.swapchain = swapchain;
    wayland->display = swapchain->setup.surface->wl_display;
    wayland->clock = (struct ps_domain){PS_DOMAIN_HOST, NO_CLOCK};

    const char *fault = load_library(&wayland->wl)
                            ? bind_presentation(wayland)
                            : "the app does not use the system's libwayland-client";
    if (fault) {
        destroy(&wayland->base);
        return fault;
    }
    *source = &wayland->base;
    want_clock(*source, 0);
    return NULL;
}

static void before_present(struct ps_source *source, struct ps_present *present)
{
    struct wayland *wayland = (struct wayland *)source;
    if (!present->ticket)
        return;

    struct feedback *feedback = &wayland->feedbacks[present->ticket % MOST_FEEDBACKS];
    if (feedback->proxy)
        conclude(feedback, (struct ps_outcome){.reason = PS_LATE_REASON});

    /* It attaches to the surface's next commit, which the driver is about to make. */
    *feedback = (struct feedback){wayland, NULL, present->ticket};
    feedback->proxy = wayland->wl.proxy_marshal_constructor_versioned(
        wayland->presentation, PRESENTATION_FEEDBACK, &feedback_interface, wayland->version,
        source->swapchain->setup.surface->wl_surface, NULL);
    if (feedback->proxy)
        wayland->wl.proxy_add_listener(feedback->proxy, feedback_listener, feedback);
    else
        present->frame.untimed_reason = "asking the compositor failed";
}

static void after_present(struct ps_source *source, struct ps_present *present)
{
    struct wayland *wayland = (struct wayland *)source;
    /* Without a commit of its own, the feedback would describe a later frame. */
    if (present->ticket && present->frame.result < 0)
        forget(&wayland->feedbacks[present->ticket % MOST_FEEDBACKS]);
    /* The driver reads the socket for its own events, and so queues ours. */
    wayland->wl.display_dispatch_queue_pending(wayland->display, wayland->queue);
}

const struct ps_source_ops ps_wayland_source = {
    .kind = PS_SOURCE_WAYLAND,
    .reports_need_app = true,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .await = await,
    .poll = want_clock,
    .destroy = destroy,
};
