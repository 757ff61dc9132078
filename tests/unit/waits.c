/* Real threads in real system calls, and what /proc then says of them. */
#include "system/waits.h"

#include "base/time.h"
#include "check.h"
#include "system/mappings.h"
#include "system/pulse.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct ps_wait_setting setting;
static char folder[] = "/tmp/presentscope-waits-XXXXXX";
static int ends[2];

static struct {
    pthread_t thread;
    atomic_int tid;
    void (*wait)(void);
    struct ps_syscall call;
} sleeper;

static void *sleep_in_call(void *unused)
{
    atomic_store(&sleeper.tid, gettid());
    sleeper.wait();
    return unused;
}

/* A sanitizer's own locks may hold the thread up on its way, so it looks until the kind is right.
 */
static struct ps_wait see(void (*wait)(void), enum ps_wait_kind kind)
{
    sleeper.wait = wait;
    atomic_store(&sleeper.tid, 0);
    CHECK(pthread_create(&sleeper.thread, NULL, sleep_in_call, NULL) == 0);
    for (int64_t until_ns = ps_now() + 10 * PS_SECOND;; usleep(1000)) {
        CHECK(ps_now() < until_ns);
        int tid = atomic_load(&sleeper.tid);
        if (!tid || !ps_syscall_read(tid, &sleeper.call) || sleeper.call.is_running ||
            sleeper.call.number < 0)
            continue;
        struct ps_wait seen = ps_wait_of(&setting, &sleeper.call);
        ps_wait_name_peer(&seen);
        usleep(1000);
        if (seen.kind == kind && ps_syscall_lasts(tid, &sleeper.call))
            return seen;
    }
}

static void finish(void)
{
    CHECK(pthread_join(sleeper.thread, NULL) == 0);
}

static void wake_reader(void)
{
    CHECK(write(ends[1], "x", 1) == 1);
    finish();
    close(ends[0]);
    close(ends[1]);
}

static size_t read_size = 1;

static void read_end(void)
{
    char bytes[64];
    CHECK(read(ends[0], bytes, read_size) >= 0);
}

static void poll_end(void)
{
    poll((struct pollfd[]){{.fd = -1}, {.fd = ends[0], .events = POLLIN}}, 2, 60000);
}

static void select_end(void)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    select(ends[0] + 1, &set, NULL, NULL, &(struct timeval){60, 0});
}

static void epoll_end(void)
{
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event);
    epoll_wait(set, &event, 1, 60000);
    close(set);
}

static void loop_on_events(void)
{
    int other = eventfd(0, 0);
    poll((struct pollfd[]){{.fd = ends[0], .events = POLLIN}, {.fd = other, .events = POLLIN}}, 2,
         -1);
    close(other);
}

static void check_pipes(void)
{
    void (*const ways[])(void) = {read_end, poll_end, select_end, epoll_end};
    for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
        struct ps_poll poll;
        CHECK(pipe(ends) == 0);
        CHECK_EQUAL(see(ways[i], PS_WAIT_PIPE).access, PS_ACCESS_READ);
        CHECK_EQUAL(ps_syscall_poll(&sleeper.call, &poll), i > 0);
        CHECK(!i || (poll.count == 1 && poll.descriptors[0] == ends[0] &&
                     poll.timeout_ns == 60 * PS_SECOND));
        wake_reader();
    }
    CHECK(pipe(ends) == 0);
    struct ps_wait loop = see(loop_on_events, PS_WAIT_EVENT);
    CHECK(ps_wait_is_blind(&loop));
    wake_reader();
}

static void check_wine(void)
{
    setting.is_wine = true;
    read_size = 16;
    CHECK(pipe(ends) == 0);
    see(read_end, PS_WAIT_EVENT);
    wake_reader();
    read_size = 64;
    CHECK(pipe(ends) == 0);
    CHECK_TEXT(see(read_end, PS_WAIT_PIPE).name, "wineserver");
    wake_reader();
    setting.is_wine = false;
}

static void check_a_socket_keeps_its_address(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    char wanted[16];
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    CHECK(connect(ends[0], (struct sockaddr *)&address, size) == 0);
    ends[1] = accept(listener, NULL, NULL);
    snprintf(wanted, sizeof(wanted), "port %d", ntohs(address.sin_port));
    CHECK_TEXT(see(read_end, PS_WAIT_SOCKET).name, wanted);
    wake_reader();
    close(listener);
}

static pthread_mutex_t mutex;
static sem_t semaphore;

