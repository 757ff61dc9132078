#include "x11/receiver.h"

#include "base/hot.h"
#include "base/say.h"
#include "base/thread.h"
#include "core/track.h"
#include "core/visibility.h"
#include "wayland/output.h"

#include <xcb/present.h>

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_START_NS PS_SECOND
#define COMPOSITOR_SURVEY_NS (250 * PS_MS)
#define MODE_SURVEY_NS (2 * PS_SECOND)
/* The server completes a hidden window's presents once a second. */
#define LONGEST_UNHEARD_NS (1100 * PS_MS)
/* Vblanks are followed for this long after a frame, so that an idle app wakes nothing. */
#define VBLANK_WATCH_NS (200 * PS_MS)
#define BROKEN_REASON "the connection to the X server was lost"

struct ps_x11_receiver {
    struct ps_x11_window window;
    pid_t process;
    int64_t awaited_until_ns;

    /* The thread's, which sets `is_ready` once others may read the socket and its identity. */
    struct ps_x11_connection connection;
    struct ps_x11_survey survey;
    int64_t compositor_surveyed_ns, modes_surveyed_ns;
    struct ps_x11_monitor asked_monitor; /* the one that the compositor was last asked about */
    struct ps_output_inquiry inquiry;
    struct ps_vblanks vblanks;
    int64_t completed_ns;
    enum ps_map_state map_state;

    /* Opened once by ps_x11_gather, which then sets the flag. From then on it is the thread's. */
    struct ps_wayland_connection compositor;
    atomic_bool is_gathering;

