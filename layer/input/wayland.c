#include "input/wayland.h"

#include "base/memory.h"
#include "base/say.h"
#include "wayland/connection.h"

#include <input-timestamps-client.h>
#include <relative-pointer-client.h>

#include <fcntl.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_SEATS PS_MOST_KEYBOARDS
/* The first in which a device can be released. Later ones only add events that we do not need. */
#define SEAT_VERSION 3
/* A socket holds about 280 writes, or 200 KiB. Our share of this takes little from the app. */
#define BACKLOG_BYTES 8192
/* What the app reads for us takes memory until it presents again. */
#define LONGEST_PAUSE_NS (10 * PS_SECOND)

/* The client's headers number requests only. */
enum {
    REGISTRY_GLOBAL
};
enum {
    SEAT_CAPABILITIES
};
enum {
    KEYBOARD_KEYMAP,
    KEYBOARD_ENTER,
    KEYBOARD_LEAVE,
    KEYBOARD_KEY,
    KEYBOARD_MODIFIERS
};
enum {
    POINTER_ENTER,
    POINTER_LEAVE,
    POINTER_MOTION,
    POINTER_BUTTON,
    POINTER_AXIS
};

struct global {
    uint32_t name;
    bool is_offered;
    struct wl_proxy *proxy;
};

struct device {
    struct wl_proxy *proxy, *timestamps, *relative;
    uint64_t precise_ns; /* announced for the event that comes next */
    bool is_entered;
    bool is_known; /* a keyboard's first events have come, so it would have been entered by now */
    bool is_released; /* in the compositor; libwayland still has its objects */
};

/* A request without arguments, as it goes over the socket. */
struct bare_request {
    uint32_t object, size_and_opcode;
};

struct seat {
    struct ps_wayland_input *input;
    struct global global;
    uint32_t capabilities;
    struct device keyboard, pointer;
    struct bare_request farewell[3]; /* what releases the pointer */
    size_t farewell_count;
};

struct ps_wayland_input {
    struct ps_wayland_input *next;
    const struct ps_wayland_connection *connection;
    struct wl_event_queue *queue;
    struct wl_proxy *registry;

    pthread_mutex_t lock;       /* over the rest, and while events are handled */
    struct ps_hearing *hearing; /* NULL while stopped */
    struct ps_arrival arrival;  /* at the socket, where an event can lie unread for long */
    int64_t looked_ns;          /* into the queue, the time before this */
    int64_t empty_ns;           /* when the socket was last seen to hold nothing */
    bool has_changed;
    bool is_flushed; /* the compositor knows of all our objects */
    struct global timestamps, relative;
    struct seat seats[MOST_SEATS];
};

static struct ps_wayland_input *inputs;

/* Unlike a listener's table, a dispatcher cannot be overrun by an event of a later version. */
#define HANDLER(name)                                                                              \
    static void name(void *data, uint32_t opcode, const union wl_argument *arguments);             \
    static int dispatch_##name(const void *data, void *proxy, uint32_t opcode,                     \
                               const struct wl_message *message, union wl_argument *arguments)     \
    {                                                                                              \
        (void)proxy, (void)message;                                                                \
        name((void *)data, opcode, arguments);                                                     \
        return 0;                                                                                  \
    }                                                                                              \
    static void name(void *data, uint32_t opcode, const union wl_argument *arguments)

static void update_focus(struct ps_wayland_input *input)
{
    bool has_keyboard = false, has_keys = false, has_pointer = false;
    for (struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++) {
        has_keyboard |= seat->keyboard.proxy != NULL;
        has_keys |= seat->keyboard.is_entered;
        has_pointer |= seat->pointer.is_entered;
    }
    ps_hear_focus(input->hearing, has_keyboard ? has_keys : has_pointer);
}

static bool is_absent(const struct ps_wayland_input *input)
{
    bool is_known = false, has_keys = false;
    for (const struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++) {
        is_known |= seat->keyboard.is_known;
        has_keys |= seat->keyboard.is_entered;
    }
    return is_known && !has_keys;
}

