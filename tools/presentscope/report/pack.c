/*
 * The same code serves both directions, so they cannot disagree, and list_members.py gives it every
 * member of each structure. They go one by one, since the page lays a structure out differently.
 */
#include "report/report.h"

#include "base/support.h"
#include "packed_members.h"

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

static void carry_double(struct stream *stream, double *number)
{
    *number = carry(stream, *number);
}

static void carry_int(struct stream *stream, int *number)
{
    *number = (int)carry(stream, *number);
}

static void carry_text(struct stream *stream, char **text)
{
    size_t size = carry_bits(stream, *text ? strlen(*text) + 1 : 0);

    if (stream->reading && size)
        *text = allocate(size, 1);
    for (size_t i = 0; *text && i + 1 < size; i++)
        (*text)[i] = (char)carry_bits(stream, (unsigned char)(*text)[i]);
}

#define DEFINE_CARRY_BITS(name, type)                                                              \
    static inline void name(struct stream *stream, type *number)                                   \
    {                                                                                              \
        *number = (type)carry_bits(stream, *number);                                               \
    }
DEFINE_CARRY_BITS(carry_bool, bool)
DEFINE_CARRY_BITS(carry_unsigned, unsigned)
DEFINE_CARRY_BITS(carry_long, unsigned long)
DEFINE_CARRY_BITS(carry_long_long, unsigned long long)

static void carry_char(struct stream *stream, char *character)
{
    *character = (char)carry_bits(stream, (unsigned char)*character);
}

/* log_arrange() sets it again. */
static void leave_span(struct stream *stream, struct span *span)
{
    (void)stream, (void)span;
}

/*
 * If the compiler finds no case here for a new member, add its type, or name the member in
 * list_members.py and carry it by hand.
 */
// clang-format off
#define CARRY(member) \
    _Generic(&(member), \
        double *: carry_double, \
        int *: carry_int, \
        bool *: carry_bool, \
        char *: carry_char, \
        unsigned *: carry_unsigned, \
        unsigned long *: carry_long, \
        unsigned long long *: carry_long_long, \
        char **: carry_text, \
        struct ps_compiles *: carry_ps_compiles, \
        struct ps_shader_name *: carry_ps_shader_name, \
        struct ps_idle_spans *: carry_ps_idle_spans, \
        struct ps_profiles *: carry_ps_profiles, \
        struct ps_slices *: carry_ps_slices, \
        struct span *: leave_span, \
        struct surroundings *: carry_surroundings, \
        struct pace *: carry_pace, \
        struct spell *: carry_spell, \
        struct samples *: carry_samples, \
        struct futile_setting *: carry_futile_setting, \
        struct ps_samples *: carry_ps_samples)(stream, &(member));
// clang-format on

#define ONE(member) CARRY(self->member)
#define BITS(member) self->member = carry_bits(stream, self->member);
#define ARRAY(member)                                                                              \
    for (size_t k = 0; k < LENGTH(self->member); k++)                                              \
    CARRY(self->member[k])
#define CARRY_MEMBERS(structure) MEMBERS_OF_##structure(ONE, ARRAY, BITS)

/* An array that `self` owns, once its count has been carried. */
#define CARRY_ITEMS(items, count, carry_item)                                                      \
    do {                                                                                           \
        if (stream->reading)                                                                       \
            self->items = allocate(self->count, sizeof(*self->items));                             \
        for (size_t i = 0; i < self->count; i++)                                                   \
            carry_item(stream, &self->items[i]);                                                   \
    } while (0)

static void carry_surroundings(struct stream *stream, struct surroundings *self);
static void carry_pace(struct stream *stream, struct pace *self);
static void carry_spell(struct stream *stream, struct spell *self);
static void carry_samples(struct stream *stream, struct samples *self);
static void carry_futile_setting(struct stream *stream, struct futile_setting *self);
static void carry_ps_samples(struct stream *stream, struct ps_samples *self);
static void carry_ps_compiles(struct stream *stream, struct ps_compiles *self);
static void carry_ps_shader_name(struct stream *stream, struct ps_shader_name *self);
static void carry_ps_idle_spans(struct stream *stream, struct ps_idle_spans *self);
static void carry_ps_profiles(struct stream *stream, struct ps_profiles *self);
static void carry_ps_slices(struct stream *stream, struct ps_slices *self);

#define DEFINE_CARRY(structure)                                                                    \
    static void carry_##structure(struct stream *stream, struct structure *self)                   \
    {                                                                                              \
        CARRY_MEMBERS(structure)                                                                   \
    }
