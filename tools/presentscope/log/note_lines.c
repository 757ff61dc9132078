#include "log/note_lines.h"

#include "log/intake.h"

#include <presentscope/log_fields.h>
#include <stdlib.h>

static double time_of(yyjson_val *line, const char *key, struct problem *problem)
{
    return required(problem, whole_number(problem, yyjson_obj_get(line, key), key, 0), key);
}

/* Takes `text` over. */
static void add_mark(struct log *log, double time, int setting, char *text)
{
    if (isnan(time)) {
        free(text);
        return;
    }
    log->marks = grow(log->marks, log->mark_count, sizeof(*log->marks));
    log->marks[log->mark_count] = (struct mark){time, log->mark_count, setting, text};
    log->mark_count++;
}

void take_mark(struct log *log, yyjson_val *line, struct problem *problem)
{
    char *text = keep_text(yyjson_get_str(yyjson_obj_get(line, PS_KEY(mark, text))));

    add_mark(log, time_of(line, PS_KEY(mark, time_ns), problem), NO_SETTING,
             text ? text : format_text("mark"));
}

static struct ps_shader_name name_in(yyjson_val *item)
{
    struct ps_shader_name name = {""};

    append(name.text, sizeof(name.text), "%s", yyjson_is_str(item) ? yyjson_get_str(item) : "");
    make_printable(name.text);
    return name;
}

void take_compile(struct log *log, yyjson_val *line, struct problem *problem)
{
    const char *batch_key = PS_KEY(compile, batch);
    double end = time_of(line, PS_KEY(compile, time_ns), problem);
    double batch = whole_number(problem, yyjson_obj_get(line, batch_key), batch_key, 1);
    struct ps_compile compile = {
        .begin = end - time_of(line, PS_KEY(compile, span_ns), problem),
        .end = end,
        .tid = (int)fmin(fmax(time_of(line, PS_KEY(compile, tid), problem), 0), INT32_MAX),
        .presents = yyjson_is_true(yyjson_obj_get(line, PS_KEY(compile, presents))),
        .batch = (unsigned)fmin(fmax(batch, 1), INT32_MAX),
        .name = name_in(yyjson_obj_get(line, PS_KEY(compile, name))),
    };
    size_t position, count;
    yyjson_val *shader;

    yyjson_arr_foreach(yyjson_obj_get(line, PS_KEY(compile, shaders)), position, count, shader)
    {
        if (yyjson_is_str(shader) && yyjson_get_len(shader) &&
            compile.shader_count < PS_MOST_SHADERS)
            compile.shaders[compile.shader_count++] = name_in(shader);
    }
    if (problem->text[0] || (!compile.name.text[0] && !compile.shader_count))
        return;

    struct ps_compiles *compiles = &machine_of(&log->machine)->compiles;
    compiles->items = grow(compiles->items, compiles->count, sizeof(compile));
    compiles->items[compiles->count++] = compile;
}

static char *describe_change(const char *name, yyjson_val *value)
{
    char words[LONGEST_TEXT] = "";

    append(words, sizeof(words), "%s=", name);
    if (yyjson_is_str(value))
        append(words, sizeof(words), "%s", yyjson_get_str(value));
    else if (yyjson_is_num(value) && yyjson_get_num(value) != 0)
        append(words, sizeof(words), "%g", yyjson_get_num(value));
    else
        append(words, sizeof(words), "%s", yyjson_is_true(value) ? "on" : "off");
    return keep_text(words);
}

void take_setting(struct log *log, yyjson_val *line, struct problem *problem)
{
    const char *name = yyjson_get_str(yyjson_obj_get(line, PS_KEY(setting, name)));

    if (!name) {
        refuse(problem, "the line has no \"%s\"", PS_KEY(setting, name));
        return;
    }
    /* One that a later version adds is no more than a mark. */
    int id = ps_setting_named(name);
    add_mark(log, time_of(line, PS_KEY(setting, time_ns), problem), id < 0 ? NO_SETTING : id,
             describe_change(id < 0 ? name : ps_setting_table[id].key,
                             yyjson_obj_get(line, PS_KEY(setting, value))));
}

/* NAN for a text, and for a choice that a later version adds. */
static double value_of(const struct ps_setting *setting, yyjson_val *value)
{
    if (setting->choices) {
        for (int i = 0; setting->choices[i]; i++) {
            if (yyjson_equals_str(value, setting->choices[i]))
                return i;
        }
        return NAN;
    }
    if (setting->takes_auto && yyjson_equals_str(value, "auto"))
        return PS_AUTO;
    if (yyjson_is_bool(value))
        return yyjson_get_bool(value);
    return yyjson_is_num(value) ? yyjson_get_num(value) : NAN;
}

void take_first_settings(struct log *log, yyjson_val *settings)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        yyjson_val *value = yyjson_obj_get(settings, setting->key);

        log->has_setting[id] = !setting->text_size && !isnan(value_of(setting, value));
        log->settings[id] = log->has_setting[id] ? value_of(setting, value) : 0;
        if (setting->is_live && value)
            log->first_settings[id] = describe_change(setting->key, value);
    }
}
