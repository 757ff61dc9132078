#include "log/log.h"

#include "base/say.h"
#include "base/time.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* About 12,000 frames. The lines that account for the lost ones may take as much again. */
#define FULL_BACKLOG (4 << 20)
#define CALIBRATION_SPACING_NS (333 * PS_MS)

/* What the log has said about a swapchain that has not ended. */
struct member {
    struct member *next;
    const struct ps_stream *stream;
    bool is_announced;
    struct ps_refresh refresh;
    struct ps_pacing pacing;
    uint64_t unwritten; /* presents that still need their `lost` line */
    const char *unwritten_reason;
};

struct ps_log {
    struct ps_writer *writer;
    struct ps_file *file;
    struct ps_chunk *chunk; /* being filled */
    uint32_t capture;
    struct member *members;
    struct ps_totals totals;
    int64_t calibrated_ns;
    bool is_incomplete;
};

static void name_file(struct ps_file *file, const struct ps_header *header)
{
    char app[96], label[64] = "", date[32];
    struct tm local;
    ps_safe_file_name(app, sizeof(app), header->system.app);
    if (header->settings.label[0])
        ps_safe_file_name(label, sizeof(label), header->settings.label);
    time_t now = time(NULL) + header->names.utc_offset;
    strftime(date, sizeof(date), "%Y%m%d-%H%M%S", gmtime_r(&now, &local));
    snprintf(file->stem, sizeof(file->stem), "%.95s%s%.63s-%.15s-%d", app, label[0] ? "-" : "",
             label, date, getpid());
}

static bool print(struct ps_chunk *chunk, cJSON *line)
{
    size_t length =
        ps_json_print(line, chunk->bytes + chunk->used, sizeof(chunk->bytes) - chunk->used);
    chunk->used += length;
    return length != 0;
}

bool ps_log_has_unflushed(const struct ps_log *log)
{
    return log->chunk->used != 0;
}

/* The log always has a chunk, so that it can be closed without memory. */
void ps_log_flush(struct ps_log *log)
{
    struct ps_chunk *fresh = log->chunk->used ? ps_chunk_create(log->file) : NULL;
    if (fresh) {
        ps_writer_submit(log->writer, log->chunk);
        log->chunk = fresh;
    }
}

static bool append(struct ps_log *log, cJSON *line)
{
    if (print(log->chunk, line))
        return true;
    ps_log_flush(log);
    return print(log->chunk, line);
}

struct ps_log *ps_log_open(struct ps_writer *writer, const struct ps_app_names *names,
                           const struct ps_settings *settings, uint32_t capture)
{
    struct ps_log *log = malloc(sizeof(*log));
    struct ps_file *file = log ? calloc(1, sizeof(*file)) : NULL;
    struct ps_chunk *chunk = file ? ps_chunk_create(file) : NULL;
    if (!chunk) {
        ps_warn_out_of_memory();
        free(file);
        free(log);
        return NULL;
    }
    *log = (struct ps_log){.writer = writer, .file = file, .chunk = chunk, .capture = capture};

    struct ps_header header = {.names = *names, .settings = *settings};
    ps_system_describe(&header.system);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        if (setting->text_size)
            ps_copy_utf8((char *)&header.settings + setting->text_offset, setting->text_size,
                         ps_text(settings, id));
    }
    file->folder = settings->dir;
    name_file(file, &header);
    bool has_header = print(chunk, ps_header_line(&header));
    PS_ASSERT(has_header);
    return log;
}

static struct member **find_member(struct ps_log *log, const struct ps_stream *stream)
{
    struct member **link = &log->members;
    while (*link && (*link)->stream != stream)
        link = &(*link)->next;
    return link;
}

static struct member *find_or_add_member(struct ps_log *log, const struct ps_stream *stream)
{
    struct member **link = find_member(log, stream);
    if (!*link)
        *link = calloc(1, sizeof(**link));
    if (*link) {
        (*link)->stream = stream;
    } else {
        ps_warn_out_of_memory();
        log->is_incomplete = true;
    }
    return *link;
}

static bool has_room(const struct ps_log *log, size_t most)
{
    return atomic_load(&log->writer->backlog) < most;
}

