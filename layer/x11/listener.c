#include "x11/listener.h"

#include "base/say.h"
#include "base/thread.h"
#include "core/track.h"

#include <xcb/present.h>

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_START_NS PS_SECOND
#define COMPOSITOR_SURVEY_NS (250 * PS_MS)
#define MODE_SURVEY_NS (2 * PS_SECOND)
/* The server completes a hidden window's presents once a second. */
#define LONGEST_UNHEARD_NS (1100 * PS_MS)
#define BROKEN_REASON "the connection to the X server was lost"

struct ps_x11_listener {
    struct ps_x11_window window;
    pid_t process;

    /* The thread's, which sets `is_ready` once others may read the socket and its identity. */
    struct ps_x11_connection connection;
    struct ps_x11_survey survey;
    int64_t compositor_surveyed_ns, modes_surveyed_ns;

    pthread_mutex_t lock;
    pthread_cond_t started;
    unsigned references;
    bool is_ready, has_ended;
    const char *fault;
    struct ps_x11_survey first_survey;
    struct ps_x11_matcher matcher;
    struct ps_x11_ghost last_ghost;
};

static struct unheard {
    _Atomic uint64_t newest; /* a pair: the window, and the serial */
    _Atomic int64_t since_ns;
} unheard[7];

void ps_x11_leave_unheard(uint32_t window, uint32_t newest_serial)
{
    struct unheard *slot = &unheard[window % PS_COUNT(unheard)];
    atomic_store(&slot->since_ns, ps_now());
    atomic_store(&slot->newest, PS_PAIR(window, newest_serial));
}

static struct ps_x11_ghost take_unheard(uint32_t window)
{
    struct unheard *slot = &unheard[window % PS_COUNT(unheard)];
    uint64_t newest = atomic_load(&slot->newest);
    int64_t since_ns = atomic_load(&slot->since_ns);
    if (PS_PAIR_HIGH(newest) != window || ps_now() - since_ns > LONGEST_UNHEARD_NS)
        return (struct ps_x11_ghost){0};
    atomic_store(&slot->newest, 0);
    uint32_t count = (uint32_t)ps_min(PS_PAIR_LOW(newest), PS_X11_USUAL_AWAITED);
    return (struct ps_x11_ghost){PS_PAIR_LOW(newest) - count + 1, count, since_ns};
}

static const char *start(struct ps_x11_listener *listener)
{
    struct ps_x11_connection *connection = &listener->connection;
    const char *fault = ps_x11_open(connection, &listener->window.server);
    if (fault)
        return fault;
    if (!ps_x11_survey(connection, listener->window.id, &listener->survey))
        return "the X server does not know the window";
    listener->compositor_surveyed_ns = listener->modes_surveyed_ns = ps_now();

    xcb_present_select_input_request_t request = {
        .eid = connection->xcb.generate_id(connection->handle),
        .window = listener->window.id,
        .event_mask = XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY};
    if (!ps_x11_tell(connection, &ps_x11_present, XCB_PRESENT_SELECT_INPUT, &request,
                     sizeof(request)))
        listener->survey.present_opcode = 0;
    return NULL;
}

static void keep_survey_fresh(struct ps_x11_listener *listener, int64_t now_ns)
{
    if (now_ns - listener->compositor_surveyed_ns > COMPOSITOR_SURVEY_NS) {
        ps_x11_survey_compositor(&listener->connection, &listener->survey);
        listener->compositor_surveyed_ns = now_ns;
    }
    if (now_ns - listener->modes_surveyed_ns > MODE_SURVEY_NS) {
        ps_x11_survey_modes(&listener->connection, &listener->survey);
        listener->modes_surveyed_ns = now_ns;
    }
}

static void handle(struct ps_x11_listener *listener, const xcb_generic_event_t *any)
{
    const xcb_present_complete_notify_event_t *event = (const void *)any;
    if (any->response_type == XCB_UNMAP_NOTIFY)
        listener->survey.is_viewable = false;
    if (any->response_type == XCB_MAP_NOTIFY || any->response_type == XCB_REPARENT_NOTIFY)
        ps_x11_survey_window(&listener->connection, &listener->survey);
    if (event->response_type != XCB_GE_GENERIC ||
        event->extension != listener->survey.present_opcode ||
        event->event_type != XCB_PRESENT_COMPLETE_NOTIFY ||
        event->kind != XCB_PRESENT_COMPLETE_KIND_PIXMAP)
        return;
    struct ps_x11_completion completion = {event->serial, event->mode,
                                           (int64_t)(event->ust * PS_US), ps_now()};
    keep_survey_fresh(listener, completion.heard_ns);
    if (listener->connection.xcb.connection_has_error(listener->connection.handle))
        return;
    pthread_mutex_lock(&listener->lock);
    ps_x11_match(&listener->matcher, &completion, &listener->survey);
    pthread_mutex_unlock(&listener->lock);
}

