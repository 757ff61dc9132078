#include "input/listener.h"

#include "base/descriptor.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "base/thread.h"
#include "input/gamepads.h"
#include "input/wayland.h"
#include "input/x11.h"
#include "runtime/focus.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

struct ps_listener {
    struct ps_hearing hearing;
    atomic_uint references; /* the thread's, and one for each swapchain */
    atomic_bool is_busy, is_stopped;
    _Atomic(const char *) fault;

    /* Constant. */
    struct ps_runtime *runtime;
    struct wl_display *display;
    struct ps_x11_window window;
    struct ps_wayland_input *wayland;
    int epoll, requests[2];
    struct ps_identity requests_identity;
    char device_root[PATH_MAX];
    int64_t awaited_until_ns;

    /* The thread's. */
    struct ps_x11_input x11;
    struct ps_gamepads gamepads;
    enum ps_focus focus;

    /* Under the lock of the list. */
    struct ps_listener *next;
    unsigned swapchains;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ps_listener *listeners;

/* An app that closes descriptors wholesale takes the pipe with the rest. */
static bool has_descriptors(const struct ps_listener *listener)
{
    return ps_is_still(listener->requests[0], listener->requests_identity) &&
           ps_is_still(listener->requests[1], listener->requests_identity);
}

static void close_descriptors(const struct ps_listener *listener)
{
    close(listener->epoll);
    close(listener->requests[0]);
    close(listener->requests[1]);
}

static void destroy(struct ps_listener *listener)
{
    if (has_descriptors(listener))
        close_descriptors(listener);
    ps_hotkeys_close(&listener->hearing.hotkeys);
    free(listener->hearing.journal);
    free(listener);
}

/* Wayland's events come on the app's thread, which is not to compile a keymap or act on a key. */
static void request(struct ps_hearing *hearing, const struct ps_key_news *news)
{
    const struct ps_listener *listener = (struct ps_listener *)hearing;
    if (has_descriptors(listener) && write(listener->requests[1], news, sizeof(*news)) > 0)
        return;
    if (news->kind == PS_NEWS_OF_KEYMAP_TEXT && news->text.bytes != MAP_FAILED)
        munmap(news->text.bytes, news->text.size);
    if (news->kind == PS_NEWS_OF_KEY)
        PS_WARN_ONCE("a hotkey may have been lost");
}

static void wake(struct ps_listener *listener)
{
    request(&listener->hearing, &(struct ps_key_news){.kind = PS_NO_NEWS});
}

static void take_news(struct ps_hearing *hearing, const struct ps_key_news *news)
{
    struct ps_listener *listener = (struct ps_listener *)hearing;
    enum ps_hotkey hotkey = ps_hearing_judge(hearing, news);
    if (hotkey != PS_HOTKEY_COUNT)
        ps_hotkey_act(listener->runtime, hotkey);
    if (news->kind == PS_NEWS_OF_ABSENCE)
        ps_focus_change(listener->runtime, &listener->focus,
                        news->is_absent ? PS_UNFOCUSED : PS_FOCUSED);
}

/* A number that the app has reused would give its bytes in place of news. */
static void serve_requests(struct ps_listener *listener)
{
    for (struct ps_key_news news; has_descriptors(listener) &&
                                  read(listener->requests[0], &news, sizeof(news)) == sizeof(news);)
        take_news(&listener->hearing, &news);
}

static void await_readable(const struct ps_listener *listener, int descriptor)
{
    epoll_ctl(listener->epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN});
}

static bool has_news(const struct ps_listener *listener, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = listener->epoll, .events = POLLIN}, 1, timeout_ms) > 0;
}

