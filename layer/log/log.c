#include "log/log.h"

#include "base/memory.h"
#include "base/say.h"
#include "base/time.h"
#include "core/user_notes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* About 12,000 frames. The lines that account for the lost ones may take as much again. */
#define FULL_BACKLOG (4 << 20)
/* Of a log with a limit, this much is left to the last `lost` lines, and half of it to the end. */
#define LAST_LINES_SIZE 1024
#define CALIBRATION_SPACING_NS (333 * PS_MS)
/* Of a chunk, this much is left to one line, and as much to the recap. */
#define HALF_A_CHUNK (PS_BOX_LONGEST_WRITE / 2)

const char ps_disk_is_low[] = "the disk is nearly full";
const char ps_nothing_was_presented[] = "nothing was presented, so there is no log";

/* What the log has said about a swapchain that has not ended. */
struct member {
    struct member *next;
    const struct ps_stream *stream;
    bool is_announced;
    uint32_t replaces;
    uint64_t presents; /* that have their lines */
    struct ps_refresh refresh;
    struct ps_pacing pacing;
    const char *no_effect[PS_SETTING_COUNT];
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
    bool is_dormant; /* it needs presents and has had none, so nothing goes to the writer */

    int64_t size, most_size; /* after the header */
    const char *limit;       /* where the second comes from */
    bool is_cut;
    int64_t newest_ns; /* when its latest present ended */

    uint32_t announced[32];         /* the numbers of its latest swapchains */
    struct ps_outcome_note outcome; /* the latest, or zeros */
    struct ps_header header;        /* with the settings as they are now */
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

/* Hundreds of logs in one second would otherwise each try all the names before its own. */
static void number_file(struct ps_file *file)
{
    static char last_stem[PS_STEM_SIZE];
    static unsigned last_serial;
    file->serial = last_serial = strcmp(file->stem, last_stem) == 0 ? last_serial + 1 : 1;
    memcpy(last_stem, file->stem, sizeof(last_stem));
}

const char *ps_log_cut_reason(const struct ps_log *log)
{
    return log->is_cut                              ? log->limit
           : log->capture && log->file->is_disk_low ? ps_disk_is_low
                                                    : NULL;
}

int64_t ps_log_settle_room(struct ps_log *log)
{
    int64_t room = log->file->room;
    if (room && room - LAST_LINES_SIZE < log->most_size - log->size) {
        log->most_size = log->size + ps_max(room - LAST_LINES_SIZE, 0);
        log->limit = ps_disk_is_low;
    }
    return room ? log->most_size - log->size : -1;
}

int64_t ps_log_size(const struct ps_log *log)
{
    return log->size;
}

bool ps_log_is_beyond_repair(const struct ps_log *log)
{
    return log->file->is_beyond_repair;
}

bool ps_log_has_unflushed(const struct ps_log *log)
{
    return log->chunk->used > log->chunk->recap_size && !log->is_dormant;
}

static bool add_to_recap(struct ps_chunk *chunk, struct ps_json *line)
{
    size_t length = ps_json_print(line, chunk->bytes + chunk->used, HALF_A_CHUNK - chunk->used);
    chunk->used += length;
    return length != 0;
}

static bool recap_member(struct ps_chunk *chunk, const struct member *member)
{
    const struct ps_swapchain_facts *facts = &member->stream->facts;
    bool fits = add_to_recap(chunk, ps_swapchain_line(facts, member->replaces));
    if (member->presents)
        fits &= add_to_recap(chunk, ps_lost_line(facts->number, member->presents,
                                                 "their file was moved, truncated or removed"));
    if (member->refresh.duration_ns || member->refresh.mode)
        fits &= add_to_recap(chunk, ps_refresh_line(facts->number, &member->refresh));
    if (member->pacing.reason)
        fits &= add_to_recap(chunk, ps_pacing_line(facts->number, &member->pacing));
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (member->no_effect[id])
            fits &=
                add_to_recap(chunk, ps_no_effect_line(facts->number, id, member->no_effect[id]));
    }
    chunk->left_behind.swapchains--;
    chunk->left_behind.lost -= member->presents;
    return fits;
}

