/*
 * Waits that really happen, from thread to thread. Each `wait` event plays the next word of
 * SCRIPTED_APP_WAITS, such as join/lock/pipe: every step but the last hands the rest to a new
 * thread, named after its step, and waits for that in its own way. For one player only.
 */
#include "app.h"

#include <fcntl.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct job {
    char step[16];
    const char *rest;
    double ms;
    pthread_mutex_t lock;
    sem_t begun, done;
};

static void play_steps(const char *steps, double ms);

static void *do_job(void *argument)
{
    struct job *job = argument;
    char name[16];
    snprintf(name, sizeof(name), "by-%.12s", job->step);
    pthread_setname_np(pthread_self(), name);
    pthread_mutex_lock(&job->lock);
    sem_post(&job->begun);
    play_steps(job->rest, job->ms);
    pthread_mutex_unlock(&job->lock);
    sem_post(&job->done);
    return NULL;
}

static void *mislead(void *until_ns)
{
    pthread_setname_np(pthread_self(), "bystander");
    while (now_ns() < atomic_load((_Atomic int64_t *)until_ns))
        continue;
    return NULL;
}

static void hand_over(struct job *job)
{
    pthread_t thread;
    sem_init(&job->begun, 0, 0);
    sem_init(&job->done, 0, 0);
    pthread_create(&thread, NULL, do_job, job);
    sem_wait(&job->begun);
    if (strcmp(job->step, "lock") == 0) {
        pthread_mutex_lock(&job->lock);
        pthread_mutex_unlock(&job->lock);
    } else if (strcmp(job->step, "signal") == 0) {
        sem_wait(&job->done);
    } else if (strcmp(job->step, "naps") == 0) {
        while (sem_trywait(&job->done) != 0)
            sleep_until(now_ns() + from_ms(2));
    }
    pthread_join(thread, NULL);
}

/* The child only sleeps, with that descriptor as its output. */
static pid_t start_child(int output, double ms)
{
    char seconds[32];
    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    snprintf(seconds, sizeof(seconds), "%.0fe-3", ms);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (posix_spawnp(&child, "sleep", &actions, NULL, (char *[]){"sleep", seconds, NULL},
                     (char *[]){NULL}) != 0)
        abort();
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void await_child(const char *how, double ms)
{
    int ends[2];
    char byte;
    if (strcmp(how, "socket") == 0 ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                   : pipe2(ends, O_CLOEXEC))
        abort();
    pid_t child = start_child(ends[1], ms);
    close(ends[1]);
    if (strcmp(how, "child") != 0 && read(ends[0], &byte, 1) != 0)
        abort();
    waitpid(child, NULL, 0);
    close(ends[0]);
}

static void sync_file(int64_t until_ns)
{
    static const char page[4096];
    const char *path = getenv("SCRIPTED_APP_DATA");
    int file = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    while (now_ns() < until_ns) {
        if (pwrite(file, page, sizeof(page), 0) < 0 || fsync(file) != 0)
            abort();
    }
    close(file);
}

static void page_in(int64_t until_ns)
{
    enum {
        PAGE = 4096
    };
    const char *path = getenv("SCRIPTED_APP_DATA");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    while (now_ns() < until_ns) {
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        volatile char *map = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
        madvise((void *)map, size, MADV_RANDOM);
        for (size_t at = 0; at < size && now_ns() < until_ns; at += PAGE)
            (void)map[at];
        munmap((void *)map, size);
    }
    close(file);
}

static void touch_memory(int64_t until_ns)
{
    enum {
        SIZE = 1 << 20,
        PAGE = 4096
    };
    while (now_ns() < until_ns) {
        volatile char *memory =
            mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t at = 0; at < SIZE; at += PAGE)
            memory[at] = 1;
        munmap((void *)memory, SIZE);
    }
}

static void play_steps(const char *steps, double ms)
{
    static _Atomic int64_t bystander_until_ns;
    size_t length = strcspn(steps, "/ ");
    struct job job = {.rest = steps + length + 1, .ms = ms, .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t until_ns = now_ns() + from_ms(ms);
    snprintf(job.step, sizeof(job.step), "%.*s", (int)length, steps);

    if (strcmp(job.step, "bystander") == 0) {
        pthread_t thread;
        atomic_store(&bystander_until_ns, until_ns + from_ms(ms));
        pthread_create(&thread, NULL, mislead, (void *)&bystander_until_ns);
        pthread_detach(thread);
        play_steps(job.rest, ms);
    } else if (steps[length] == '/') {
        hand_over(&job);
    } else if (strcmp(job.step, "work") == 0) {
        while (now_ns() < until_ns)
            continue;
    } else if (strcmp(job.step, "sleep") == 0) {
        sleep_until(until_ns);
    } else if (strcmp(job.step, "timeout") == 0) {
        struct timespec until = to_timespec(until_ns);
        sem_init(&job.done, 0, 0);
        sem_clockwait(&job.done, CLOCK_MONOTONIC, &until);
    } else if (strcmp(job.step, "fsync") == 0) {
        sync_file(until_ns);
    } else if (strcmp(job.step, "mapped") == 0) {
        page_in(until_ns);
    } else if (strcmp(job.step, "memory") == 0) {
        touch_memory(until_ns);
    } else {
        await_child(job.step, ms);
    }
}

void real_waits_play(double ms)
{
    static const char *next;
    next = next ? next : getenv("SCRIPTED_APP_WAITS");
    if (!next || !next[0])
        abort();
    play_steps(next, ms);
    next += strcspn(next, " ");
    next += strspn(next, " ");
}
