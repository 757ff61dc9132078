/*
 * Prints the tables of the code as JSON, for tools/write_docs. To show another in the manual, add
 * it to "tables" as rows of Markdown cells, the headings first.
 */
#include "core/frame.h"
#include "judging/figures.h"

#include <cJSON.h>
#include <presentscope/log_fields.h>
#include <presentscope/names.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define ADD_ROW(table, ...)                                                                        \
    add_texts(table, NULL, (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))

/* As a member if it has a name, else as an item. NULL stands for no text. */
static void add_texts(cJSON *parent, const char *name, const char *const *texts, size_t count)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        if (texts[i])
            cJSON_AddItemToArray(array, cJSON_CreateString(texts[i]));
    }
    if (name)
        cJSON_AddItemToObject(parent, name, array);
    else
        cJSON_AddItemToArray(parent, array);
}

#define FIELD_WITH_PLACE(line, key, type, place, value, meaning)                                   \
    ADD_ROW(fields, #line, #key, #type, meaning);
#define FIELD(line, key, type, value, meaning) ADD_ROW(fields, #line, #key, #type, meaning);

static void add_log_fields(cJSON *fields)
{
    PS_LOG_FIELDS(FIELD_WITH_PLACE, FIELD, FIELD)
}

/* The types of log fields that are one of some words. */
static void add_log_words(cJSON *words)
{
    const char *const window_systems[] = {"wayland", "x11", "display", "headless", "unknown"};
    const char *methods[PS_PACE_OFF + 1];
    for (size_t i = 0; i < COUNT(methods); i++)
        methods[i] = ps_pacing_method_name(i);

    add_texts(words, "source", ps_setting_table[PS_SETTING_SOURCE].choices + PS_SOURCE_AUTO + 1,
              PS_SOURCE_NONE - PS_SOURCE_AUTO);
    add_texts(words, "stage", ps_stage_names, PS_STAGE_COUNT);
    add_texts(words, "display_stage", ps_stage_names + PS_STAGE_DEQUEUED,
              PS_STAGE_COUNT - PS_STAGE_DEQUEUED);
    add_texts(words, "window_system", window_systems, COUNT(window_systems));
    add_texts(words, "present_mode", ps_present_mode_names, PS_MODE_COUNT);
    add_texts(words, "status", ps_status_names, PS_STATUS_COUNT);
    add_texts(words, "estimate", ps_estimate_names, PS_ESTIMATE_COUNT);
    add_texts(words, "scanout", ps_scanout_names, PS_SCANOUT_COUNT);
    add_texts(words, "input_kind", ps_input_kind_names, PS_INPUT_KIND_COUNT);
    add_texts(words, "refresh_mode", ps_refresh_mode_names, PS_REFRESH_MODE_COUNT);
    add_texts(words, "wait_kind", ps_wait_kind_names, PS_WAIT_KINDS);
    add_texts(words, "access", ps_access_names, PS_ACCESS_COUNT);
    add_texts(words, "ending", run_end_names, RUN_END_COUNT);
    add_texts(words, "pacing_method", methods, COUNT(methods));

    const char *rules[PS_START_RULES];
    for (size_t i = 0; i < COUNT(rules); i++)
        rules[i] = ps_start_rule_name(i);
    add_texts(words, "start_rule", rules + 1, COUNT(rules) - 1);
}

static void add_metrics(cJSON *table)
{
    ADD_ROW(table, "Metric", "In JSON", "Definition");
    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        char key[80];

        snprintf(key, sizeof(key), "`%s%s%s`", metric->parent ? metric->parent : "",
                 metric->parent ? "." : "", metric->key);
        ADD_ROW(table, metric->label, key, metric->about);
    }
}

static void add_figures(cJSON *table)
{
    ADD_ROW(table, "Budget", "Figure in JSON");
    for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++) {
        const char *bold = figure->weight > 0 ? "**" : "";
        char flag[80], key[80];

        snprintf(flag, sizeof(flag), "`--%s`", figure->budget);
        snprintf(key, sizeof(key), "%s`%s`%s", bold, figure->key, bold);
        ADD_ROW(table, flag, key);
    }
}

static void add_settings(cJSON *table)
{
    ADD_ROW(table, "Flag and variable", "Meaning", "Values");
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        bool is_switch = setting->type == PS_TYPE_SWITCH;
        char names[120], preset[40] = "", values[200];

        snprintf(names, sizeof(names), "`--%s` `%s`%s", setting->key, setting->variable,
                 setting->is_live ? " *live*" : "");
        for (char *letter = names; *letter != ' '; letter++)
            *letter = *letter == '_' ? '-' : *letter;
        if (setting->preset && setting->choices)
            snprintf(preset, sizeof(preset), " (default: %s)",
                     setting->choices[(int)setting->preset]);
        else if (setting->preset)
            snprintf(preset, sizeof(preset), " (default: %g)", setting->preset);
        snprintf(values, sizeof(values), "%s%s", is_switch ? "switch" : setting->allowed, preset);
        ADD_ROW(table, names, setting->help, values);
    }
}

int main(void)
{
    cJSON *all = cJSON_CreateObject();
    cJSON_AddNumberToObject(all, "log_format", PS_LOG_FORMAT);
    add_log_fields(cJSON_AddArrayToObject(all, "log_fields"));
    add_log_words(cJSON_AddObjectToObject(all, "log_words"));
    cJSON *tables = cJSON_AddObjectToObject(all, "tables");
    add_settings(cJSON_AddArrayToObject(tables, "settings"));
    add_metrics(cJSON_AddArrayToObject(tables, "metrics"));
    add_figures(cJSON_AddArrayToObject(tables, "figures"));

    char *text = cJSON_Print(all);
    puts(text);
    cJSON_free(text);
    cJSON_Delete(all);
    return 0;
}
