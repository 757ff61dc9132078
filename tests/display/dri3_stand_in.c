/*
 * Preloaded, this makes an X server without a GPU seem to have DRI3. Lavapipe then presents through
 * the server's real Present extension, with the code that Mesa's hardware drivers use.
 *
 * All that it wants of DRI3 is a fence that says when an image is idle, which the Present extension
 * has told it already. If X11_EVENTS names a file, the completions that Mesa reads go there.
 */
#include <xcb/present.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(library, name) ((__typeof__(name) *)dlsym(dlopen(library, RTLD_NOW), #name))

struct dri3_version {
    xcb_generic_reply_t head;
    uint32_t major, minor;
};

/* Under names of our own, since only a newer present.h brings DRI3's header with it. */
unsigned query_version(xcb_connection_t *c, uint32_t major,
                       uint32_t minor) __asm__("xcb_dri3_query_version");
struct dri3_version *
query_version_reply(xcb_connection_t *c, unsigned cookie,
                    xcb_generic_error_t **error) __asm__("xcb_dri3_query_version_reply");
xcb_void_cookie_t fence_from_fd(xcb_connection_t *c, xcb_drawable_t drawable, uint32_t fence,
                                uint8_t is_triggered,
                                int32_t descriptor) __asm__("xcb_dri3_fence_from_fd");
int xshmfence_await(void *fence);

xcb_query_extension_cookie_t xcb_query_extension(xcb_connection_t *c, uint16_t name_len,
                                                 const char *name)
{
    bool is_dri3 = name_len == 4 && memcmp(name, "DRI3", 4) == 0;
    return REAL("libxcb.so.1", xcb_query_extension)(c, name_len, is_dri3 ? "SYNC" : name);
}

unsigned query_version(xcb_connection_t *c, uint32_t major, uint32_t minor)
{
    return 0;
}

struct dri3_version *query_version_reply(xcb_connection_t *c, unsigned cookie,
                                         xcb_generic_error_t **error)
{
    struct dri3_version *version = calloc(1, sizeof(*version));
    version->major = 1;
    return version;
}

xcb_void_cookie_t fence_from_fd(xcb_connection_t *c, xcb_drawable_t drawable, uint32_t fence,
                                uint8_t is_triggered, int32_t descriptor)
{
    close(descriptor);
    return REAL("libxcb-sync.so.1", xcb_sync_create_fence)(c, drawable, fence, is_triggered);
}

int xshmfence_await(void *fence)
{
    return 0;
}

static xcb_generic_event_t *record(xcb_generic_event_t *any)
{
    static const char *const modes[] = {"copy", "flip", "skip", "copy"};
    const xcb_present_complete_notify_event_t *event = (const void *)any;
    const char *path = getenv("X11_EVENTS");
    if (!path || !event || event->event_type != XCB_PRESENT_COMPLETE_NOTIFY)
        return any;
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dprintf(file, "{\"serial\":%u,\"mode\":\"%s\",\"time_ns\":%" PRIu64 "}\n", event->serial,
            modes[event->mode], event->ust * 1000);
    close(file);
    return any;
}

xcb_generic_event_t *xcb_wait_for_special_event(xcb_connection_t *c, xcb_special_event_t *se)
{
    return record(REAL("libxcb.so.1", xcb_wait_for_special_event)(c, se));
}

xcb_generic_event_t *xcb_poll_for_special_event(xcb_connection_t *c, xcb_special_event_t *se)
{
    return record(REAL("libxcb.so.1", xcb_poll_for_special_event)(c, se));
}
