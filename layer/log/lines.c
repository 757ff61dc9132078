#include "log/lines.h"

#include "core/user_notes.h"
#include "log/field_values.h"
#include "log/sample_line.h"
#include "log/stacks_line.h"

#include <presentscope/names.h>

#include <string.h>
#include <unistd.h>

#define LARGEST_READING 1e9

struct stages {
    unsigned bits;
};

/* A value's type says how it is written. */
#define ADD(key, value)                                                                            \
    _Generic(value, char *: ps_json_text, const char *: ps_json_text, bool: ps_json_bool, uint64_t: ps_json_unsigned, struct stages: add_stages, const struct ps_settings *: add_settings, const struct ps_setting_note *: add_changed_setting, const struct ps_sample *: add_threads, const struct ps_compile *: add_shaders, struct ps_rows: add_rows, const struct ps_stacks_note *: add_modules, default: ps_json_integer)(object, key, value)

#define WRITE(line, key, type, value, meaning)                                                     \
    if (PS_IS_THERE(value))                                                                        \
        ADD(#key, PS_VALUE_OF(value));
#define WRITE_KEPT(line, key, type, place, value, meaning)                                         \
    if (PS_IS_THERE(value))                                                                        \
        ADD(#key, PS_VALUE_OF(value));
#define WRITE_TEXT(line, key, type, value, meaning) ps_json_text(object, #key, value);
#define WRITE_OF_SAMPLE(line, key, type, index, meaning)                                           \
    (index < PS_FIRST_SENSOR ? add_count : add_reading)(object, #key, sample->values[index]);
#define WRITE_OF_THREAD(line, key, type, index, meaning)                                           \
    add_count(object, #key, thread->values[index]);

static void add_setting(struct ps_json *object, const char *key, const struct ps_settings *settings,
                        enum ps_setting_id id)
{
    const struct ps_setting *setting = &ps_setting_table[id];
    /* A path may name the user. The log's directory is where the log is. */
    if (setting->type == PS_TYPE_PATH)
        ps_json_text(object, key, ".");
    else if (setting->text_size)
        ps_json_text(object, key, ps_text(settings, id));
    else if (setting->type == PS_TYPE_CHOICE)
        ps_json_text(object, key, setting->choices[ps_choice(settings, id)]);
    else if (setting->type == PS_TYPE_SWITCH)
        ps_json_bool(object, key, ps_choice(settings, id));
    else if (ps_is_auto(settings, id))
        ps_json_text(object, key, "auto");
    else
        ps_json_decimal(object, key, settings->value[id]);
}

static void add_settings(struct ps_json *line, const char *key, const struct ps_settings *settings)
{
    struct ps_json *object = ps_json_object(line, key);
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        add_setting(object, ps_setting_table[id].key, settings, id);
}

static void add_changed_setting(struct ps_json *line, const char *key,
                                const struct ps_setting_note *change)
{
    add_setting(line, key, change->after, change->id);
}

static void add_stages(struct ps_json *line, const char *key, struct stages stages)
{
    struct ps_json *array = ps_json_array(line, key);
    for (int stage = 0; stage < PS_STAGE_COUNT; stage++) {
        if (stages.bits & PS_STAGE_BIT(stage))
            ps_json_text(array, NULL, ps_stage_names[stage]);
    }
}

static void add_shaders(struct ps_json *line, const char *key, const struct ps_compile *compile)
{
    struct ps_json *array = ps_json_array(line, key);
    for (size_t i = 0; i < compile->shader_count; i++)
        ps_json_text(array, NULL, compile->shaders[i].text);
}

static void add_rows(struct ps_json *line, const char *key, struct ps_rows rows)
{
    struct ps_json *array = ps_json_array(line, key);
    for (size_t i = 0; i < rows.count; i++) {
        struct ps_json *row = ps_json_array(array, NULL);
        for (size_t column = 0; column < rows.columns; column++)
            ps_json_integer(row, NULL, *rows.numbers++);
    }
}

static void add_modules(struct ps_json *line, const char *key, const struct ps_stacks_note *stacks)
{
    struct ps_json *array = ps_json_array(line, key);
    const char *path = ps_module_texts(stacks);
    for (size_t i = 0; i < stacks->module_count; i++) {
        const char *build_id = path + strlen(path) + 1;
        struct ps_json *object = ps_json_object(array, NULL);
        PS_MODULE_FIELDS(WRITE_TEXT)
        path = build_id + strlen(build_id) + 1;
    }
}

static void add_count(struct ps_json *object, const char *key, double value)
{
    if (value >= 0)
        ps_json_integer(object, key, (int64_t)value);
}

static void add_reading(struct ps_json *object, const char *key, double value)
{
    if (value >= 0 && value < LARGEST_READING)
        ps_json_decimal(object, key, value < 100 ? round(10 * value) / 10 : round(value));
}

static void add_threads(struct ps_json *line, const char *key, const struct ps_sample *sample)
{
    struct ps_json *array = ps_json_array(line, key);
    for (size_t i = 0; i < sample->thread_count; i++) {
        const struct ps_thread *thread = &sample->threads[i];
        struct ps_json *object = ps_json_object(array, NULL);
        PS_THREAD_FIELDS(WRITE_OF_THREAD, WRITE)
    }
}

struct ps_json *ps_header_line(const struct ps_header *header)
{
    int64_t monotonic_ns = ps_now();
    int64_t boottime_ns = ps_read_clock(CLOCK_BOOTTIME);
    int64_t realtime_ns = ps_read_clock(CLOCK_REALTIME);
    struct ps_json *object = ps_json_begin("header");
    PS_HEADER_FIELDS(WRITE_KEPT, WRITE)
    return object;
}

struct ps_json *ps_swapchain_line(const struct ps_swapchain_facts *facts, uint32_t replaces)
{
    struct ps_json *object = ps_json_begin("swapchain");
    PS_SWAPCHAIN_FIELDS(WRITE_KEPT, WRITE)
    return object;
}

struct ps_json *ps_frame_line(const struct ps_swapchain_facts *facts,
                              const struct ps_resolved_frame *f)
{
    struct ps_json *object = ps_json_begin("frame");
    PS_FRAME_FIELDS(WRITE_KEPT, WRITE_KEPT, WRITE_KEPT, WRITE)
    return object;
}

struct ps_json *ps_sample_line(const struct ps_sample *sample)
{
    struct ps_json *object = ps_json_begin("system");
    PS_SYSTEM_FIELDS(WRITE_OF_SAMPLE, WRITE)
    return object;
}

struct ps_json *ps_lost_line(uint32_t swapchain, uint64_t count, const char *reason)
{
    struct ps_json *object = ps_json_begin("lost");
    PS_LOST_FIELDS(WRITE)
    return object;
}

struct ps_json *ps_refresh_line(uint32_t swapchain, const struct ps_refresh *refresh)
{
    struct ps_json *object = ps_json_begin("refresh");
    PS_REFRESH_FIELDS(WRITE)
    return object;
}

struct ps_json *ps_pacing_line(uint32_t swapchain, const struct ps_pacing *pacing)
{
    struct ps_json *object = ps_json_begin("pacing");
    PS_PACING_FIELDS(WRITE)
    return object;
}

struct ps_json *ps_no_effect_line(uint32_t swapchain, enum ps_setting_id setting,
                                  const char *reason)
{
    struct ps_json *object = ps_json_begin("no_effect");
    PS_NO_EFFECT_FIELDS(WRITE)
    return object;
}

struct ps_json *ps_calibration_line(uint32_t swapchain, const struct ps_calibration *calibration)
{
    struct ps_json *object = ps_json_begin("calibration");
    PS_CALIBRATION_FIELDS(WRITE)
    return object;
}

static struct ps_json *mark_line(const struct ps_mark_note *mark)
{
    struct ps_json *object = ps_json_begin("mark");
    PS_MARK_FIELDS(WRITE)
    return object;
}

static struct ps_json *setting_line(const struct ps_setting_note *change)
{
    struct ps_json *object = ps_json_begin("setting");
    PS_SETTING_FIELDS(WRITE)
    return object;
}

static struct ps_json *stacks_line(const struct ps_stacks_note *stacks)
{
    struct ps_json *object = ps_json_begin("stacks");
    PS_STACKS_FIELDS(WRITE)
    return object;
}

static struct ps_json *alive_line(const struct ps_alive_note *sign)
{
    struct ps_json *object = ps_json_begin("alive");
    PS_ALIVE_FIELDS(WRITE)
    return object;
}

static struct ps_json *outcome_line(const struct ps_outcome_note *outcome)
{
    struct ps_json *object = ps_json_begin("outcome");
    PS_OUTCOME_FIELDS(WRITE)
    return object;
}

static struct ps_json *compile_line(const struct ps_compile *compile)
{
    struct ps_json *object = ps_json_begin("compile");
    PS_COMPILE_FIELDS(WRITE)
    return object;
}

static struct ps_json *idle_line(const struct ps_idle *idle)
{
    struct ps_json *object = ps_json_begin("idle");
    PS_IDLE_FIELDS(WRITE)
    return object;
}

struct ps_json *ps_note_line(const struct ps_note *note)
{
    switch (note->kind) {
    case PS_NOTE_MARK:
        return mark_line((const struct ps_mark_note *)note);
    case PS_NOTE_SAMPLE:
        return ps_sample_line(&((const struct ps_sample_note *)note)->sample);
    case PS_NOTE_STACKS:
        return stacks_line((const struct ps_stacks_note *)note);
    case PS_NOTE_SETTING:
        return setting_line((const struct ps_setting_note *)note);
    case PS_NOTE_ALIVE:
        return alive_line((const struct ps_alive_note *)note);
    case PS_NOTE_COMPILE:
        return compile_line(&((const struct ps_compile_note *)note)->compile);
    case PS_NOTE_IDLE:
        return idle_line(&((const struct ps_idle_note *)note)->idle);
    case PS_NOTE_OUTCOME:
        return outcome_line((const struct ps_outcome_note *)note);
    default:
        return NULL;
    }
}

struct ps_json *ps_end_line(const struct ps_totals *totals, const struct ps_end *end)
{
    struct ps_json *object = ps_json_begin("end");
    PS_END_FIELDS(WRITE)
    return object;
}