/* Only the writer finds out that a log must begin again, and it cannot come back to ask. */
static void write_recap(struct ps_log *log)
{
    struct ps_chunk *chunk = log->chunk;
    bool fits = add_to_recap(chunk, ps_header_line(&log->header));
    chunk->left_behind = log->totals;
    for (const struct member *member = log->members; member && fits; member = member->next)
        fits = !member->is_announced || recap_member(chunk, member);
    chunk->can_begin_log = fits;
    chunk->recap_size = chunk->written = chunk->used = fits ? chunk->used : 0;
}

/* The log always has a chunk, so that it can be closed without memory. */
void ps_log_flush(struct ps_log *log)
{
    const struct ps_file *file = log->file;
    struct ps_chunk *fresh = ps_log_has_unflushed(log) ? ps_chunk_create(log->file) : NULL;
    if (!fresh)
        return;
    ps_writer_submit(log->writer, log->chunk);
    log->chunk = fresh;
    if (file->box ? ps_black_box_wants_recap(file->box) : file->destination == PS_TO_DISK)
        write_recap(log);
}

static bool append(struct ps_log *log, struct ps_json *line)
{
    static char text[HALF_A_CHUNK]; /* as a recap takes the line's memory */
    size_t length = ps_json_print(line, text, sizeof(text));
    if (log->size + (int64_t)length > log->most_size) {
        log->is_cut = true;
        return false;
    }
    if (log->chunk->used + length > sizeof(log->chunk->bytes))
        ps_log_flush(log);
    if (!length || log->chunk->used + length > sizeof(log->chunk->bytes))
        return false;
    memcpy(log->chunk->bytes + log->chunk->used, text, length);
    log->chunk->used += length;
    log->size += (int64_t)length;
    return true;
}

static void describe(struct ps_header *header, const struct ps_log_plan *plan)
{
    /* Reading it takes a millisecond or more, which a burst of short captures cannot spare. */
    static struct ps_system system;
    if (!system.os[0] || !system.cpu[0])
        ps_system_describe(&system);

    *header = (struct ps_header){*plan->names, system, *plan->settings};
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        if (setting->text_size)
            ps_copy_utf8((char *)&header->settings + setting->text_offset, setting->text_size,
                         ps_text(plan->settings, id));
    }
}

struct ps_log *ps_log_open(const struct ps_log_plan *plan)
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
    *log = (struct ps_log){.writer = plan->writer,
                           .file = file,
                           .chunk = chunk,
                           .capture = plan->capture,
                           .is_dormant = plan->needs_presents,
                           .most_size = INT64_MAX / 2,
                           .limit = "the log reached PRESENTSCOPE_MAX_LOG"};
    describe(&log->header, plan);
    chunk->can_begin_log = add_to_recap(chunk, ps_header_line(&log->header));
    PS_ASSERT(chunk->can_begin_log);

    pthread_mutex_init(&file->lock, NULL);
    file->destination = plan->destination;
    file->receipt = ps_receipt_share(plan->receipt);
    file->folder = plan->settings->dir;
    file->box = plan->box;
    file->descriptor = plan->destination == PS_TO_SOCKET ? plan->socket : -1;
    file->identity = ps_identify(file->descriptor);
    name_file(file, &log->header);
    if (file->box)
        memcpy(file->box->mapped->stem, file->stem, sizeof(file->stem));
    if (plan->destination != PS_TO_DISK)
        return log;

    number_file(file);
    int64_t most_bytes = (int64_t)(plan->settings->value[PS_SETTING_MAX_LOG] * (1 << 20));
    if (most_bytes)
        log->most_size = ps_max(most_bytes - (int64_t)chunk->used - LAST_LINES_SIZE, 0);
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
    log->is_dormant = false;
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

static bool has_predecessor(const struct ps_log *log, const struct ps_swapchain_facts *facts)
{
    if (log->capture)
        return facts->replaced_in_capture == log->capture;
    for (size_t i = 0; i < PS_COUNT(log->announced); i++) {
        if (log->announced[i] == facts->replaces)
            return true;
    }
    return false;
}