    pthread_mutex_t lock;
    pthread_cond_t started;
    unsigned references;
    bool is_ready, has_ended;
    const char *fault;
    struct ps_x11_survey first_survey;
    struct ps_x11_matcher matcher;
    struct ps_x11_ghost last_ghost;
    struct ps_xwayland_clues *clues;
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

static const char *start(struct ps_x11_receiver *receiver)
{
    struct ps_x11_connection *connection = &receiver->connection;
    const char *fault =
        ps_x11_open(connection, &receiver->window.server, receiver->awaited_until_ns);
    if (fault)
        return fault;
    if (!ps_x11_survey(connection, receiver->window.id, &receiver->survey))
        return "the X server does not know the window";
    receiver->compositor_surveyed_ns = receiver->modes_surveyed_ns = ps_now();

    xcb_present_select_input_request_t request = {
        .eid = connection->xcb.generate_id(connection->handle),
        .window = receiver->window.id,
        .event_mask = XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY |
                      (receiver->survey.is_xwayland ? XCB_PRESENT_EVENT_MASK_IDLE_NOTIFY : 0)};
    if (!ps_x11_tell(connection, &ps_x11_present, XCB_PRESENT_SELECT_INPUT, &request,
                     sizeof(request)))
        receiver->survey.present_opcode = 0;
    return NULL;
}

static void keep_survey_fresh(struct ps_x11_receiver *receiver, int64_t now_ns)
{
    if (now_ns - receiver->compositor_surveyed_ns > COMPOSITOR_SURVEY_NS) {
        ps_x11_survey_compositor(&receiver->connection, &receiver->survey);
        receiver->compositor_surveyed_ns = now_ns;
    }
    if (now_ns - receiver->modes_surveyed_ns > MODE_SURVEY_NS) {
        ps_x11_survey_modes(&receiver->connection, &receiver->survey);
        receiver->modes_surveyed_ns = now_ns;
    }
}

static void note_vblank(struct ps_x11_receiver *receiver, struct ps_vblank vblank)
{
    pthread_mutex_lock(&receiver->lock);
    if (receiver->clues)
        ps_clues_vblank(receiver->clues, vblank);
    pthread_mutex_unlock(&receiver->lock);
}

/* Finds the real display behind Xwayland's monitor, and has its next vblank signalled. */
static void follow_display(struct ps_x11_receiver *receiver)
{
    struct ps_x11_survey *survey = &receiver->survey;
    struct ps_vblanks *vblanks = &receiver->vblanks;
    if (!survey->is_xwayland || !atomic_load(&receiver->is_gathering))
        return;
    if (memcmp(&survey->monitor, &receiver->asked_monitor, sizeof(survey->monitor)) != 0) {
        receiver->asked_monitor = survey->monitor;
        ps_vblanks_close(vblanks);
        ps_inquiry_begin(&receiver->inquiry, &receiver->compositor, receiver->asked_monitor.name,
                         vblanks);
    }
    survey->refresh_ns = receiver->inquiry.refresh_ns;
    if (vblanks->crtc && !vblanks->is_awaited &&
        ps_now() - receiver->completed_ns < VBLANK_WATCH_NS)
        note_vblank(receiver, ps_vblanks_await(vblanks));
}

static void handle_completion(struct ps_x11_receiver *receiver,
                              const xcb_present_complete_notify_event_t *event)
{
    struct ps_x11_completion completion = {event->serial, event->mode,
                                           (int64_t)(event->ust * PS_US), ps_now()};
    receiver->completed_ns = completion.heard_ns;
    keep_survey_fresh(receiver, completion.heard_ns);
    follow_display(receiver);
    if (receiver->connection.xcb.connection_has_error(receiver->connection.handle))
        return;
    pthread_mutex_lock(&receiver->lock);
    if (receiver->clues)
        ps_clues_take(receiver->clues, completion.serial, completion.heard_ns);
    ps_x11_match(&receiver->matcher, &completion, &receiver->survey);
    pthread_mutex_unlock(&receiver->lock);
}

static void handle_release(struct ps_x11_receiver *receiver,
                           const xcb_present_idle_notify_event_t *event)
{
    int64_t heard_ns = ps_now();
    pthread_mutex_lock(&receiver->lock);
    if (receiver->clues)
        ps_clues_release(receiver->clues, event->serial, heard_ns);
    pthread_mutex_unlock(&receiver->lock);
}

static void handle(struct ps_x11_receiver *receiver, const xcb_generic_event_t *any)
{
    const xcb_present_complete_notify_event_t *event = (const void *)any;
    if (any->response_type == XCB_UNMAP_NOTIFY)
        receiver->survey.is_viewable = false;
    if (any->response_type == XCB_MAP_NOTIFY || any->response_type == XCB_REPARENT_NOTIFY)
        ps_x11_survey_window(&receiver->connection, &receiver->survey);
    if (event->response_type != XCB_GE_GENERIC ||
        event->extension != receiver->survey.present_opcode)
        return;
    if (event->event_type == XCB_PRESENT_IDLE_NOTIFY)
        handle_release(receiver, (const void *)any);
    else if (event->event_type == XCB_PRESENT_COMPLETE_NOTIFY &&
             event->kind == XCB_PRESENT_COMPLETE_KIND_PIXMAP)
        handle_completion(receiver, event);
}

/* A vblank is taken before the events that it caused. Returns false once there can be no more. */
static bool await_events(struct ps_x11_receiver *receiver)
{
    const struct ps_x11_connection *connection = &receiver->connection;
    struct ps_vblanks *vblanks = &receiver->vblanks;
    int compositor = ps_inquiry_is_open(&receiver->inquiry) ? receiver->compositor.socket : -1;
    struct pollfd files[] = {{.fd = connection->socket, .events = POLLIN},
                             {.fd = vblanks->is_awaited ? vblanks->card : -1, .events = POLLIN},
                             {.fd = compositor, .events = POLLIN}};
    if (connection->xcb.connection_has_error(connection->handle))
        return false;
    poll(files, PS_COUNT(files), -1);
    if (files[1].revents)
        note_vblank(receiver, ps_vblanks_take(vblanks));
    if (files[2].revents)
        ps_inquiry_continue(&receiver->inquiry);
    if (files[1].revents || files[2].revents)
        follow_display(receiver);
    return ps_x11_is_open(connection);
}

/* Only the first call after each wake reads the socket. */
static void receive_until_closed(struct ps_x11_receiver *receiver)
{
    const struct ps_x11_connection *connection = &receiver->connection;
    do {
        for (xcb_generic_event_t *event = ps_x11_next_event(connection); event;
             event = connection->xcb.poll_for_queued_event(connection->handle)) {
            handle(receiver, event);
            free(event);
        }
        ps_map_state_change(&receiver->map_state,
                            receiver->survey.is_viewable ? PS_MAPPED : PS_UNMAPPED);
    } while (await_events(receiver));
    ps_map_state_change(&receiver->map_state, PS_NEVER_MAPPED);
    ps_inquiry_end(&receiver->inquiry);
    ps_vblanks_close(&receiver->vblanks);
}

static void unlock_and_free_if_unused(struct ps_x11_receiver *receiver)
{
    bool is_unused = receiver->references == 0 && receiver->has_ended;
    pthread_mutex_unlock(&receiver->lock);
    if (!is_unused)
        return;
    ps_wayland_disconnect(&receiver->compositor);
    pthread_cond_destroy(&receiver->started);
    pthread_mutex_destroy(&receiver->lock);
    free(receiver);
}

static void *run(void *argument)
{
    struct ps_x11_receiver *receiver = argument;
    const char *fault = start(receiver);
    pthread_mutex_lock(&receiver->lock);
    receiver->is_ready = true;
    receiver->fault = fault;
    receiver->first_survey = receiver->survey;
    bool is_wanted = receiver->references && !fault;
    pthread_cond_signal(&receiver->started);
    pthread_mutex_unlock(&receiver->lock);

    if (is_wanted)
        receive_until_closed(receiver);

    pthread_mutex_lock(&receiver->lock);
    for (struct ps_x11_series *series = receiver->matcher.series; series; series = series->next)
        ps_x11_abandon(series, BROKEN_REASON);
    ps_x11_close(&receiver->connection);
    receiver->has_ended = true;
    unlock_and_free_if_unused(receiver);
    return NULL;
}

static void drop_and_unlock(struct ps_x11_receiver *receiver)
{
    const struct ps_x11_connection *connection = &receiver->connection;
    const struct ps_x11_ghost *ghost = &receiver->last_ghost;
    if (--receiver->references == 0) {
        /* This also ends any request that the thread is waiting for. */
        if (receiver->is_ready && connection->handle &&
            ps_is_still(connection->socket, connection->identity))
            shutdown(connection->socket, SHUT_RDWR);
        if (ghost->count)
            ps_x11_leave_unheard(receiver->window.id, ghost->first + ghost->count - 1);
    }
    unlock_and_free_if_unused(receiver);
}

void ps_x11_drop(struct ps_x11_receiver *receiver)
{
    if (!receiver || receiver->process != getpid())
        return;
    pthread_mutex_lock(&receiver->lock);
    drop_and_unlock(receiver);
}

const char *ps_x11_receive(const struct ps_x11_window *window, struct ps_x11_receiver **started,
                           struct ps_x11_survey *survey)
{
    struct ps_x11_receiver *receiver = malloc(sizeof(*receiver));
    if (!receiver) {
        ps_warn_out_of_memory();
        return "there was no memory to ask the X server";
    }
    *receiver = (struct ps_x11_receiver){.window = *window,
                                         .process = getpid(),
                                         .awaited_until_ns = ps_now() + LONGEST_START_NS,
                                         .references = 1};
    pthread_mutex_init(&receiver->lock, NULL);
    ps_cond_init(&receiver->started);

