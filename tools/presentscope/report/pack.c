/*
 * One list of what is carried serves both directions, so they cannot disagree. A member that the
 * analysis or its sentences read must be on it.
 */
#include "report/report.h"

#include "base/support.h"

#include <string.h>

/* Frames go field by field, in blocks short enough for deflate to see two fields that are equal. */
#define BLOCK_FRAMES 1024

/* How a number starts. Any higher value is a whole number's step from the one before. */
enum {
    ABSENT,
    VERBATIM,
    FIRST_STEP
};

struct stream {
    FILE *file;
    bool reading;
    int64_t last;
};

static uint64_t carry_bits(struct stream *stream, uint64_t bits)
{
    if (!stream->reading) {
        uint64_t left = bits;

        for (; left > 127; left >>= 7)
            putc_unlocked((int)(left & 127) | 128, stream->file);
        putc_unlocked((int)left, stream->file);
        return bits;
    }
    bits = 0;
    for (int shift = 0, byte = 128; byte > 127 && shift < 64; shift += 7) {
        byte = getc_unlocked(stream->file);
        bits |= (uint64_t)(byte & 127) << shift;
    }
    return bits;
}

/* Writes `value` and returns it, or ignores it and returns what is read. */
static double carry(struct stream *stream, double value)
{
    uint64_t code = isnan(value) ? ABSENT : VERBATIM;

    if (!stream->reading && fabs(value) < LARGEST_VALUE && value == (double)(int64_t)value) {
        int64_t step = (int64_t)value - stream->last;
        code = FIRST_STEP + 2 * (uint64_t)(step < 0 ? -step : step) + (step < 0);
    }
    code = carry_bits(stream, code);
    if (code == ABSENT)
        return NAN;
    if (code == VERBATIM) {
        memcpy(&code, &value, sizeof(code));
        code = carry_bits(stream, code);
        memcpy(&value, &code, sizeof(value));
        return value;
    }
    int64_t size = (int64_t)((code - FIRST_STEP) / 2);
    stream->last += (code - FIRST_STEP) % 2 ? -size : size;
    return (double)stream->last;
}

/* A double; or a count, an index, an enumeration or a flag. */
#define CARRY(member)                                                                              \
    ((member) = _Generic((member) + 0, double : carry, default : carry_bits)(stream, member))

static void carry_texts(struct stream *stream, char **const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = carry_bits(stream, *texts[i] ? strlen(*texts[i]) + 1 : 0);

        if (stream->reading && size)
            *texts[i] = allocate(size, 1);
        for (char *at = *texts[i]; at && at < *texts[i] + size; at++)
            *at = (char)carry_bits(stream, (unsigned char)*at);
    }
}

#define CARRY_EACH(member)                                                                         \
    for (size_t i = 0; i < count; i++)                                                             \
    CARRY(frames[i].member)

static void carry_block(struct stream *stream, struct frame *frames, size_t count)
{
    CARRY_EACH(present_begin);
    CARRY_EACH(latency);
    CARRY_EACH(swapchain);
    CARRY_EACH(status);
    CARRY_EACH(stage);
    CARRY_EACH(refresh_mode);
    CARRY_EACH(present_mode);
    CARRY_EACH(estimate);
    CARRY_EACH(scanout);
    CARRY_EACH(tearing);
    CARRY_EACH(paced_by_sleep);
    CARRY_EACH(imported);
    for (int field = 0; field < FIELD_COUNT; field++) {
        for (size_t i = 0; i < count; i++) {
            double base = field <= LAST_INSTANT ? frames[i].present_begin : 0;
            double value = base + carry(stream, frame_get(&frames[i], field) - base);

            if (stream->reading)
                frame_set(&frames[i], field, value);
        }
    }
}

static void carry_frames(struct stream *stream, struct report_run *run)
{
    struct log *log = &run->log;
    size_t count = carry_bits(stream, run->summary.span.count);

    if (stream->reading) {
        log->frames = allocate(count, sizeof(*log->frames));
        log->frame_count = count;
    }
    struct frame *frames = stream->reading ? log->frames : (struct frame *)run->summary.span.frames;
    for (size_t done = 0; done < count; done += BLOCK_FRAMES)
        carry_block(stream, frames + done,
                    count - done < BLOCK_FRAMES ? count - done : BLOCK_FRAMES);
}

/* Presents lost after the swapchain's last frame, unless the report ends before that frame. */
static double lost_at_end(const struct swapchain *swapchain)
{
    double lost = swapchain->lost;

    for (size_t i = 0; i < swapchain->span.count; i++)
        lost -= frame_get(&swapchain->span.frames[i], LOST_BEFORE);
    return lost;
}

