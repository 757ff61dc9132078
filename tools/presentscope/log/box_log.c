#include "log/box_log.h"

#include "log/log.h"
#include "log/members.h"

#include <inttypes.h>
#include <presentscope/log_fields.h>
#include <presentscope/vocabulary.h>
#include <stdlib.h>
#include <string.h>

#define LINE(type) "{\"type\":\"" type "\""

enum kind {
    HEADER,
    SWAPCHAIN,
    FRAME,
    ALIVE,
    OUTCOME,
    SETTING,
    LOST,
    IDLE,
    OTHER,
};

struct line {
    char *text; /* without its newline */
    enum kind kind;
    int64_t swapchain, time_ns; /* 0 if it has none */
    int64_t number, end_ns;     /* a frame's */
    int64_t silent_ns;
    int word; /* a frame's status, or an outcome's ending */
};

/* What is known of a swapchain while the lines are gone through. */
struct member {
    int64_t id, next_number; /* the second is 0 before its first frame */
    bool has_line, is_wanted;
};

struct lines {
    struct line *items;
    size_t count;
    struct member *members; /* in order of their ids */
    size_t member_count;
};

static int64_t integer(yyjson_val *object, const char *key)
{
    yyjson_val *item = yyjson_obj_get(object, key);

    return yyjson_is_uint(item) && yyjson_get_uint(item) < LARGEST_VALUE ? yyjson_get_sint(item)
                                                                         : 0;
}