static void take_mutex(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void take_semaphore(void)
{
    struct timespec deadline = ps_timespec(ps_read_clock(CLOCK_REALTIME) + 60 * PS_SECOND);
    sem_timedwait(&semaphore, &deadline);
}

static void check_locks(void)
{
    for (int variant = 0; variant < 4; variant++) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_settype(&attributes,
                                  variant == 1 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL);
        pthread_mutexattr_setprotocol(&attributes,
                                      variant == 2 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
        pthread_mutexattr_setrobust(&attributes,
                                    variant == 3 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED);
        pthread_mutex_init(&mutex, &attributes);
        pthread_mutex_lock(&mutex);
        CHECK_EQUAL(see(take_mutex, PS_WAIT_LOCK).holder, gettid());
        pthread_mutex_unlock(&mutex);
        finish();
        pthread_mutex_destroy(&mutex);
    }

    int64_t before_ns = ps_now();
    sem_init(&semaphore, 0, 0);
    struct ps_wait wait = see(take_semaphore, PS_WAIT_THREAD);
    CHECK(ps_wait_is_blind(&wait));
    CHECK_NEAR(wait.deadline_ns - 60 * PS_SECOND, before_ns, ps_now() - before_ns);
    sem_post(&semaphore);
    finish();
}

static pid_t child;

static void await_any_child(void)
{
    CHECK_EQUAL(wait(NULL), child);
}

static void check_children(void)
{
    for (int is_piped = 0; is_piped < 2; is_piped++) {
        posix_spawn_file_actions_t actions;
        CHECK(pipe2(ends, O_CLOEXEC) == 0);
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        CHECK(posix_spawnp(&child, "sleep", &actions, NULL, (char *[]){"sleep", "60", NULL},
                           (char *[]){NULL}) == 0);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        struct ps_wait seen =
            is_piped ? see(read_end, PS_WAIT_PIPE) : see(await_any_child, PS_WAIT_CHILD);
        /* Among the many that a busy machine starts, it may not be found. */
        CHECK(!seen.name[0] || strcmp(seen.name, "sleep") == 0);
        seen.child = child;
        ps_wait_name_peer(&seen);
        CHECK_TEXT(seen.name, "sleep");
        kill(child, SIGKILL);
        finish();
        waitpid(child, NULL, 0);
        close(ends[0]);
    }
}

static void lock_file(void)
{
    flock(ends[0], LOCK_EX);
}

static struct ps_wait wait_on(long number, int descriptor)
{
    return ps_wait_of(&setting,
                      &(struct ps_syscall){.number = number, .arguments = {(uintptr_t)descriptor}});
}

static void check_files_keep_their_folder_and_user(void)
{
    static const char *const names[][2] = {{"textures.pak", "textures.pak"},
                                           {"alice.sav", ""},
                                           {"save-Alice-2", ""},
                                           {"malice.ogg", "malice.ogg"},
                                           {"\xff.pak", "\xef\xbf\xbd.pak"}};
    char path[128];
    CHECK(mkdtemp(folder));
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        snprintf(path, sizeof(path), "%s/%s", folder, names[i][0]);
        ends[0] = open(path, O_RDWR | O_CREAT, 0600);
        ends[1] = open(path, O_RDWR);
        struct ps_syscall opening = {.number = SYS_openat, .arguments = {0, (uintptr_t)path}};
        CHECK_TEXT(ps_wait_of(&setting, &opening).name, names[i][1]);
        unlink(path);
        struct ps_wait wait = wait_on(SYS_fsync, ends[0]);
        CHECK(wait.kind == PS_WAIT_FILE && wait.access == PS_ACCESS_SYNC);
        CHECK_TEXT(wait.name, names[i][1]);
        flock(ends[1], LOCK_EX);
        CHECK_TEXT(see(lock_file, PS_WAIT_LOCK).name, names[i][1]);
        close(ends[1]);
        finish();
        close(ends[0]);
    }
    int directory = open(folder, O_RDONLY);
    CHECK_TEXT(wait_on(SYS_fsync, directory).name, "");
    close(directory);
    CHECK_EQUAL(wait_on(SYS_read, directory).kind, PS_WAIT_UNKNOWN);
    CHECK(rmdir(folder) == 0);
}

static struct ps_mappings mappings;

static void *count_under_filter(void *unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    ps_mappings_read(&mappings);
    return unused;
}

static void check_mapped_file(void)
{
    enum {
        SIZE = 64 << 20
    };
    char path[] = "/tmp/presentscope-mapped-XXXXXX", found[128] = "";
    int file = mkstemp(path);
    CHECK(ftruncate(file, SIZE) == 0);
    volatile char *map = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
    ps_mappings_read(&mappings);
    for (size_t at = 0; at < SIZE; at += 4096)
        (void)map[at];
    /* A container has a filter of its own. */
    CHECK_EQUAL(ps_mappings_find_growth(&mappings, 100, found, sizeof(found)),
                prctl(PR_GET_SECCOMP) == 0);
    CHECK(!found[0] || strcmp(found, path) == 0);
    CHECK(!ps_mappings_find_growth(&mappings, SIZE, found, sizeof(found)));

    CHECK(pthread_create(&sleeper.thread, NULL, count_under_filter, NULL) == 0);
    finish();
    CHECK_EQUAL(mappings.count, 0);
    munmap((void *)map, SIZE);
    close(file);
    unlink(path);
}

static struct ps_pulse pulse;

static void present(void)
{
    ps_pulse_present(&pulse, ps_now());
}

/* The C library gives the second the pthread_t of the first. */
static void check_a_presenting_thread_that_is_replaced(void)
{
    sleeper.wait = present;
    for (int i = 0; i < 2; i++) {
        CHECK(pthread_create(&sleeper.thread, NULL, sleep_in_call, NULL) == 0);
        finish();
        CHECK_EQUAL(pulse.presenter_tid, sleeper.tid);
    }
}

int main(void)
{
    char byte;
    setenv("HOME", "/home/alice/snap/steam/common", true);
    ps_wait_setting_init(&setting);
    CHECK(!setting.is_wine && !ps_peek(8, &byte, 1));
    check_pipes();
    check_wine();
    check_a_socket_keeps_its_address();
    check_locks();
    check_children();
    check_files_keep_their_folder_and_user();
    check_mapped_file();
    check_a_presenting_thread_that_is_replaced();
    return 0;
}