static void set_entered(struct seat *seat, struct device *device, bool is_entered)
{
    device->is_entered = is_entered;
    update_focus(seat->input);
}

static struct ps_heard heard_at(struct ps_wayland_input *input, enum ps_input_kind kind,
                                struct ps_stamp stamp)
{
    /* Another thread can add to the queue while we handle it. */
    ps_arrival_extend(&input->arrival);
    return (struct ps_heard){
        .kind = kind, .stamp = stamp, .arrival = &input->arrival, .unseen_ns = input->looked_ns};
}

static struct ps_heard heard_from(struct seat *seat, struct device *device, enum ps_input_kind kind,
                                  uint32_t time_ms)
{
    struct ps_stamp stamp = device->precise_ns ? (struct ps_stamp){device->precise_ns, 1}
                                               : (struct ps_stamp){time_ms, PS_MS};
    device->precise_ns = 0;
    return heard_at(seat->input, kind, stamp);
}

HANDLER(on_keyboard)
{
    struct seat *seat = data;
    struct ps_hearing *hearing = seat->input->hearing;
    unsigned index = (unsigned)(seat - seat->input->seats);
    seat->keyboard.is_known = true;
    if (opcode == KEYBOARD_KEYMAP) {
        if (ps_has_hotkeys(hearing) && arguments[0].u == WL_KEYBOARD_KEYMAP_FORMAT_XKB_V1) {
            char *bytes = mmap(NULL, arguments[2].u, PROT_READ, MAP_PRIVATE, arguments[1].h, 0);
            ps_hear_news(hearing, &(struct ps_key_news){PS_NEWS_OF_KEYMAP_TEXT, index,
                                                        .text = {bytes, arguments[2].u}});
        }
        close(arguments[1].h);
    } else if (opcode == KEYBOARD_MODIFIERS && ps_has_hotkeys(hearing)) {
        struct ps_modifiers modifiers = {arguments[1].u, arguments[2].u, arguments[3].u,
                                         arguments[4].u};
        ps_hear_news(hearing,
                     &(struct ps_key_news){PS_NEWS_OF_MODIFIERS, index, .modifiers = modifiers});
    } else if (opcode == KEYBOARD_ENTER || opcode == KEYBOARD_LEAVE) {
        set_entered(seat, &seat->keyboard, opcode == KEYBOARD_ENTER);
    } else if (opcode == KEYBOARD_KEY) {
        struct ps_heard heard = heard_from(seat, &seat->keyboard, PS_INPUT_KEY, arguments[1].u);
        heard.is_press = arguments[3].u == WL_KEYBOARD_KEY_STATE_PRESSED;
        ps_hear_key(hearing, &heard, index, arguments[2].u);
    }
}

HANDLER(on_pointer)
{
    struct seat *seat = data;
    if (opcode == POINTER_ENTER || opcode == POINTER_LEAVE) {
        set_entered(seat, &seat->pointer, opcode == POINTER_ENTER);
    } else if (opcode == POINTER_BUTTON) {
        struct ps_heard heard = heard_from(seat, &seat->pointer, PS_INPUT_BUTTON, arguments[1].u);
        heard.is_press = arguments[3].u == WL_POINTER_BUTTON_STATE_PRESSED;
        ps_hear(seat->input->hearing, &heard);
    } else if (opcode == POINTER_MOTION || opcode == POINTER_AXIS) {
        struct ps_heard heard = heard_from(seat, &seat->pointer, PS_INPUT_MOTION, arguments[0].u);
        ps_hear(seat->input->hearing, &heard);
    }
}

static uint64_t joined(const union wl_argument *halves)
{
    return (uint64_t)halves[0].u << 32 | halves[1].u;
}

/* The only motion that a game gets while it has locked the pointer. */
HANDLER(on_relative_motion)
{
    (void)opcode;
    struct ps_wayland_input *input = data;
    struct ps_heard heard =
        heard_at(input, PS_INPUT_MOTION, (struct ps_stamp){joined(arguments), PS_US});
    ps_hear(input->hearing, &heard);
}