static struct member *member_of(struct lines *lines, int64_t id)
{
    size_t low = 0, high = lines->member_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (lines->members[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == lines->member_count || lines->members[low].id != id) {
        lines->members = grow(lines->members, lines->member_count, sizeof(*lines->members));
        memmove(lines->members + low + 1, lines->members + low,
                (lines->member_count++ - low) * sizeof(*lines->members));
        lines->members[low] = (struct member){.id = id};
    }
    return &lines->members[low];
}

/* Takes the text over. What comes before the first header is of no use. */
static void add_line(struct lines *lines, char *text)
{
    static const char *const types[] = {"header",  "swapchain", "frame", "alive",
                                        "outcome", "setting",   "lost",  "idle"};
    yyjson_doc *json = yyjson_read(text, strlen(text), JSON_READ_FLAGS);
    yyjson_val *object = yyjson_doc_get_root(json);
    struct line line = {text, choice(yyjson_obj_get(object, "type"), types, LENGTH(types), OTHER),
                        integer(object, PS_KEY(frame, swapchain)),
                        integer(object, PS_KEY(mark, time_ns)),
                        .silent_ns = integer(object, PS_KEY(alive, silent_ns))};

    if (line.kind == FRAME) {
        line.time_ns = integer(object, PS_KEY(frame, present_begin_ns));
        line.end_ns = integer(object, PS_KEY(frame, present_end_ns));
        line.number = integer(object, PS_KEY(frame, frame));
        line.word = choice(yyjson_obj_get(object, PS_KEY(frame, status)), ps_status_names,
                           PS_STATUS_COUNT, PS_UNKNOWN);
    } else if (line.kind == OUTCOME) {
        line.word = choice(yyjson_obj_get(object, PS_KEY(outcome, ended)), run_end_names,
                           RUN_END_COUNT, ENDED_UNKNOWN);
    } else if (line.kind == OTHER && !line.time_ns) {
        line.time_ns = integer(object, PS_KEY(calibration, monotonic_ns));
    }
    bool is_of_use = yyjson_is_obj(object) && (lines->count || line.kind == HEADER);
    yyjson_doc_free(json);
    if (!is_of_use) {
        free(text);
        return;
    }
    lines->items = grow(lines->items, lines->count, sizeof(line));
    lines->items[lines->count++] = line;
    if (line.kind == SWAPCHAIN)
        member_of(lines, line.swapchain)->has_line = true;
    if (line.kind == FRAME)
        member_of(lines, line.swapchain)->next_number = line.number + 1;
}

/* Returns whether they are all that were ever written. */
static bool add_text(struct lines *lines, const struct ps_box *box)
{
    uint64_t written = box->written, sound = box->text_size - PS_BOX_LONGEST_WRITE;
    size_t size = written < sound ? written : sound, start = (written - size) % box->text_size;
    size_t first = size < box->text_size - start ? size : box->text_size - start;
    struct buffer text = {0};

    buffer_add(&text, box->text + start, first);
    buffer_add(&text, box->text, size - first);
    for (char *rest = text.bytes; rest;)
        add_line(lines, format_text("%s", strsep(&rest, "\n")));
    free(text.bytes);
    return size == written;
}

static void add_present(struct lines *lines, const struct ps_box_present *present)
{
    uint32_t id = present->swapchain, replaces = present->replaces;

    if (!member_of(lines, id)->has_line)
        add_line(lines, replaces ? format_text(LINE("swapchain") ",\"%s\":%u,\"%s\":%u}",
                                               PS_KEY(swapchain, swapchain), id,
                                               PS_KEY(swapchain, replaces), replaces)
                                 : format_text(LINE("swapchain") ",\"%s\":%u}",
                                               PS_KEY(swapchain, swapchain), id));
    add_line(lines,
             format_text(LINE("frame") ",\"%s\":%u,\"%s\":%" PRId64 ",\"%s\":\"%s\",\"%s\":\"%s\","
                                       "\"%s\":%" PRId64 ",\"%s\":%" PRId64 "}",
                         PS_KEY(frame, swapchain), id, PS_KEY(frame, frame), present->number,
                         PS_KEY(frame, status), ps_status_names[PS_UNKNOWN], PS_KEY(frame, reason),
                         "the app ended before the result came", PS_KEY(frame, present_begin_ns),
                         present->begin_ns, PS_KEY(frame, present_end_ns), present->end_ns));
}

/* Those that had no line yet. Others may be older than all the text, whose ring holds fewer. */
static void add_presents(struct lines *lines, const struct ps_box *box)
{
    int64_t first_ns = 0;

    for (size_t i = 0; i < lines->count && !first_ns; i++)
        first_ns = lines->items[i].kind == FRAME ? lines->items[i].time_ns : 0;
    for (uint64_t i = 0; i < PS_BOX_PRESENTS; i++) {
        const struct ps_box_present *present =
            &box->presents[(box->present_count + i) % PS_BOX_PRESENTS];

        if (present->swapchain && present->begin_ns >= first_ns &&
            present->number >= member_of(lines, present->swapchain)->next_number)
            add_present(lines, present);
    }
}

static void add_loss_of_device(struct lines *lines)
{
    size_t end = lines->count;

    while (end && lines->items[end - 1].kind != OUTCOME && lines->items[end - 1].kind != SWAPCHAIN)
        end--;
    if (end && lines->items[end - 1].kind != OUTCOME)
        add_line(lines, format_text(LINE("outcome") ",\"%s\":\"%s\",\"%s\":\"%s\"}",
                                    PS_KEY(outcome, ended), run_end_names[ENDED_CRASH],
                                    PS_KEY(outcome, reason), PS_DEVICE_LOST_REASON));
}

/* The first frame of so many seconds of play, or of the automatic save if that is earlier. */
static size_t first_frame(const struct lines *lines, const struct ps_box *box)
{
    int64_t played_ns = 0, later_ns = 0, save_from_ns = box->save_from_ns;
    size_t first = lines->count;

    for (size_t i = lines->count; i-- > 0;) {
        int64_t time_ns = lines->items[i].time_ns, gap_ns = later_ns - time_ns;

        if (lines->items[i].kind != FRAME)
            continue;
        if (first < lines->count && played_ns >= box->keep_ns &&
            !(save_from_ns && time_ns >= save_from_ns))
            break;
        if (gap_ns > 0)
            played_ns += gap_ns < PS_LONGEST_PLAYED_FRAME_NS ? gap_ns : PS_LONGEST_PLAYED_FRAME_NS;
        if (gap_ns > 0 || !later_ns)
            later_ns = time_ns;
        first = i;
    }
    return first;
}

struct draft {
    struct buffer text;
    int64_t swapchains, frames[PS_STATUS_COUNT], lost;
    int64_t end_ns;
    enum run_end ended;
};

static void put(struct draft *draft, const char *line)
{
    buffer_add(&draft->text, line, strlen(line));
    buffer_add(&draft->text, "\n", 1);
}

/* An app that presents or idles has not hung. */
static void note_activity(struct draft *draft, int64_t time_ns)
{
    if (time_ns > draft->end_ns) {
        draft->end_ns = time_ns;
        draft->ended = draft->ended == ENDED_HANG ? ENDED_UNKNOWN : draft->ended;
    }
}

static void put_frame(struct draft *draft, const struct line *frame, struct member *member)
{
    int64_t lost = member->next_number ? frame->number - member->next_number : 0;
    char line[256] = "";

    if (lost < 0)
        return;
    if (lost) {
        append(line, sizeof(line),
               LINE("lost") ",\"%s\":%" PRId64 ",\"%s\":%" PRId64 ",\"%s\":\"%s\"}",
               PS_KEY(lost, swapchain), member->id, PS_KEY(lost, count), lost, PS_KEY(lost, reason),
               "the layer could not keep up with them");
        put(draft, line);
    }
    put(draft, frame->text);
    member->next_number = frame->number + 1;
    draft->lost += lost;
    draft->frames[frame->word]++;
    note_activity(draft, frame->end_ns);
}

static void put_line(struct draft *draft, const struct line *line, struct member *member)
{
    if (line->kind == FRAME) {
        put_frame(draft, line, member);
        return;
    }
    put(draft, line->text);
    if (line->kind == SWAPCHAIN) {
        member->has_line = true;
        draft->swapchains++;
        draft->ended = ENDED_UNKNOWN;
    } else if (line->kind == OUTCOME) {
        draft->ended = line->word;
    } else if (line->kind == ALIVE) {
        draft->end_ns = line->time_ns;
        if (line->silent_ns >= PS_HANG_NS && draft->ended == ENDED_UNKNOWN)
            draft->ended = ENDED_HANG;
    } else if (line->kind == IDLE) {
        note_activity(draft, line->time_ns);
    }
}

static void put_end(struct draft *draft)
{
    const int64_t *frames = draft->frames;
    const struct {
        const char *key;
        int64_t count;
    } totals[] = {
        {PS_KEY(end, swapchains), draft->swapchains},
        {PS_KEY(end, frames), frames[PS_UNKNOWN] + frames[PS_DISPLAYED] + frames[PS_DISCARDED]},
        {PS_KEY(end, unknown), frames[PS_UNKNOWN]},
        {PS_KEY(end, displayed), frames[PS_DISPLAYED]},
        {PS_KEY(end, discarded), frames[PS_DISCARDED]},
        {PS_KEY(end, lost), draft->lost},
    };
    char line[512] = "";

    append(line, sizeof(line), LINE("end") ",\"%s\":%" PRId64 ",\"%s\":\"%s\",\"%s\":\"%s\"",
           PS_KEY(end, monotonic_ns), draft->end_ns, PS_KEY(end, ended),
           run_end_names[draft->ended], PS_KEY(end, reason),
           "the app crashed, was killed or called _exit, and left these frames in memory");
    for (size_t i = 0; i < LENGTH(totals); i++)
        append(line, sizeof(line), ",\"%s\":%" PRId64, totals[i].key, totals[i].count);
    append(line, sizeof(line), "}");
    put(draft, line);
}

/* From the last header before that frame on. Later ones only repeat what is known. */
static struct buffer write_from(struct lines *lines, size_t first)
{
    struct draft draft = {0};
    size_t header = first;

