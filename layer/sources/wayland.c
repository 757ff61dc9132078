/*
 * The source that asks the compositor itself, through wp_presentation, on the app's connection.
 * Events are handled inside the app's calls, on a queue that is this swapchain's alone. Only while
 * the app exits does the worker take a turn.
 */
#include "base/hot.h"
#include "base/say.h"
#include "sources/source.h"
#include "sources/wayland_flags.h"
#include "wayland/connection.h"

#include <presentation-time-client.h>

#include <stdlib.h>

#define MOST_FEEDBACKS 256
/* After a pause this long, we do not count on the driver to have read the socket. */
#define PAUSE_NS (100 * PS_MS)
#define BROKEN_REASON "the connection to the compositor was lost"

struct feedback {
    struct wayland *wayland;
    struct wl_proxy *proxy;
    uint64_t ticket;
};

struct wayland {
    struct ps_source base;

    /* Copies, since the originals lie on three other pages. */
    struct ps_wayland_connection connection;
    struct wl_surface *surface;
    struct ps_quirks quirks;

    struct wl_event_queue *queue;
    struct wl_proxy *presentation; /* a wrapper, on that queue */
    atomic_bool is_taken;          /* by the one thread that may use what follows */
    int64_t presented_ns, refresh_ns;
    bool is_broken, has_seen_zero_copy;
    struct feedback feedbacks[MOST_FEEDBACKS]; /* by ticket */
};

static struct ps_domain clock_of(const struct wayland *wayland)
{
    return (struct ps_domain){PS_DOMAIN_HOST, wayland->connection.clock};
}

static void forget(struct feedback *feedback)
{
    if (feedback->proxy)
        feedback->wayland->connection.wl.proxy_destroy(feedback->proxy);
    feedback->proxy = NULL;
}

static void conclude(struct feedback *feedback, struct ps_outcome outcome)
{
    struct wayland *wayland = feedback->wayland;
    ps_track_report(wayland->base.swapchain->track, feedback->ticket,
                    &(struct ps_report){outcome, clock_of(wayland)});
    forget(feedback);
}

static void on_presented(struct feedback *feedback, const union wl_argument *arguments)
{
    enum {
        SECONDS_HIGH,
        SECONDS_LOW,
        NANOSECONDS,
        REFRESH,
        COUNT_HIGH,
        COUNT_LOW,
        FLAGS
    };
    struct wayland *wayland = feedback->wayland;
    uint64_t seconds = (uint64_t)arguments[SECONDS_HIGH].u << 32 | arguments[SECONDS_LOW].u;
    struct ps_outcome outcome = {
        .status = PS_DISPLAYED,
        .stage_ns[PS_STAGE_PIXEL_OUT] = (int64_t)(seconds * PS_SECOND + arguments[NANOSECONDS].u),
    };
    wayland->refresh_ns = arguments[REFRESH].u;
    ps_read_wayland_flags(arguments[FLAGS].u, &wayland->quirks, &wayland->has_seen_zero_copy,
                          &outcome);
    conclude(feedback, outcome);
}

/* libwayland calls a dispatcher directly, but a listener through libffi. */
PS_HOT static int on_event(const void *feedback, void *proxy, uint32_t opcode,
                           const struct wl_message *message, union wl_argument *arguments)
{
    enum {
        SYNC_OUTPUT,
        PRESENTED,
        DISCARDED
    };
    (void)proxy, (void)message;
    if (opcode == PRESENTED)
        on_presented((struct feedback *)feedback, arguments);
    else if (opcode == DISCARDED)
        conclude((struct feedback *)feedback, (struct ps_outcome){.status = PS_DISCARDED});
    return 0;
}

/* No more events will come, and the frames that await one are told why. */
PS_ASIDE static void give_up(struct wayland *wayland)
{
    wayland->is_broken = true;
    for (int i = 0; i < MOST_FEEDBACKS; i++) {
        if (wayland->feedbacks[i].proxy)
            conclude(&wayland->feedbacks[i], (struct ps_outcome){.reason = BROKEN_REASON});
    }
}

static void dispatch(struct wayland *wayland)
{
    const struct ps_wayland_connection *connection = &wayland->connection;
    if (connection->wl.display_dispatch_queue_pending(connection->display, wayland->queue) < 0)
        give_up(wayland);
}

static bool take_turn(struct wayland *wayland)
{
    return !atomic_exchange_explicit(&wayland->is_taken, true, memory_order_acquire);
}

static void end_turn(struct wayland *wayland)
{
    atomic_store_explicit(&wayland->is_taken, false, memory_order_release);
}

static bool read_socket(struct wayland *wayland, int64_t deadline_ns)
{
    if (wayland->is_broken)
        return false;
    if (!ps_wayland_read(&wayland->connection, wayland->queue, deadline_ns))
        give_up(wayland);
    return !wayland->is_broken;
}

static bool await(struct ps_source *source, int64_t deadline_ns)
{
    struct wayland *wayland = (struct wayland *)source;
    if (!ps_wayland_is_open(&wayland->connection) || !take_turn(wayland))
        return false;
    bool is_whole = read_socket(wayland, deadline_ns);
    end_turn(wayland);
    return is_whole;
}