HANDLER(on_timestamp)
{
    (void)opcode;
    ((struct device *)data)->precise_ns = joined(arguments) * PS_SECOND + arguments[2].u;
}

HANDLER(on_seat)
{
    struct seat *seat = data;
    if (opcode == SEAT_CAPABILITIES) {
        seat->capabilities = arguments[0].u;
        seat->input->has_changed = true;
    }
}

static void offer(struct global *global, uint32_t name)
{
    if (!global->is_offered && !global->proxy)
        *global = (struct global){.name = name, .is_offered = true};
}

/* Binding waits until the queue is empty: it is fatal for a global whose removal is next in it. */
HANDLER(on_registry)
{
    struct ps_wayland_input *input = data;
    uint32_t name = arguments[0].u;
    input->has_changed = true;
    if (opcode != REGISTRY_GLOBAL) {
        input->timestamps.is_offered &= input->timestamps.name != name;
        input->relative.is_offered &= input->relative.name != name;
        for (struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++)
            seat->global.is_offered &= seat->global.name != name;
    } else if (strcmp(arguments[1].s, zwp_input_timestamps_manager_v1_interface.name) == 0) {
        offer(&input->timestamps, name);
    } else if (strcmp(arguments[1].s, zwp_relative_pointer_manager_v1_interface.name) == 0) {
        offer(&input->relative, name);
    } else if (strcmp(arguments[1].s, wl_seat_interface.name) == 0 &&
               arguments[2].u >= SEAT_VERSION) {
        struct seat *seat = input->seats;
        while (seat < input->seats + MOST_SEATS - 1 &&
               (seat->global.is_offered || seat->global.proxy))
            seat++;
        offer(&seat->global, name);
    }
}

static struct wl_proxy *handled(const struct ps_wayland_input *input, struct wl_proxy *proxy,
                                wl_dispatcher_func_t dispatcher, void *data)
{
    if (proxy)
        input->connection->wl.proxy_add_dispatcher(proxy, dispatcher, data, NULL);
    return proxy;
}

/* A request whose arguments are a new object and perhaps `about`. */
static struct wl_proxy *ask(const struct ps_wayland_input *input, struct wl_proxy *parent,
                            uint32_t opcode, const struct wl_interface *interface, uint32_t version,
                            struct wl_proxy *about)
{
    return parent ? input->connection->wl.proxy_marshal_constructor_versioned(
                        parent, opcode, interface, version, NULL, about)
                  : NULL;
}

/* Returns the object only if it is new. */
static struct wl_proxy *bind_global(const struct ps_wayland_input *input, struct global *global,
                                    const struct wl_interface *interface, uint32_t version)
{
    if (!global->is_offered || global->proxy)
        return NULL;
    return global->proxy = input->connection->wl.proxy_marshal_constructor_versioned(
               input->registry, WL_REGISTRY_BIND, interface, version, global->name, interface->name,
               version, NULL);
}

static void release(const struct ps_wayland_input *input, const struct device *device,
                    struct wl_proxy *proxy, uint32_t opcode)
{
    if (proxy && !device->is_released)
        input->connection->wl.proxy_marshal(proxy, opcode);
    if (proxy)
        input->connection->wl.proxy_destroy(proxy);
}

static void drop_device(const struct ps_wayland_input *input, struct device *device,
                        uint32_t opcode)
{
    release(input, device, device->timestamps, ZWP_INPUT_TIMESTAMPS_V1_DESTROY);
    release(input, device, device->relative, ZWP_RELATIVE_POINTER_V1_DESTROY);
    release(input, device, device->proxy, opcode);
    *device = (struct device){0};
}

static void add_timestamps(const struct ps_wayland_input *input, struct device *device,
                           uint32_t opcode)
{
    if (device->proxy && input->hearing->journal)
        device->timestamps = handled(input,
                                     ask(input, input->timestamps.proxy, opcode,
                                         &zwp_input_timestamps_v1_interface, 1, device->proxy),
                                     dispatch_on_timestamp, device);
}