DEFINE_CARRY(surroundings)
DEFINE_CARRY(pace)
DEFINE_CARRY(spell)
DEFINE_CARRY(samples)
DEFINE_CARRY(futile_setting)
DEFINE_CARRY(window)
DEFINE_CARRY(mark)
DEFINE_CARRY(machine)
DEFINE_CARRY(ps_thread)
DEFINE_CARRY(ps_shader_name)
DEFINE_CARRY(ps_idle)
DEFINE_CARRY(ps_slice)
DEFINE_CARRY(ps_call)
DEFINE_CARRY(ps_module)

static void carry_ps_sample(struct stream *stream, struct ps_sample *self)
{
    CARRY_MEMBERS(ps_sample)
    for (size_t i = 0; i < self->thread_count; i++)
        carry_ps_thread(stream, &self->threads[i]);
}

static void carry_ps_samples(struct stream *stream, struct ps_samples *self)
{
    CARRY_MEMBERS(ps_samples)
    CARRY_ITEMS(items, count, carry_ps_sample);
}

static void carry_ps_slices(struct stream *stream, struct ps_slices *self)
{
    CARRY_MEMBERS(ps_slices)
    CARRY_ITEMS(items, count, carry_ps_slice);
}

static void carry_ps_profile(struct stream *stream, struct ps_profile *self)
{
    CARRY_MEMBERS(ps_profile)
    CARRY_ITEMS(calls, call_count, carry_ps_call);
    CARRY_ITEMS(modules, module_count, carry_ps_module);
}

static void carry_ps_profiles(struct stream *stream, struct ps_profiles *self)
{
    CARRY_MEMBERS(ps_profiles)
    CARRY_ITEMS(items, count, carry_ps_profile);
}

static void carry_ps_compile(struct stream *stream, struct ps_compile *self)
{
    CARRY_MEMBERS(ps_compile)
    for (size_t i = 0; i < self->shader_count; i++)
        carry_ps_shader_name(stream, &self->shaders[i]);
}

static void carry_ps_compiles(struct stream *stream, struct ps_compiles *self)
{
    CARRY_MEMBERS(ps_compiles)
    CARRY_ITEMS(items, count, carry_ps_compile);
}

static void carry_ps_idle_spans(struct stream *stream, struct ps_idle_spans *self)
{
    CARRY_MEMBERS(ps_idle_spans)
    CARRY_ITEMS(items, count, carry_ps_idle);
}

#define EACH_FRAME for (struct frame *self = frames; self < frames + count; self++)
#define ONE_OF_EACH(member) EACH_FRAME ONE(member)
#define ARRAY_OF_EACH(member) EACH_FRAME ARRAY(member)
#define BITS_OF_EACH(member) EACH_FRAME BITS(member)

static void carry_block(struct stream *stream, struct frame *frames, size_t count)
{
    MEMBERS_OF_frame(ONE_OF_EACH, ARRAY_OF_EACH, BITS_OF_EACH);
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
    size_t count = carry_bits(stream, run->summary.hitches.span.count);

    if (stream->reading) {
        log->frames = allocate(count, sizeof(*log->frames));
        log->frame_count = count;
    }
    struct frame *frames =
        stream->reading ? log->frames : (struct frame *)run->summary.hitches.span.frames;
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

static void carry_swapchain(struct stream *stream, struct swapchain *self)
{
    if (!stream->reading)
        self->lost_pending = lost_at_end(self);
    CARRY_MEMBERS(swapchain)
}

static void carry_log(struct stream *stream, struct log *self)
{
    CARRY_MEMBERS(log)
    if (carry_bits(stream, self->machine != NULL))
        carry_machine(stream, machine_of(&self->machine));
    CARRY_ITEMS(marks, mark_count, carry_mark);
    CARRY_ITEMS(swapchains, swapchain_count, carry_swapchain);
    CARRY_ITEMS(windows, window_count, carry_window);
}

static void carry_run(struct stream *stream, struct report_run *self)
{
    CARRY_MEMBERS(report_run)
    carry_log(stream, &self->log);
    size_t window = carry_bits(stream, self->window ? self->window - self->log.windows + 1 : 0);
    self->window = window ? &self->log.windows[window - 1] : NULL;
    carry_frames(stream, self);
}

static void carry_report(struct stream *stream, struct report *self)
{
    CARRY_MEMBERS(report)
    CARRY_ITEMS(runs, count, carry_run);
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