/* Writes the lines that are owed about a swapchain. Returns whether none is left. */
static bool catch_up(struct ps_log *log, struct member *member)
{
    const struct ps_swapchain_facts *facts = &member->stream->facts;
    if (!member->is_announced) {
        uint32_t replaces = facts->replaced_in_capture == log->capture ? facts->replaces : 0;
        member->is_announced = append(log, ps_swapchain_line(facts, replaces));
        log->totals.swapchains += member->is_announced;
    }
    if (!member->is_announced || !member->unwritten)
        return member->is_announced;

    if (!append(log, ps_lost_line(facts->number, member->unwritten, member->unwritten_reason)))
        return false;
    log->totals.lost += member->unwritten;
    member->unwritten = 0;
    return true;
}

static void write_changes(struct ps_log *log, struct member *member)
{
    const struct ps_stream *stream = member->stream;
    const struct ps_refresh *refresh = &stream->refresh;
    const struct ps_pacing *pacing = &stream->pacing;
    if (refresh->duration_ns != member->refresh.duration_ns ||
        refresh->mode != member->refresh.mode) {
        if (append(log, ps_refresh_line(stream->facts.number, refresh)))
            member->refresh = *refresh;
    }
    if (pacing->reason != member->pacing.reason || pacing->method != member->pacing.method ||
        pacing->period_ns != member->pacing.period_ns) {
        if (append(log, ps_pacing_line(stream->facts.number, pacing)))
            member->pacing = *pacing;
    }
}

static void owe_loss(struct member *member, uint64_t count, const char *reason)
{
    if (!member->unwritten)
        member->unwritten_reason = reason;
    member->unwritten += count;
}

void ps_log_frame(struct ps_log *log, const struct ps_stream *stream,
                  const struct ps_resolved_frame *resolved)
{
    struct member *member = find_or_add_member(log, stream);
    if (!member)
        return;
    if (!has_room(log, FULL_BACKLOG)) {
        owe_loss(member, 1, "the disk did not take the log in time");
        return;
    }
    bool is_written = catch_up(log, member);
    if (is_written) {
        write_changes(log, member);
        is_written = append(log, ps_frame_line(&stream->facts, resolved));
    }
    if (is_written)
        log->totals.frames[resolved->outcome.status]++;
    else
        owe_loss(member, 1, "there was no memory to keep them");
}

void ps_log_loss(struct ps_log *log, const struct ps_stream *stream, const struct ps_loss *loss)
{
    struct member *member = find_or_add_member(log, stream);
    if (!member)
        return;
    owe_loss(member, loss->count, loss->reason);
    if (has_room(log, FULL_BACKLOG))
        catch_up(log, member);
}

void ps_log_calibration(struct ps_log *log, const struct ps_stream *stream,
                        const struct ps_calibration *calibration)
{
    const struct member *member = *find_member(log, stream);
    int64_t taken_ns = calibration->sample.monotonic_ns;
    if (!member || !member->is_announced || !has_room(log, FULL_BACKLOG) ||
        taken_ns - log->calibrated_ns < CALIBRATION_SPACING_NS)
        return;
    log->calibrated_ns = taken_ns;
    append(log, ps_calibration_line(stream->facts.number, calibration));
}

void ps_log_note(struct ps_log *log, const struct ps_note *note)
{
    cJSON *line = has_room(log, FULL_BACKLOG) ? ps_note_line(note) : NULL;
    if (line)
        append(log, line);
}

void ps_log_stream_ended(struct ps_log *log, const struct ps_stream *stream)
{
    struct member **link = find_member(log, stream), *member = *link;
    if (!member)
        return;
    if (member->unwritten)
        log->is_incomplete |= has_room(log, 2 * FULL_BACKLOG) ? !catch_up(log, member) : true;
    *link = member->next;
    free(member);
}

void ps_log_close(struct ps_log *log, int64_t end_ns, const char *reason)
{
    while (log->members)
        ps_log_stream_ended(log, log->members->stream);
    if (!log->is_incomplete)
        append(log, ps_end_line(&log->totals, end_ns, reason));
    log->chunk->is_last = true;
    ps_writer_submit(log->writer, log->chunk);
    free(log);
}
