/* Asking a compositor about an output. The compositor is a child process on libwayland-server. */
#include "wayland/output.h"

#include "base/time.h"
#include "check.h"

#include <wayland-client-protocol.h>
#include <wayland-server-core.h>

#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct wl_interface wp_drm_lease_device_v1_interface;

/* The numbers of their events. */
enum {
    OUTPUT_MODE = 1,
    OUTPUT_NAME = 4,
    LEASE_DRM_FD = 0,
};

struct output {
    const char *name;
    int millihertz;
};

static int not_a_card[2];

static void bind_output(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    const struct output *output = data;
    struct wl_resource *resource = wl_resource_create(client, &wl_output_interface, version, id);
    wl_resource_post_event(resource, OUTPUT_MODE, WL_OUTPUT_MODE_CURRENT, 8, 8, output->millihertz);
    wl_resource_post_event(resource, OUTPUT_MODE, 0, 8, 8, 30000);
    wl_resource_post_event(resource, OUTPUT_NAME, output->name);
}

static void bind_lease(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    (void)data;
    wl_resource_post_event(
        wl_resource_create(client, &wp_drm_lease_device_v1_interface, version, id), LEASE_DRM_FD,
        not_a_card[1]);
}

static pid_t start_compositor(struct wl_display *server)
{
    static struct output outputs[] = {{"DP-1", 60000}, {"DP-2", 125000}};
    for (int i = 0; i < 2; i++)
        wl_global_create(server, &wl_output_interface, 4, &outputs[i], bind_output);
    wl_global_create(server, &wp_drm_lease_device_v1_interface, 1, NULL, bind_lease);
    CHECK(wl_display_add_socket(server, "wayland-test") == 0 && pipe(not_a_card) == 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        wl_display_run(server);
    }
    close(not_a_card[1]);
    return child;
}

static struct ps_output_inquiry inquiry;
static struct ps_vblanks vblanks;

static int64_t answer(void)
{
    while (ps_inquiry_is_open(&inquiry)) {
        struct pollfd socket = {.fd = inquiry.connection->socket, .events = POLLIN};
        CHECK_EQUAL(poll(&socket, 1, -1), 1);
        ps_inquiry_continue(&inquiry);
    }
    CHECK(!vblanks.crtc);
    return inquiry.refresh_ns;
}

static int64_t refresh_of(const struct ps_wayland_connection *connection, const char *name)
{
    ps_inquiry_begin(&inquiry, connection, name, &vblanks);
    return answer();
}

static void stop(pid_t compositor)
{
    kill(compositor, SIGSTOP);
    waitpid(compositor, NULL, WUNTRACED);
}

int main(void)
{
    char folder[] = "/tmp/presentscope-XXXXXX";
    struct ps_wayland_connection connection;
    CHECK(mkdtemp(folder) && dlopen("libwayland-client.so.0", RTLD_NOW));
    setenv("XDG_RUNTIME_DIR", folder, 1);
    struct wl_display *server = wl_display_create();
    pid_t compositor = start_compositor(server);

    unsetenv("WAYLAND_DISPLAY");
    ps_wayland_connect(&connection);
    CHECK_EQUAL(refresh_of(&connection, "DP-1"), 0);

    setenv("WAYLAND_DISPLAY", "wayland-test", 1);
    ps_wayland_connect(&connection);
    CHECK_EQUAL(refresh_of(&connection, "DP-1"), 16666667);
    CHECK_EQUAL(refresh_of(&connection, "DP-2"), 8 * PS_MS);
    CHECK_EQUAL(refresh_of(&connection, "XWAYLAND0"), 0);

    /* A busy compositor holds nobody up, while the window moves on to another monitor. */
    stop(compositor);
    ps_inquiry_begin(&inquiry, &connection, "DP-1", &vblanks);
    ps_inquiry_begin(&inquiry, &connection, "DP-2", &vblanks);
    ps_inquiry_continue(&inquiry);
    CHECK(ps_inquiry_is_open(&inquiry));
    kill(compositor, SIGCONT);
    CHECK_EQUAL(answer(), 8 * PS_MS);

    stop(compositor);
    ps_inquiry_begin(&inquiry, &connection, "DP-1", &vblanks);
    kill(compositor, SIGKILL);
    waitpid(compositor, NULL, 0);
    CHECK_EQUAL(answer(), 0);
    CHECK_EQUAL(refresh_of(&connection, "DP-1"), 0);
    ps_wayland_disconnect(&connection);

    /* No copy of what was handed to us is still open. */
    CHECK_EQUAL(poll(&(struct pollfd){.fd = not_a_card[0]}, 1, 0), 1);
    wl_display_destroy(server);
    rmdir(folder);
}