static void carry_swapchain(struct stream *stream, struct swapchain *s)
{
    char **const texts[] = {
        &s->app,           &s->source,        &s->reason,         &s->stages,
        &s->gpu,           &s->driver,        &s->window_system,  &s->app_present_mode,
        &s->pacing_method, &s->pacing_reason, &s->unknown_reason, &s->lost_reason,
        &s->gpu_reason,
    };

    carry_texts(stream, texts, LENGTH(texts));
    for (size_t i = 0; i < LENGTH(s->futile); i++)
        carry_texts(stream, (char **const[]){&s->futile[i].name, &s->futile[i].reason}, 2);
    CARRY(s->id);
    CARRY(s->window);
    CARRY(s->pid);
    CARRY(s->width);
    CARRY(s->height);
    CARRY(s->image_count);
    CARRY(s->create_begin);
    CARRY(s->create_end);
    CARRY(s->stage);
    CARRY(s->present_mode);
    s->lost_pending = carry(stream, lost_at_end(s));
}

static void carry_thread(struct stream *stream, struct ps_thread *thread)
{
    for (char *at = thread->name; (*at = (char)carry_bits(stream, (unsigned char)*at));)
        at++;
    CARRY(thread->presents);
    CARRY(thread->is_main);
    for (int i = 0; i < PS_THREAD_VALUE_COUNT; i++)
        CARRY(thread->values[i]);
}

static void carry_machine(struct stream *stream, struct machine *machine)
{
    CARRY(machine->is_translated);
    CARRY(machine->has_software_gpu);
    for (struct ps_samples *kind = machine->samples; kind < machine->samples + PS_SAMPLE_KINDS;
         kind++) {
        CARRY(kind->count);
        if (stream->reading)
            kind->items = allocate(kind->count, sizeof(*kind->items));
        for (size_t i = 0; i < kind->count; i++) {
            struct ps_sample *sample = &kind->items[i];

            CARRY(sample->time);
            for (int value = 0; value < PS_VALUE_COUNT; value++)
                CARRY(sample->values[value]);
            CARRY(sample->thread_count);
            for (size_t k = 0; k < sample->thread_count; k++)
                carry_thread(stream, &sample->threads[k]);
        }
    }
}

/* The analysis asks only when settings changed. The page has the texts already. */
static void carry_marks(struct stream *stream, struct log *log)
{
    CARRY(log->mark_count);
    if (stream->reading)
        log->marks = allocate(log->mark_count, sizeof(*log->marks));
    for (size_t i = 0; i < log->mark_count; i++) {
        CARRY(log->marks[i].time);
        log->marks[i].setting = (int)carry(stream, log->marks[i].setting);
    }
}

static void carry_log(struct stream *stream, struct log *log)
{
    carry_texts(stream, (char **const[]){&log->engine}, 1);
    CARRY(log->kind);
    CARRY(log->sampled);
    CARRY(log->samples.count);
    CARRY(log->samples.duration);
    CARRY(log->samples.mean_fps);
    CARRY(log->origin);
    CARRY(log->last);
    CARRY(log->missing);
    CARRY(log->backward);
    CARRY(log->complete);
    CARRY(log->simulated);
    carry_machine(stream, machine_of(&log->machine));
    CARRY(log->timed_input);
    CARRY(log->watched);
    carry_marks(stream, log);
    CARRY(log->swapchain_count);
    CARRY(log->window_count);
    if (stream->reading) {
        log->swapchains = allocate(log->swapchain_count, sizeof(*log->swapchains));
        log->windows = allocate(log->window_count, sizeof(*log->windows));
    }
    for (size_t i = 0; i < log->swapchain_count; i++)
        carry_swapchain(stream, &log->swapchains[i]);
    for (size_t i = 0; i < log->window_count; i++)
        CARRY(log->windows[i].first);
}

static void carry_report(struct stream *stream, struct report *report)
{
    CARRY(report->low_method);
    CARRY(report->tolerance);
    CARRY(report->group_count);
    CARRY(report->count);
    if (stream->reading)
        report->runs = allocate(report->count, sizeof(*report->runs));
    for (size_t i = 0; i < report->count; i++) {
        struct report_run *run = &report->runs[i];

        CARRY(run->group);
        carry_log(stream, &run->log);
        size_t window = carry_bits(stream, run->window ? run->window - run->log.windows + 1 : 0);
        run->window = window ? &run->log.windows[window - 1] : NULL;
        carry_frames(stream, run);
    }
}

void pack_report(FILE *out, struct report *report)
{
    carry_report(&(struct stream){.file = out}, report);
}

void unpack_report(FILE *in, struct report *report)
{
    *report = (struct report){0};
    carry_report(&(struct stream){.file = in, .reading = true}, report);
}