/* Writes the lines that are owed about a swapchain. Returns whether none is left. */
static bool catch_up(struct ps_log *log, struct member *member)
{
    const struct ps_swapchain_facts *facts = &member->stream->facts;
    if (!member->is_announced) {
        member->replaces = has_predecessor(log, facts) ? facts->replaces : 0;
        member->is_announced = append(log, ps_swapchain_line(facts, member->replaces));
        if (member->is_announced)
            log->announced[log->totals.swapchains++ % PS_COUNT(log->announced)] = facts->number;
        /* Only a swapchain that was made after an outcome may revoke it. */
        if (member->is_announced && facts->create_end_ns < log->outcome.note.time_ns)
            append(log, ps_note_line(&log->outcome.note));
    }
    if (!member->is_announced || !member->unwritten)
        return member->is_announced;

    if (!append(log, ps_lost_line(facts->number, member->unwritten, member->unwritten_reason)))
        return false;
    log->totals.lost += member->unwritten;
    member->presents += member->unwritten;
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
    if (memcmp(stream->no_effect, member->no_effect, sizeof(member->no_effect)) == 0)
        return;
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (stream->no_effect[id] != member->no_effect[id] &&
            append(log, ps_no_effect_line(stream->facts.number, id, stream->no_effect[id])))
            member->no_effect[id] = stream->no_effect[id];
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
    struct member *member = ps_log_cut_reason(log) ? NULL : find_or_add_member(log, stream);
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
    if (is_written) {
        log->totals.frames[resolved->outcome.status]++;
        member->presents++;
        log->newest_ns = ps_max(log->newest_ns, resolved->frame.present.end_ns);
    } else if (!log->is_cut) {
        owe_loss(member, 1, "there was no memory to keep them");
    }
}

void ps_log_loss(struct ps_log *log, const struct ps_stream *stream, const struct ps_loss *loss)
{
    struct member *member = ps_log_cut_reason(log) ? NULL : find_or_add_member(log, stream);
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
    if (!member || !member->is_announced || !has_room(log, FULL_BACKLOG) || log->is_cut ||
        taken_ns - log->calibrated_ns < CALIBRATION_SPACING_NS)
        return;
    log->calibrated_ns = taken_ns;
    append(log, ps_calibration_line(stream->facts.number, calibration));
}

void ps_log_note(struct ps_log *log, const struct ps_note *note)
{
    /* A mark or a changed setting is rare, and nothing would tell that it is missing. */
    size_t most = ps_is_sampled(note) ? FULL_BACKLOG : 2 * FULL_BACKLOG;
    struct ps_json *line =
        has_room(log, most) && !ps_log_cut_reason(log) ? ps_note_line(note) : NULL;
    if (line)
        append(log, line);
    if (note->kind == PS_NOTE_OUTCOME)
        log->outcome = *(const struct ps_outcome_note *)note;
    if (note->kind == PS_NOTE_SETTING) {
        const struct ps_setting_note *change = (const struct ps_setting_note *)note;
        log->header.settings.value[change->id] = change->after->value[change->id];
    }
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

static void discard(struct ps_log *log)
{
    ps_receipt_settle(log->file->receipt, ps_nothing_was_presented);
    free(log->file);
    free(log->chunk);
    free(log);
}

static struct ps_totals totals_in_file(const struct ps_log *log)
{
    struct ps_totals totals = log->totals;
    const struct ps_totals *left = &log->file->left_behind;
    pthread_mutex_lock(&log->file->lock);
    totals.swapchains -= left->swapchains;
    totals.lost -= left->lost;
    for (int status = 0; status < PS_STATUS_COUNT; status++)
        totals.frames[status] -= left->frames[status];
    pthread_mutex_unlock(&log->file->lock);
    return totals;
}

void ps_log_close(struct ps_log *log, struct ps_end end)
{
    if (log->is_dormant) {
        discard(log);
        return;
    }
    const char *cut_reason = ps_log_cut_reason(log);
    if (cut_reason) {
        ps_say(PS_WARN, "a log was ended: %s", cut_reason);
        log->file->receipt->shortfall = cut_reason;
        end =
            (struct ps_end){log->newest_ns ? log->newest_ns : end.time_ns, ENDED_LIMIT, cut_reason};
    }
    log->most_size += LAST_LINES_SIZE / 2;
    while (log->members)
        ps_log_stream_ended(log, log->members->stream);
    log->most_size += LAST_LINES_SIZE / 2;
    struct ps_totals totals = totals_in_file(log);
    if (!log->is_incomplete)
        append(log, ps_end_line(&totals, &end));
    log->chunk->is_last = true;
    ps_writer_submit(log->writer, log->chunk);
    free(log);
}