/* Only the first call after each wake reads the socket. */
static void listen_until_closed(struct ps_x11_listener *listener)
{
    const struct ps_x11_connection *connection = &listener->connection;
    struct pollfd socket = {.fd = connection->socket, .events = POLLIN};
    do {
        for (xcb_generic_event_t *event = ps_x11_next_event(connection); event;
             event = connection->xcb.poll_for_queued_event(connection->handle)) {
            handle(listener, event);
            free(event);
        }
    } while (!connection->xcb.connection_has_error(connection->handle) &&
             poll(&socket, 1, -1) != 0 && ps_x11_is_open(connection));
}

static void unlock_and_free_if_unused(struct ps_x11_listener *listener)
{
    bool is_unused = listener->references == 0 && listener->has_ended;
    pthread_mutex_unlock(&listener->lock);
    if (!is_unused)
        return;
    pthread_cond_destroy(&listener->started);
    pthread_mutex_destroy(&listener->lock);
    free(listener);
}

static void *run(void *argument)
{
    struct ps_x11_listener *listener = argument;
    const char *fault = start(listener);
    pthread_mutex_lock(&listener->lock);
    listener->is_ready = true;
    listener->fault = fault;
    listener->first_survey = listener->survey;
    bool is_wanted = listener->references && !fault;
    pthread_cond_signal(&listener->started);
    pthread_mutex_unlock(&listener->lock);

    if (is_wanted)
        listen_until_closed(listener);

    pthread_mutex_lock(&listener->lock);
    for (struct ps_x11_series *series = listener->matcher.series; series; series = series->next)
        ps_x11_abandon(series, BROKEN_REASON);
    ps_x11_close(&listener->connection);
    listener->has_ended = true;
    unlock_and_free_if_unused(listener);
    return NULL;
}

static void drop_and_unlock(struct ps_x11_listener *listener)
{
    const struct ps_x11_connection *connection = &listener->connection;
    const struct ps_x11_ghost *ghost = &listener->last_ghost;
    if (--listener->references == 0) {
        /* This also ends any request that the thread is waiting for. */
        if (listener->is_ready && connection->handle &&
            ps_is_still(connection->socket, connection->identity))
            shutdown(connection->socket, SHUT_RDWR);
        if (ghost->count)
            ps_x11_leave_unheard(listener->window.id, ghost->first + ghost->count - 1);
    }
    unlock_and_free_if_unused(listener);
}

void ps_x11_drop(struct ps_x11_listener *listener)
{
    if (!listener || listener->process != getpid())
        return;
    pthread_mutex_lock(&listener->lock);
    drop_and_unlock(listener);
}

const char *ps_x11_listen(const struct ps_x11_window *window, struct ps_x11_listener **started,
                          struct ps_x11_survey *survey)
{
    struct ps_x11_listener *listener = malloc(sizeof(*listener));
    if (!listener) {
        ps_warn_out_of_memory();
        return "there was no memory to ask the X server";
    }
    *listener = (struct ps_x11_listener){.window = *window, .process = getpid(), .references = 1};
    pthread_mutex_init(&listener->lock, NULL);
    ps_cond_init(&listener->started);

    pthread_t thread;
    const char *fault = "no thread could be started to ask the X server";
    pthread_mutex_lock(&listener->lock);
    listener->has_ended = !ps_thread_start(&thread, "presentscope-x", run, listener);
    if (!listener->has_ended) {
        pthread_detach(thread);
        for (int64_t limit_ns = ps_now() + LONGEST_START_NS;
             !listener->is_ready &&
             ps_cond_wait_until(&listener->started, &listener->lock, limit_ns);)
            continue;
        fault = listener->is_ready ? listener->fault : "the X server did not answer in time";
    }
    if (fault) {
        drop_and_unlock(listener);
        return fault;
    }
    *survey = listener->first_survey;
    *started = listener;
    pthread_mutex_unlock(&listener->lock);
    return NULL;
}

void ps_x11_attach(struct ps_x11_listener *listener, struct ps_x11_series *series)
{
    pthread_mutex_lock(&listener->lock);
    listener->references++;
    ps_x11_add_ghost(&listener->matcher, take_unheard(listener->window.id));
    ps_x11_add_series(&listener->matcher, series);
    if (listener->has_ended)
        ps_x11_abandon(series, BROKEN_REASON);
    pthread_mutex_unlock(&listener->lock);
}

void ps_x11_detach(struct ps_x11_listener *listener, struct ps_x11_series *series)
{
    pthread_mutex_lock(&listener->lock);
    listener->last_ghost = ps_x11_remove_series(&listener->matcher, series, ps_now());
    drop_and_unlock(listener);
}

void ps_x11_give_up(struct ps_x11_listener *listener, struct ps_x11_series *series,
                    const char *reason)
{
    pthread_mutex_lock(&listener->lock);
    ps_x11_abandon(series, reason);
    pthread_mutex_unlock(&listener->lock);
}