static void add_keyboard(const struct ps_wayland_input *input, struct seat *seat)
{
    seat->keyboard.proxy = handled(input,
                                   ask(input, seat->global.proxy, WL_SEAT_GET_KEYBOARD,
                                       &wl_keyboard_interface, SEAT_VERSION, NULL),
                                   dispatch_on_keyboard, seat);
    add_timestamps(input, &seat->keyboard, ZWP_INPUT_TIMESTAMPS_MANAGER_V1_GET_KEYBOARD_TIMESTAMPS);
}

static void add_farewell(struct seat *seat, struct wl_proxy *proxy, uint32_t opcode)
{
    if (proxy)
        seat->farewell[seat->farewell_count++] =
            (struct bare_request){seat->input->connection->wl.proxy_get_id(proxy),
                                  sizeof(struct bare_request) << 16 | opcode};
}

static void add_pointer(struct ps_wayland_input *input, struct seat *seat)
{
    struct device *pointer = &seat->pointer;
    pointer->proxy = handled(input,
                             ask(input, seat->global.proxy, WL_SEAT_GET_POINTER,
                                 &wl_pointer_interface, SEAT_VERSION, NULL),
                             dispatch_on_pointer, seat);
    add_timestamps(input, pointer, ZWP_INPUT_TIMESTAMPS_MANAGER_V1_GET_POINTER_TIMESTAMPS);
    if (pointer->proxy)
        pointer->relative = handled(input,
                                    ask(input, input->relative.proxy,
                                        ZWP_RELATIVE_POINTER_MANAGER_V1_GET_RELATIVE_POINTER,
                                        &zwp_relative_pointer_v1_interface, 1, pointer->proxy),
                                    dispatch_on_relative_motion, input);
    seat->farewell_count = 0;
    add_farewell(seat, pointer->timestamps, ZWP_INPUT_TIMESTAMPS_V1_DESTROY);
    add_farewell(seat, pointer->relative, ZWP_RELATIVE_POINTER_V1_DESTROY);
    add_farewell(seat, pointer->proxy, WL_POINTER_RELEASE);
}

/* Asking for a device that the seat does not have would end the connection. */
static void fit_devices(struct ps_wayland_input *input, struct seat *seat)
{
    uint32_t wanted = input->hearing && seat->global.is_offered ? seat->capabilities : 0;
    if (!(wanted & WL_SEAT_CAPABILITY_KEYBOARD))
        drop_device(input, &seat->keyboard, WL_KEYBOARD_RELEASE);
    else if (!seat->keyboard.proxy)
        add_keyboard(input, seat);
    bool wants_pointer = wanted & WL_SEAT_CAPABILITY_POINTER && input->hearing->journal;
    if (!wants_pointer || seat->pointer.is_released)
        drop_device(input, &seat->pointer, WL_POINTER_RELEASE);
    if (wants_pointer && !seat->pointer.proxy)
        add_pointer(input, seat);
}

static void fit_objects(struct ps_wayland_input *input)
{
    bind_global(input, &input->timestamps, &zwp_input_timestamps_manager_v1_interface, 1);
    bind_global(input, &input->relative, &zwp_relative_pointer_manager_v1_interface, 1);
    for (struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++) {
        handled(input, bind_global(input, &seat->global, &wl_seat_interface, SEAT_VERSION),
                dispatch_on_seat, seat);
        fit_devices(input, seat);
        if (seat->global.proxy && !seat->global.is_offered) {
            input->connection->wl.proxy_destroy(seat->global.proxy);
            *seat = (struct seat){.input = input};
        }
    }
    update_focus(input);
    input->is_flushed = false;
}

static void handle_queued_locked(struct ps_wayland_input *input)
{
    const struct ps_wayland_connection *connection = input->connection;
    input->looked_ns = input->arrival.by_ns;
    ps_arrival_extend(&input->arrival);
    int count = connection->wl.display_dispatch_queue_pending(connection->display, input->queue);
    if (count >= 0 && input->has_changed)
        fit_objects(input);
    if (count > 0)
        ps_hear_absence(input->hearing, is_absent(input));
    if (!input->is_flushed)
        input->is_flushed = connection->wl.display_flush(connection->display) >= 0;
    input->has_changed = false;
    input->arrival.after_ns = input->empty_ns;
}