    for (size_t i = 0; i < lines->member_count; i++)
        lines->members[i] = (struct member){.id = lines->members[i].id};
    for (size_t i = first; i < lines->count; i++) {
        if (lines->items[i].kind == FRAME)
            member_of(lines, lines->items[i].swapchain)->is_wanted = true;
    }
    while (lines->items[header].kind != HEADER)
        header--;
    put(&draft, lines->items[header].text);

    for (size_t i = header; i < lines->count; i++) {
        const struct line *line = &lines->items[i];
        struct member *member = member_of(lines, line->swapchain);
        bool is_old = line->kind == FRAME ? i < first
                                          : line->time_ns && line->kind != SETTING &&
                                                line->time_ns < lines->items[first].time_ns;
        bool has_place = line->kind == SWAPCHAIN ? member->is_wanted && !member->has_line
                                                 : !line->swapchain || member->has_line;

        if (line->kind != HEADER && line->kind != LOST && has_place && !is_old)
            put_line(&draft, line, member);
    }
    put_end(&draft);
    return draft.text;
}

/* The first frame after so many bytes of lines, or else the last. */
static size_t frame_after(const struct lines *lines, size_t first, int64_t bytes)
{
    size_t found = first;

    for (size_t i = first + 1; i < lines->count && (bytes > 0 || found == first); i++) {
        bytes -= (int64_t)strlen(lines->items[i].text);
        found = lines->items[i].kind == FRAME ? i : found;
    }
    return found;
}

struct box_log log_of_box(const struct ps_box *box, int64_t most_bytes)
{
    struct lines lines = {0};
    struct box_log log = {0};
    bool has_all = add_text(&lines, box);

    add_presents(&lines, box);
    if (box->is_device_lost)
        add_loss_of_device(&lines);
    size_t first = first_frame(&lines, box), oldest = frame_after(&lines, 0, 0);
    if (first < lines.count) {
        log.text = write_from(&lines, first);
        log.contains_save =
            box->save_from_ns && (has_all || lines.items[oldest].time_ns <= box->save_from_ns);
    }
    for (size_t next;
         (int64_t)log.text.size > most_bytes &&
         (next = frame_after(&lines, first, (int64_t)log.text.size - most_bytes)) > first;
         first = next) {
        free(log.text.bytes);
        log = (struct box_log){write_from(&lines, next), false};
    }
    for (size_t i = 0; i < lines.count; i++)
        free(lines.items[i].text);
    free(lines.items);
    free(lines.members);
    return log;
}
