#include "control/server.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/thread.h"
#include "control/config_watch.h"
#include "control/endpoint.h"
#include "control/requests.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_CLIENTS 32
#define REQUEST_PATIENCE_NS (10 * PS_SECOND)
#define UPKEEP_MS 1000
#define WAIT_POLL_MS 1

/* One connection, which makes one request. */
struct client {
    int socket;
    struct ps_identity identity; /* empty while the place is free */
    int64_t since_ns;
    struct ps_wait wait;
    size_t length;
    char line[PS_LONGEST_REQUEST];
};

struct server {
    struct ps_runtime *runtime;
    struct ps_endpoint endpoint;
    struct ps_config_watch config;
    struct client clients[MOST_CLIENTS];
    struct ps_answer answer;
};

/* The lock is held across no call that may block for long. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct server *running;
static struct ps_endpoint published; /* the running one's, for a fork's child and for the exit */
static bool has_exited;

static void release(struct server *server, struct client *client)
{
    if (client->wait.answer)
        atomic_fetch_sub(&server->runtime->waiters, 1);
    ps_receipt_drop(client->wait.receipt);
    client->wait = (struct ps_wait){0};
    client->identity = (struct ps_identity){0};
}

/* An answer fits the socket's buffer, so a client that does not read holds nothing up. */
static void dismiss(struct server *server, struct client *client, const char *answer)
{
    if (ps_is_still(client->socket, client->identity)) {
        send(client->socket, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
        shutdown(client->socket, SHUT_RDWR);
        close(client->socket);
    }
    release(server, client);
}

/* When every place is taken, the client that has been silent for longest gives way. */
static void admit(struct server *server, int socket)
{
    struct client *place = server->clients;
    for (struct client *each = place; each < server->clients + MOST_CLIENTS; each++) {
        if (!place->identity.inode)
            break;
        if (!each->identity.inode ||
            (!each->wait.answer && (place->wait.answer || each->since_ns < place->since_ns)))
            place = each;
    }
    if (place->identity.inode)
        dismiss(server, place, "error too many clients are connected\n");
    *place = (struct client){socket, ps_identify(socket), ps_now(), .length = 0};
}

static void answer(struct server *server, struct client *client)
{
    struct ps_answer *answer = &server->answer;
    ps_answer_request(answer, server->runtime, client->line, client->socket);
    if (answer->has_taken_socket) {
        release(server, client);
    } else if (answer->wait.answer) {
        client->wait = answer->wait;
        client->since_ns = ps_now();
        atomic_fetch_add(&server->runtime->waiters, 1);
        ps_worker_wake(&server->runtime->worker);
    } else {
        dismiss(server, client, answer->text);
    }
}

static void read_request(struct server *server, struct client *client)
{
    if (client->wait.answer || !ps_is_still(client->socket, client->identity)) {
        dismiss(server, client, "");
        return;
    }
    ssize_t count = recv(client->socket, client->line + client->length,
                         sizeof(client->line) - client->length, MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN)
        return;
    client->length += count > 0 ? (size_t)count : 0;

    char *end = memchr(client->line, '\n', client->length);
    if (end && !memchr(client->line, '\0', (size_t)(end - client->line))) {
        end -= end > client->line && end[-1] == '\r';
        *end = '\0';
        answer(server, client);
    } else if (end || count <= 0 || client->length == sizeof(client->line)) {
        dismiss(server, client, "error a request is one line of text, of at most 1024 bytes\n");
    }
}

static void tend(struct server *server, struct client *client, short events)
{
    int64_t waited_ns = ps_now() - client->since_ns;
    /* One that has given up, as on an app that was suspended, has told its user so. */
    if (events & POLLHUP)
        dismiss(server, client, "");
    else if (events)
        read_request(server, client);
    else if (client->wait.answer &&
             ps_answer_wait(&server->answer, server->runtime, &client->wait, waited_ns))
        dismiss(server, client, server->answer.text);
    else if (!client->wait.answer && waited_ns >= REQUEST_PATIENCE_NS)
        dismiss(server, client, "error no request came\n");
}

static void serve_once(struct server *server)
{
    struct pollfd waits[MOST_CLIENTS + 2];
    int timeout_ms = UPKEEP_MS;
    for (int i = 0; i < MOST_CLIENTS; i++) {
        const struct client *client = &server->clients[i];
        /* Of one that waits for its answer, only its hanging up is news. */
        waits[i] = (struct pollfd){client->identity.inode ? client->socket : -1,
                                   client->wait.answer ? 0 : POLLIN, 0};
        timeout_ms = client->wait.answer ? WAIT_POLL_MS : timeout_ms;
    }
    waits[MOST_CLIENTS] = (struct pollfd){server->endpoint.descriptor, POLLIN, 0};
    waits[MOST_CLIENTS + 1] = (struct pollfd){server->config.descriptor, POLLIN, 0};
    if (poll(waits, PS_COUNT(waits), timeout_ms) < 0)
        ps_sleep_until(ps_now() + timeout_ms * PS_MS);

    for (int i = 0; i < MOST_CLIENTS; i++) {
        if (server->clients[i].identity.inode)
            tend(server, &server->clients[i], waits[i].revents);
    }
    if (waits[MOST_CLIENTS + 1].revents)
        ps_config_watch_serve(&server->config, server->runtime);
    int socket = waits[MOST_CLIENTS].revents ? ps_endpoint_accept(&server->endpoint) : -1;
    if (socket >= 0)
        admit(server, socket);
}

static bool is_needed(struct server *server)
{
    struct ps_runtime *runtime = server->runtime;
    pthread_mutex_lock(&lock);
    bool is_needed =
        !has_exited && (atomic_load(&runtime->worker.is_running) || atomic_load(&runtime->waiters));
    running = is_needed ? server : NULL;
    if (published.identity.inode != server->endpoint.identity.inode)
        published = server->endpoint;
    pthread_mutex_unlock(&lock);
    return is_needed;
}

static void set_up(void *argument)
{
    struct server *server = argument;
    ps_config_watch_open(&server->config, server->runtime);
    ps_endpoint_maintain(&server->endpoint);
}

static void *run(void *argument)
{
    struct server *server = argument;
    for (; is_needed(server); ps_endpoint_maintain(&server->endpoint))
        serve_once(server);

    for (struct client *each = server->clients; each < server->clients + MOST_CLIENTS; each++)
        dismiss(server, each, "error the app no longer presents\n");
    ps_endpoint_close(&server->endpoint);
    ps_config_watch_close(&server->config);
    free(server);
    return NULL;
}

/* A child that kept the socket open would make a dead app seem alive. */
static void leave_to_parent(void)
{
    published.path[0] = '\0';
    ps_endpoint_close(&published);
    pthread_mutex_init(&lock, NULL);
    running = NULL;
}

static void handle_forks(void)
{
    pthread_atfork(NULL, NULL, leave_to_parent);
}

/* A signal handler may have called exit under the lock. The file is then left to be found stale. */
__attribute__((destructor)) static void remove_socket(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    has_exited = true;
    if (published.path[0] && !ps_is_sandboxed())
        unlink(published.path);
    pthread_mutex_unlock(&lock);
}

static struct server *start(struct ps_runtime *runtime)
{
    struct server *server = calloc(1, sizeof(*server));
    pthread_t thread;
    if (server) {
        server->runtime = runtime;
        ps_endpoint_init(&server->endpoint);
        if (ps_thread_start_set_up(&thread, "presentscope-ct", set_up, PS_BRIEF_SET_UP_NS, run,
                                   server)) {
            pthread_detach(thread);
            return server;
        }
    }
    PS_WARN_ONCE("'presentscope ctl' cannot reach this app: no thread could be started for it");
    free(server);
    return NULL;
}

void ps_control_serve(struct ps_runtime *runtime)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!ps_choice(ps_settings_of(runtime), PS_SETTING_CONTROL))
        return;
    pthread_once(&once, handle_forks);
    pthread_mutex_lock(&lock);
    if (!running)
        running = start(runtime);
    pthread_mutex_unlock(&lock);
}
