/*
 * What the analysis works on. Every number is a double in nanoseconds, and NAN when it is not
 * known, so a formula over a missing value gives a missing value. The analysis keeps no state and
 * uses no file or thread, so any thread may run it on frames that hold still.
 */
#ifndef PRESENTSCOPE_ANALYSIS_FRAME_H
#define PRESENTSCOPE_ANALYSIS_FRAME_H

#include <math.h>
#include <presentscope/compiles.h>
#include <presentscope/idle.h>
#include <presentscope/samples.h>
#include <presentscope/stacks.h>
#include <presentscope/vocabulary.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_MS 1e6
#define NS_PER_S 1e9

/*
 * reallocarray(), as each program defines it. The command's ends it when memory runs out. The
 * layer's returns NULL, and what needed the memory is then absent.
 */
void *analysis_resize(void *array, size_t count, size_t size);

/* What is known of the process and the machine, beside the frames. */
struct machine {
    struct ps_samples samples[PS_SAMPLE_KINDS]; /* all of them, whatever range is kept */
    struct ps_profiles profiles;                /* likewise */
    struct ps_compiles compiles;
    struct ps_idle_spans idle;
    char *stacks_reason; /* the first that the log gives for stacks that are missing, or NULL */
    bool is_translated;  /* DXVK or vkd3d-proton presents for the game */
    bool has_software_gpu;
};

/* log_fields.h says what each is. Other tools' captures may lack any, even PRESENT_END. */
// clang-format off
enum field {
    PS_FRAME_FIELDS(PS_FIELD_PLACE, PS_FIELD_SKIP, PS_FIELD_SKIP, PS_FIELD_SKIP) /* as ps_stage */
    PS_FRAME_FIELDS(PS_FIELD_SKIP, PS_FIELD_PLACE, PS_FIELD_SKIP, PS_FIELD_SKIP)
    INSTANT_COUNT,
    LAST_INSTANT = INSTANT_COUNT - 1,
    PS_FRAME_FIELDS(PS_FIELD_SKIP, PS_FIELD_SKIP, PS_FIELD_PLACE, PS_FIELD_SKIP)
    GIVEN_FRAME_TIME, /* in an imported frame that follows none: since the present before */
    /* From the lines before the frame's own. */
    REFRESH,
    PACING_PERIOD,
    LOST_BEFORE,
    /* The generated frames that were joined with it. GENERATED is 0 where they cannot be seen. */
    GENERATED,
    GENERATED_SHOWN,
    FIELD_COUNT,
};
// clang-format on

_Static_assert(FIELD_COUNT <= 64, "each field needs a bit");
#define FIELD_BIT(field) (UINT64_C(1) << (field))

/* Those that a log may have for every frame without input or markers. Only they are in the frame.
 */
#define USUAL_FIELDS                                                                               \
    ((FIELD_BIT(PS_STAGE_COUNT) - 1) | FIELD_BIT(ACQUIRE_BEGIN) | FIELD_BIT(ACQUIRE_END) |         \
     FIELD_BIT(PRESENT_END) | FIELD_BIT(GPU_BEGIN) | FIELD_BIT(GPU_END) | FIELD_BIT(GPU_BUSY) |    \
     FIELD_BIT(TARGET) | FIELD_BIT(FRAME_NUMBER) | FIELD_BIT(CLOCK_ERROR) | FIELD_BIT(HELD) |      \
     FIELD_BIT(SYNC) | FIELD_BIT(OTHER_SYNC) | FIELD_BIT(PRESENT_WAIT) | FIELD_BIT(REFRESH) |      \
     FIELD_BIT(PACING_PERIOD) | FIELD_BIT(LOST_BEFORE) | FIELD_BIT(GENERATED))
enum {
    USUAL_FIELD_COUNT = __builtin_popcountll(USUAL_FIELDS)
};

struct rare_fields {
    double *large; /* by field, those that do not fit in 32 bits; or NULL */
    int32_t values[FIELD_COUNT - USUAL_FIELD_COUNT];
};

/* Made by frame_init(). A copy shares `rare` with the original, which alone is set and finished. */
struct frame {
    double present_begin;
    double latency;
    struct rare_fields *rare;          /* or NULL */
    int32_t values[USUAL_FIELD_COUNT]; /* see frame_get() */
    uint32_t swapchain;                /* an index into the log's swapchains */
    unsigned status : 2;
    unsigned stage : 3;
    unsigned refresh_mode : 2;
    unsigned present_mode : 4;
    unsigned estimate : 3; /* enum ps_estimate, or PS_ESTIMATE_COUNT for a newer one */
    unsigned scanout : 2;
    unsigned tearing : 2;
    bool is_focus_lost : 1;
    bool paced_by_sleep : 1; /* TARGET is then when its present was due, not its display */
    bool
        imported : 1; /* from another tool's capture, which knows nothing of start-up or of waits */
    bool follows : 1; /* no present of its window lies between it and the frame before it */
};

/* Consecutive frames of one window. It points into a log. */
struct span {
    const struct frame *frames;
    size_t count;
    const struct machine *machine; /* or NULL */
};

/* Nearly every field fits in 32 bits, instants as offsets from present_begin. All are exact. */
#define VALUE_ABSENT INT32_MIN
#define VALUE_LARGE INT32_MAX

void frame_init(struct frame *frame, double present_begin); /* unknown, with every field absent */
void frame_set(struct frame *frame, enum field field, double value);
void frame_finish(struct frame *frame);

/* Its index among the usual values, or among the rare ones. */
static inline int place_of_field(enum field field)
{
    uint64_t alike = USUAL_FIELDS & FIELD_BIT(field) ? USUAL_FIELDS : ~USUAL_FIELDS;

    return __builtin_popcountll(alike & (FIELD_BIT(field) - 1));
}

static inline double frame_get(const struct frame *frame, enum field field)
{
    int32_t small = USUAL_FIELDS & FIELD_BIT(field) ? frame->values[place_of_field(field)]
                    : frame->rare                   ? frame->rare->values[place_of_field(field)]
                                                    : VALUE_ABSENT;

    if (small == VALUE_ABSENT)
        return NAN;
    double value = small == VALUE_LARGE ? frame->rare->large[field] : small;
    return field <= LAST_INSTANT ? frame->present_begin + value : value;
}

/* Whether the stage is the display itself, and not an estimate or a step before it. */
static inline bool is_display_stage(enum ps_stage stage)
{
    return stage == PS_STAGE_PIXEL_OUT || stage == PS_STAGE_PIXEL_VISIBLE;
}

/* It has a latency, but can have reached the screen any amount later than that says. */
static inline bool has_lower_bound(const struct frame *frame)
{
    /* A wait also ends when its frame is replaced. */
    bool ends_early = frame->stage == PS_STAGE_DEQUEUED ||
                      (frame->stage == PS_STAGE_WAIT_END && frame->present_mode == PS_MODE_MAILBOX);

    return !isnan(frame->latency) &&
           (ends_early || ps_is_lower_bound(frame->estimate, frame->scanout));
}

static inline bool any_lower_bound(struct span span)
{
    for (size_t i = 0; i < span.count; i++) {
        if (has_lower_bound(&span.frames[i]))
            return true;
    }
    return false;
}

/* Those of a kind that cover any of this time. `machine` may be NULL. */
struct ps_samples samples_between(const struct machine *machine, enum ps_sample_kind kind,
                                  double from, double to);

#endif
