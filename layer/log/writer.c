#include "log/writer.h"

#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"

#include <stdlib.h>

/* A chunk takes at least a page, however little it holds. */
#define CHUNK_OVERHEAD 4096

void ps_writer_init(struct ps_writer *writer)
{
    *writer = (struct ps_writer){.needs_no_thread = false};
    sem_init(&writer->work, 0, 0);
}

void ps_writer_init_without_thread(struct ps_writer *writer)
{
    *writer = (struct ps_writer){.needs_no_thread = true};
}

struct ps_chunk *ps_chunk_create(struct ps_file *file)
{
    struct ps_chunk *chunk = malloc(sizeof(*chunk));
    if (!chunk) {
        ps_warn_out_of_memory();
        return NULL;
    }
    chunk->file = file;
    chunk->is_last = chunk->can_begin_log = false;
    chunk->left_behind = (struct ps_totals){0};
    chunk->recap_size = chunk->used = chunk->written = 0;
    return chunk;
}

static void collect(struct ps_writer *writer)
{
    struct ps_chunk **end = &writer->queue;
    while (*end)
        end = &(*end)->next;
    for (struct ps_chunk *chunk = atomic_exchange(&writer->handed_over, NULL), *next; chunk;
         chunk = next) {
        next = chunk->next;
        chunk->next = *end;
        *end = chunk;
    }
}

static void write_backlog(struct ps_writer *writer)
{
    unsigned asked = atomic_load(&writer->asked);
    int error = 0;
    collect(writer);
    for (struct ps_chunk *chunk; (chunk = writer->queue);) {
        error = ps_file_append(chunk->file, chunk);
        atomic_store(&writer->progress_ns, ps_now());
        atomic_store(&writer->is_disk_low, chunk->file->is_disk_low);
        if (error)
            break;
        if (chunk->file->size)
            atomic_store(&chunk->file->receipt->has_begun, true);
        if (chunk->is_last) {
            ps_file_close(chunk->file);
            free(chunk->file);
        }
        atomic_fetch_sub(&writer->backlog, chunk->used + CHUNK_OVERHEAD);
        writer->queue = chunk->next;
        free(chunk);
    }
    atomic_store(&writer->error, error);
    atomic_store(&writer->answered, asked);
}

static void *run(void *argument)
{
    struct ps_writer *writer = argument;
    for (;;) {
        sem_wait(&writer->work);
        if (ps_writer_is_busy(writer))
            write_backlog(writer);
        else if (atomic_load(&writer->stop_wanted))
            return NULL;
    }
}

static void ask(struct ps_writer *writer)
{
    writer->asked_ns = ps_now();
    if (!ps_writer_is_busy(writer))
        atomic_store(&writer->progress_ns, writer->asked_ns);
    atomic_fetch_add(&writer->asked, 1);

    if (!writer->has_thread && !writer->needs_no_thread) {
        atomic_store(&writer->stop_wanted, false);
        writer->has_thread = ps_thread_start(&writer->thread, "presentscope-io", run, writer);
    }
    if (writer->has_thread)
        sem_post(&writer->work);
    else
        write_backlog(writer); /* late results are better than no log */
}

void ps_writer_submit(struct ps_writer *writer, struct ps_chunk *chunk)
{
    atomic_fetch_add(&writer->backlog, chunk->used + CHUNK_OVERHEAD);
    chunk->next = atomic_load(&writer->handed_over);
    while (!atomic_compare_exchange_weak(&writer->handed_over, &chunk->next, chunk))
        continue;
    ask(writer);
}

void ps_writer_retry(struct ps_writer *writer, int64_t spacing_ns)
{
    if (!ps_writer_is_busy(writer) && ps_writer_is_failing(writer) &&
        ps_now() - writer->asked_ns >= spacing_ns)
        ask(writer);
}

void ps_writer_abandon(struct ps_writer *writer)
{
    PS_ASSERT(writer->needs_no_thread);
    if (writer->queue)
        writer->queue->file->is_beyond_repair = true;
    write_backlog(writer);
}

bool ps_writer_is_busy(const struct ps_writer *writer)
{
    return atomic_load(&writer->answered) != atomic_load(&writer->asked);
}

int64_t ps_writer_stall_ns(const struct ps_writer *writer)
{
    return ps_writer_is_busy(writer) ? ps_now() - atomic_load(&writer->progress_ns) : 0;
}

void ps_writer_stop(struct ps_writer *writer)
{
    PS_ASSERT(!ps_writer_is_busy(writer));
    if (!writer->has_thread)
        return;
    atomic_store(&writer->stop_wanted, true);
    sem_post(&writer->work);
    pthread_join(writer->thread, NULL);
    writer->has_thread = false;
}