    pthread_t thread;
    const char *fault = "no thread could be started to ask the X server";
    pthread_mutex_lock(&receiver->lock);
    receiver->has_ended = !ps_thread_start(&thread, "presentscope-x", run, receiver);
    if (!receiver->has_ended) {
        pthread_detach(thread);
        while (!receiver->is_ready &&
               ps_cond_wait_until(&receiver->started, &receiver->lock, receiver->awaited_until_ns))
            continue;
        fault = receiver->is_ready ? receiver->fault : "the X server did not answer in time";
    }
    if (fault) {
        drop_and_unlock(receiver);
        return fault;
    }
    *survey = receiver->first_survey;
    *started = receiver;
    pthread_mutex_unlock(&receiver->lock);
    return NULL;
}

void ps_x11_attach(struct ps_x11_receiver *receiver, struct ps_x11_series *series)
{
    pthread_mutex_lock(&receiver->lock);
    receiver->references++;
    ps_x11_add_ghost(&receiver->matcher, take_unheard(receiver->window.id));
    ps_x11_add_series(&receiver->matcher, series);
    if (receiver->has_ended)
        ps_x11_abandon(series, BROKEN_REASON);
    pthread_mutex_unlock(&receiver->lock);
}

void ps_x11_detach(struct ps_x11_receiver *receiver, struct ps_x11_series *series)
{
    pthread_mutex_lock(&receiver->lock);
    receiver->last_ghost = ps_x11_remove_series(&receiver->matcher, series, ps_now());
    drop_and_unlock(receiver);
}

PS_ASIDE void ps_x11_give_up(struct ps_x11_receiver *receiver, struct ps_x11_series *series,
                             const char *reason)
{
    pthread_mutex_lock(&receiver->lock);
    ps_x11_abandon(series, reason);
    pthread_mutex_unlock(&receiver->lock);
}

void ps_x11_gather(struct ps_x11_receiver *receiver, struct ps_xwayland_clues *clues)
{
    if (!atomic_load(&receiver->is_gathering))
        ps_wayland_connect(&receiver->compositor);
    atomic_store(&receiver->is_gathering, true);
    pthread_mutex_lock(&receiver->lock);
    receiver->references++;
    receiver->clues = clues;
    pthread_mutex_unlock(&receiver->lock);
}

void ps_x11_stop_gathering(struct ps_x11_receiver *receiver, const struct ps_xwayland_clues *clues)
{
    if (!receiver || receiver->process != getpid())
        return;
    pthread_mutex_lock(&receiver->lock);
    if (receiver->clues == clues)
        receiver->clues = NULL;
    drop_and_unlock(receiver);
}