/* Returns whether there is something to read. */
static bool rest(struct ps_listener *listener)
{
    atomic_store(&listener->is_busy, false);
    struct ps_wayland_input *wayland = listener->wayland;
    bool is_tended = wayland && listener->hearing.journal;
    if (is_tended)
        ps_wayland_input_tend(wayland);
    bool is_woken = has_news(listener, is_tended ? PS_WAYLAND_TENDING_MS : -1);
    atomic_store(&listener->is_busy, is_woken);
    return is_woken;
}

static void set_up(void *argument)
{
    struct ps_listener *listener = argument;
    ps_focus_change(listener->runtime, &listener->focus, PS_FOCUSED);
    if (!listener->wayland) {
        const char *reason = ps_x11_input_open(&listener->x11, &listener->window,
                                               &listener->hearing, listener->awaited_until_ns);
        atomic_store(&listener->fault, reason);
        if (reason)
            return;
        await_readable(listener, listener->x11.connection.socket);
    }
    if (listener->hearing.journal)
        ps_gamepads_open(&listener->gamepads, listener->device_root, listener->epoll,
                         &listener->hearing);
    ps_say(PS_DEBUG, "listening for input");
}

static void *run(void *argument)
{
    struct ps_listener *listener = argument;
    for (bool is_last = atomic_load(&listener->fault); !is_last && has_descriptors(listener);) {
        is_last = atomic_load(&listener->is_stopped);
        if (!listener->wayland && !ps_x11_input_read(&listener->x11))
            break;
        ps_gamepads_read(&listener->gamepads);
        serve_requests(listener);
        while (!atomic_load(&listener->is_stopped) && !rest(listener))
            continue;
    }
    atomic_store(&listener->is_stopped, true);
    ps_gamepads_close(&listener->gamepads);
    ps_x11_input_close(&listener->x11);
    ps_hearing_finish(&listener->hearing);
    ps_focus_change(listener->runtime, &listener->focus, PS_NO_WINDOW);
    ps_listener_release(listener);
    return NULL;
}