static struct ps_wayland_input *create(const struct ps_wayland_connection *connection)
{
    struct ps_wayland_input *input = calloc(1, sizeof(*input));
    if (!input)
        return NULL;
    input->connection = connection;
    input->queue = connection->wl.display_create_queue(connection->display);
    struct wl_proxy *display = ps_wayland_wrap(connection, connection->display, input->queue);
    input->registry = handled(
        input, ask(input, display, WL_DISPLAY_GET_REGISTRY, &wl_registry_interface, 1, NULL),
        dispatch_on_registry, input);
    if (display)
        connection->wl.proxy_wrapper_destroy(display);
    if (!input->registry) {
        if (input->queue)
            connection->wl.event_queue_destroy(input->queue);
        free(input);
        return NULL;
    }

    pthread_mutex_init(&input->lock, NULL);
    for (int i = 0; i < MOST_SEATS; i++)
        input->seats[i].input = input;
    input->next = inputs;
    return inputs = input;
}

struct ps_wayland_input *ps_wayland_input_start(struct wl_display *display,
                                                struct ps_hearing *hearing, const char **reason)
{
    const struct ps_wayland_connection *connection = ps_wayland_connection_of(display, reason);
    struct ps_wayland_input *input = inputs;
    while (input && input->connection != connection)
        input = input->next;
    if (connection && !input && !(input = create(connection))) {
        ps_warn_out_of_memory();
        *reason = "there was no memory for it";
    }
    if (!input)
        return NULL;

    pthread_mutex_lock(&input->lock);
    input->hearing = hearing;
    input->empty_ns = ps_now(); /* of events for the devices that are made next */
    input->has_changed = true;
    handle_queued_locked(input);
    pthread_mutex_unlock(&input->lock);
    return input;
}

void ps_wayland_input_stop(struct ps_wayland_input *input)
{
    pthread_mutex_lock(&input->lock);
    input->hearing = NULL;
    if (ps_wayland_is_open(input->connection)) {
        for (struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++)
            fit_devices(input, seat);
        input->connection->wl.display_flush(input->connection->display);
    }
    pthread_mutex_unlock(&input->lock);
}

void ps_wayland_input_collect(struct ps_wayland_input *input)
{
    if (pthread_mutex_trylock(&input->lock) != 0)
        return;
    if (input->hearing)
        handle_queued_locked(input);
    pthread_mutex_unlock(&input->lock);
}

/*
 * Through a copy of the descriptor, which stays what it is whatever the app closes. libwayland
 * sends part of a message only when much is on its way, so ours wait until nothing is.
 */
static void release_pointer(struct seat *seat)
{
    const struct ps_wayland_connection *connection = seat->input->connection;
    int socket = fcntl(connection->socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), unread;
    if (socket < 0)
        return;
    seat->pointer.is_released =
        ps_is_still(socket, connection->identity) && ioctl(socket, SIOCOUTQ, &unread) == 0 &&
        unread == 0 &&
        send(socket, seat->farewell, seat->farewell_count * sizeof(*seat->farewell),
             MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    seat->input->has_changed = true;
    close(socket);
}

void ps_wayland_input_tend(struct ps_wayland_input *input)
{
    pthread_mutex_lock(&input->lock);
    int64_t now_ns = ps_now();
    int backlog;
    if (input->hearing && ps_wayland_is_open(input->connection) &&
        ioctl(input->connection->socket, FIONREAD, &backlog) == 0) {
        if (backlog == 0)
            input->empty_ns = now_ns;
        bool is_burden =
            backlog >= BACKLOG_BYTES || now_ns - input->arrival.by_ns >= LONGEST_PAUSE_NS;
        for (struct seat *seat = input->seats; seat < input->seats + MOST_SEATS; seat++) {
            if (is_burden && input->is_flushed && seat->pointer.proxy && !seat->pointer.is_released)
                release_pointer(seat);
        }
    }
    pthread_mutex_unlock(&input->lock);
}
