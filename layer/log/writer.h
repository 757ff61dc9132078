/*
 * The thread that puts logs on disk and does nothing else, so that a stalled disk stalls nobody.
 * What it fails to write stays in its backlog until it is asked to try again. Only the worker may
 * call these.
 */
#ifndef PS_LOG_WRITER_H
#define PS_LOG_WRITER_H

#include "log/file.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

struct ps_writer {
    _Atomic(struct ps_chunk *) handed_over; /* newest first */
    atomic_size_t backlog;                  /* in bytes */
    atomic_uint asked, answered;            /* it is busy while these differ */
    _Atomic int64_t progress_ns;
    atomic_int error; /* the errno that its backlog waits on, or 0 */
    atomic_bool stop_wanted;
    atomic_bool is_disk_low; /* as the last write found it */
    sem_t work;

    /* The worker's. */
    pthread_t thread;
    bool has_thread, needs_no_thread;
    int64_t asked_ns;

    /* The thread's, while there is one. */
    struct ps_chunk *queue; /* oldest first */
};

void ps_writer_init(struct ps_writer *writer);

/* For a file that never blocks: the worker then does the writing itself. */
void ps_writer_init_without_thread(struct ps_writer *writer);

/* Throws away what such a writer could not send, and closes its file. */
void ps_writer_abandon(struct ps_writer *writer);

/* Returns NULL when out of memory. */
struct ps_chunk *ps_chunk_create(struct ps_file *file);

/* Takes the chunk over. */
void ps_writer_submit(struct ps_writer *writer, struct ps_chunk *chunk);

/* After a failure, has it try again, unless it last did so within `spacing_ns`. */
void ps_writer_retry(struct ps_writer *writer, int64_t spacing_ns);

/* Any thread. */
static inline bool ps_writer_is_failing(const struct ps_writer *writer)
{
    return atomic_load(&writer->error) != 0;
}

bool ps_writer_is_busy(const struct ps_writer *writer);

/* For how long it has been busy without getting anywhere, or 0. */
int64_t ps_writer_stall_ns(const struct ps_writer *writer);

/* Ends the thread, which must not be busy. The next chunk starts it again. */
void ps_writer_stop(struct ps_writer *writer);

#endif