static bool open_descriptors(struct ps_listener *listener)
{
    int *requests = listener->requests;
    if (pipe2(requests, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    requests[0] = ps_above_standard_streams(requests[0]);
    requests[1] = ps_above_standard_streams(requests[1]);
    listener->epoll = ps_above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    if (requests[0] < 0 || requests[1] < 0 || listener->epoll < 0) {
        close_descriptors(listener);
        return false;
    }
    listener->requests_identity = ps_identify(requests[0]);
    await_readable(listener, requests[0]);
    return true;
}

/* Input is timed without them, and those that merely came with the HUD are not worth a warning. */
static void open_hotkeys(struct ps_listener *listener, const struct ps_settings *settings)
{
    const char *fault = ps_hotkeys_open(&listener->hearing.hotkeys, settings);
    if (!fault && !listener->display && (fault = ps_x11_keyboard_load()))
        ps_hotkeys_close(&listener->hearing.hotkeys);
    if (fault && (ps_hotkeys_were_asked_for(settings) ||
                  ps_choice(settings, PS_SETTING_CAPTURE) == PS_CAPTURE_MANUAL))
        PS_WARN_ONCE("no hotkeys: %s", fault);
    else if (fault)
        ps_say(PS_INFO, "no hotkeys: %s", fault);
}

static const char *start(struct ps_listener *listener)
{
    const struct ps_settings *settings = ps_settings_of(listener->runtime);
    /* The tests keep devices of their own there. Read later, it could race with a setenv. */
    const char *root = getenv("PRESENTSCOPE_DEVICE_ROOT");
    snprintf(listener->device_root, sizeof(listener->device_root), "%s", root ? root : "");
    listener->hearing.on_news = listener->display ? request : take_news;
    if (ps_choice(settings, PS_SETTING_INPUT) && !(listener->hearing.journal = ps_journal_create()))
        return "there was no memory for it";
    if (listener->hearing.journal)
        listener->hearing.journal->has_flicks =
            ps_choice(settings, PS_SETTING_STIMULUS) == PS_STIMULUS_FLICK;

    if (ps_is_sandboxed())
        return PS_SANDBOXED;
    if (!open_descriptors(listener))
        return "the app has no descriptors left";
    if (ps_choice(settings, PS_SETTING_HOTKEYS))
        open_hotkeys(listener, settings);

    const char *reason = NULL;
    if (listener->display && !(listener->wayland = ps_wayland_input_start(
                                   listener->display, &listener->hearing, &reason)))
        return reason;

    pthread_t thread;
    listener->awaited_until_ns = ps_now() + PS_LONG_SET_UP_NS;
    if (ps_thread_start_set_up(&thread, "presentscope-in", set_up, PS_LONG_SET_UP_NS, run,
                               listener)) {
        pthread_detach(thread);
        if (ps_x11_input_vouch(&listener->x11, &listener->window))
            wake(listener);
        return NULL;
    }
    if (listener->wayland)
        ps_wayland_input_stop(listener->wayland);
    return "its thread could not be started";
}

static struct ps_listener *create_locked(struct ps_runtime *runtime,
                                         const struct ps_surface *surface, const char **reason)
{
    struct ps_listener *listener = malloc(sizeof(*listener));
    if (!listener) {
        *reason = "there was no memory for it";
        return NULL;
    }
    *listener = (struct ps_listener){.references = 2,
                                     .is_busy = true,
                                     .runtime = runtime,
                                     .display = surface->wl_display,
                                     .window = surface->x11,
                                     .requests = {-1, -1},
                                     .next = listeners};
    if ((*reason = start(listener))) {
        destroy(listener);
        return NULL;
    }
    return listeners = listener;
}

static bool listens_to(const struct ps_listener *listener, const struct ps_surface *surface)
{
    return listener->display == surface->wl_display && listener->window.id == surface->x11.id &&
           ps_x11_is_same_server(&listener->window.server, &surface->x11.server);
}

struct ps_listener *ps_listener_join(struct ps_runtime *runtime, const struct ps_surface *surface,
                                     const char **reason)
{
    if (!ps_is_wayland(surface) && !ps_is_x11(surface)) {
        *reason = "the window is neither a Wayland nor an X11 one";
        return NULL;
    }
    pthread_mutex_lock(&lock);
    struct ps_listener *listener = listeners;
    while (listener && !(listener->runtime == runtime && listens_to(listener, surface)))
        listener = listener->next;
    if (listener)
        listener->references++;
    else
        listener = create_locked(runtime, surface, reason);
    if (listener)
        listener->swapchains++;
    pthread_mutex_unlock(&lock);
    return listener;
}

void ps_listener_leave(struct ps_listener *listener)
{
    pthread_mutex_lock(&lock);
    if (--listener->swapchains == 0) {
        struct ps_listener **link = &listeners;
        while (*link != listener)
            link = &(*link)->next;
        *link = listener->next;
        if (listener->wayland)
            ps_wayland_input_stop(listener->wayland);
        if (!atomic_exchange(&listener->is_stopped, true))
            wake(listener);
    }
    pthread_mutex_unlock(&lock);
}

void ps_listener_release(struct ps_listener *listener)
{
    if (--listener->references == 0)
        destroy(listener);
}

const char *ps_listener_collect(struct ps_listener *listener)
{
    if (listener->wayland)
        ps_wayland_input_collect(listener->wayland);
    return atomic_load(&listener->fault);
}

struct ps_journal *ps_listener_journal(const struct ps_listener *listener)
{
    return listener->hearing.journal;
}

int64_t ps_listener_focus_lost(const struct ps_listener *listener)
{
    return atomic_load(&listener->hearing.focus_lost_ns);
}

bool ps_listener_has_caught_up(const struct ps_listener *listener)
{
    /* In this order: the thread says that it is busy before it reads anything. */
    return atomic_load(&listener->is_stopped) ||
           (!has_news(listener, 0) && !atomic_load(&listener->is_busy));
}