/* First what is queued, then what is still in the socket. */
PS_ASIDE static void catch_up(struct wayland *wayland)
{
    dispatch(wayland);
    read_socket(wayland, 0);
}

static void destroy(struct ps_source *source)
{
    struct wayland *wayland = (struct wayland *)source;
    const struct ps_wayland_library *wl = &wayland->connection.wl;
    if (wayland->queue && ps_wayland_is_open(&wayland->connection)) {
        catch_up(wayland);
        for (int i = 0; i < MOST_FEEDBACKS; i++)
            forget(&wayland->feedbacks[i]);
        if (wayland->presentation)
            wl->proxy_wrapper_destroy(wayland->presentation);
        wl->event_queue_destroy(wayland->queue);
    }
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
    ps_clocks_want(&source->swapchain->track->clocks, clock_of((struct wayland *)source),
                   PS_STAGE_BIT(PS_STAGE_PIXEL_OUT));
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    const char *reason;
    const struct ps_wayland_connection *connection =
        ps_wayland_connection_of(swapchain->setup.surface->wl_display, &reason);
    if (!connection)
        return reason;
    if (connection->wl.display_get_error(connection->display))
        return BROKEN_REASON;
    if (!connection->presentation)
        return "the compositor lacks wp_presentation";
    if (!connection->has_clock)
        return "the compositor named no clock";

    struct wayland *wayland = calloc(1, sizeof(*wayland));
    if (!wayland) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    wayland->base.swapchain = swapchain;
    wayland->base.reports_need_app = true;
    wayland->base.any_thread_may_await = true;
    wayland->connection = *connection;
    wayland->surface = swapchain->setup.surface->wl_surface;
    wayland->quirks = swapchain->setup.device->quirks;
    wayland->queue = connection->wl.display_create_queue(connection->display);
    wayland->presentation = ps_wayland_wrap(connection, connection->presentation, wayland->queue);
    if (!wayland->presentation) {
        destroy(&wayland->base);
        return PS_NO_MEMORY_REASON;
    }
    *source = &wayland->base;
    want_clock(*source, 0);
    return NULL;
}

static void ask_for_feedback(struct wayland *wayland, struct ps_present *present)
{
    const struct ps_wayland_connection *connection = &wayland->connection;
    if (wayland->is_broken)
        present->frame.untimed_reason = BROKEN_REASON;
    if (!present->ticket || wayland->is_broken)
        return;

    struct feedback *feedback = &wayland->feedbacks[present->ticket % MOST_FEEDBACKS];
    if (feedback->proxy)
        conclude(feedback, (struct ps_outcome){.reason = PS_LATE_REASON});

    /* It attaches to the surface's next commit, which the driver is about to make. */
    *feedback = (struct feedback){wayland, NULL, present->ticket};
    feedback->proxy = connection->wl.proxy_marshal_constructor_versioned(
        wayland->presentation, WP_PRESENTATION_FEEDBACK, &wp_presentation_feedback_interface,
        connection->presentation_version, wayland->surface, NULL);
    if (feedback->proxy)
        connection->wl.proxy_add_dispatcher(feedback->proxy, on_event, feedback, NULL);
    else
        present->frame.untimed_reason = "asking the compositor failed";
}

PS_HOT static void before_present(struct ps_source *source, struct ps_present *present)
{
    struct wayland *wayland = (struct wayland *)source;
    PS_PREFETCH(&wayland->feedbacks[present->ticket % MOST_FEEDBACKS], 1);
    PS_PREFETCH(wayland->presentation, 1);
    PS_PREFETCH(&wp_presentation_interface, 1);
    if (PS_RARELY(!take_turn(wayland))) {
        present->frame.untimed_reason = "the app was exiting";
        return;
    }
    ask_for_feedback(wayland, present);
    end_turn(wayland);
}

static void collect_feedback(struct wayland *wayland, const struct ps_present *present)
{
    /* Without a commit of its own, the feedback would describe a later frame. */
    if (present->ticket && present->result < 0)
        forget(&wayland->feedbacks[present->ticket % MOST_FEEDBACKS]);
    ps_track_prefetch_report(present->swapchain->track, present->ticket - 1);
    /* The driver reads the socket for its own events, and so queues ours. */
    if (present->frame.present.begin_ns - wayland->presented_ns < PAUSE_NS)
        dispatch(wayland);
    else
        catch_up(wayland);
    wayland->presented_ns = present->frame.present.begin_ns;
    /* The protocol does not say whether the rate is fixed. */
    ps_swapchain_set_refresh(present->swapchain,
                             (struct ps_refresh){wayland->refresh_ns, PS_REFRESH_UNKNOWN});
}

PS_HOT static void after_present(struct ps_source *source, struct ps_present *present)
{
    struct wayland *wayland = (struct wayland *)source;
    if (PS_RARELY(!take_turn(wayland)))
        return;
    if (!wayland->is_broken)
        collect_feedback(wayland, present);
    end_turn(wayland);
}

const struct ps_source_ops ps_wayland_source = {
    .kind = PS_SOURCE_WAYLAND,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .await = await,
    .poll = want_clock,
    .destroy = destroy,
};
