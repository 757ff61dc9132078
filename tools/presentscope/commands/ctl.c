#include "arguments/options.h"
#include "remote/apps.h"
#include "run/setting_flags.h"
#include "writers/json.h"
#include "writers/table.h"

#include <presentscope/control.h>
#include <presentscope/settings.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOG_PATIENCE_MS 40000 /* the app gives up first, and says why */

enum verb {
    LIST,
    STATUS,
    START,
    STOP,
    SAVE,
    MARK,
    SET,
};

static const char *const verbs[] = {"list", "status", "start", "stop", "save", "mark", "set"};

static cJSON *json_of_reply(const struct app *app, const struct reply *reply)
{
    cJSON *object = cJSON_CreateObject();

    json_add_number(object, "pid", app->pid);
    json_add_text(object, "error", reply->error);
    for (const struct fact *fact = reply->facts; fact != reply->facts + reply->count; fact++) {
        int id = ps_setting_named(fact->name);
        bool is_number = id >= 0 && ps_setting_table[id].maximum > 0 &&
                         strcmp(fact->value, "auto") != 0; /* so "off" is 0, as in a log */

        if (is_number)
            json_add_number(object, fact->name, strtod(fact->value, NULL));
        else
            json_add_text(object, fact->name, fact->value);
    }
    return object;
}

static void list(const struct apps *apps, double pid, bool json)
{
    static const char *const columns[] = {"app", "label", "capture", "log"};
    const struct app *only = isnan(pid) ? NULL : choose_app(apps, pid);
    struct table table = {.format = TABLE_TEXT};
    cJSON *array = cJSON_CreateArray();

    table_add_text(&table, "pid");
    for (size_t k = 0; k < LENGTH(columns); k++)
        table_add_text(&table, "%s", columns[k]);
    table_end_headings(&table);
    for (size_t i = 0; i < apps->count; i++) {
        if (only && only != &apps->items[i])
            continue;
        struct reply reply = ask_app(&apps->items[i], "status", BRIEF_PATIENCE_MS);

        cJSON_AddItemToArray(array, json_of_reply(&apps->items[i], &reply));
        table_add_text(&table, "%d", apps->items[i].pid);
        for (size_t k = 0; k < LENGTH(columns); k++) {
            const struct fact *fact = reply_find(&reply, columns[k]);
            table_add_text(&table, "%s",
                           fact                ? fact->value
                           : reply.error && !k ? reply.error
                                               : "-");
        }
        reply_finish(&reply);
    }
    if (json)
        json_print(array);
    else
        cJSON_Delete(array);
    if (json || apps->count == 0)
        table_finish(&table);
    else
        table_print(&table);
    if (!json && apps->count == 0)
        warn("no running app has a control socket");
}

static _Noreturn void refuse_name(const char *name, const char *why)
{
    char live[256] = "";

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (ps_setting_table[id].is_live)
            append(live, sizeof(live), "%s%s", live[0] ? ", " : "", ps_setting_table[id].key);
    }
    for (char *at = live; (at = strchr(at, '_'));)
        *at = '-';
    fail("'%s' %s; these can be set: %s", name, why, live);
}

static void add_change(char *request, size_t size, const char *name, const char *value)
{
    int id = ps_setting_named(name);
    struct ps_settings trial = {0};

    if (id < 0 || !ps_setting_table[id].is_live)
        refuse_name(name, id < 0 ? "is not a setting" : "cannot change while the app runs");

    const struct ps_setting *setting = &ps_setting_table[id];
    if (setting->choices && strcasecmp(value, "off") == 0)
        value = setting->choices[(int)setting->preset];
    bool can_toggle = id == PS_SETTING_HUD;
    if (!(can_toggle && strcasecmp(value, "toggle") == 0) &&
        (!ps_settings_parse(&trial, id, value) || !trial.is_given[id] ||
         strlen(value) > PS_LONGEST_REQUEST / 2))
        fail("%s takes %s%s; not '%s'", name, can_toggle ? "toggle, " : "", setting->allowed,
             value);
    check_rows(trial.hud_rows);
    append(request, size, " %s %s", setting->key, value + strspn(value, "\r\n"));
}

/* Several words make one text, so that it needs no quotes. */
static void add_mark(char *request, size_t size, struct operands words)
{
    for (int i = 0; i < words.count; i++) {
        append(request, size, " ");
        size_t used = strlen(request);
        ps_escape(request + used, size - used, words.items[i]);
    }
}

static void make_request(char *request, size_t size, enum verb verb, struct operands rest)
{
    append(request, size, "%s", verbs[verb]);
    if (verb == MARK && (rest.count == 0 || !rest.items[0][0]))
        fail("mark takes a text, as in 'presentscope ctl mark \"boss fight\"'");
    if (verb == SET && rest.count != 2)
        fail("set takes a name and a value, as in 'presentscope ctl set fps 60'");
    if (verb == MARK)
        add_mark(request, size, rest);
    else if (verb == SET)
        add_change(request, size, rest.items[0], rest.items[1]);
    else if (rest.count)
        fail("%s takes nothing more; not '%s'", verbs[verb], rest.items[0]);
}

static void act(const struct app *app, enum verb verb, const char *request, bool json)
{
    bool makes_log = verb == STOP || verb == SAVE;
    struct reply reply = ask_app(app, request, makes_log ? LOG_PATIENCE_MS : USUAL_PATIENCE_MS);
    const struct fact *log = reply_find(&reply, "log"), *warning = reply_find(&reply, "warning");

    if (reply.error)
        fail("%s failed in process %d: %s", verbs[verb], app->pid, reply.error);
    if (warning)
        warn("%s", warning->value);
    if (json) {
        json_print(json_of_reply(app, &reply));
    } else if (makes_log && log) {
        puts(isatty(STDOUT_FILENO) ? log->value : log->exact);
    } else if (verb == STATUS) {
        printf("%-12s %d\n", "pid", app->pid);
        for (size_t i = 0; i < reply.count; i++)
            printf("%-12s %s\n", reply.facts[i].name, reply.facts[i].value);
    }
    reply_finish(&reply);
}

static int ctl(int argc, char **argv)
{
    double pid = NAN;
    bool json = false;
    const struct flag flags[] = {
        {"pid", "N", "The app's process id, if several are running", .number = &pid},
        {"json", NULL, "Print the answer as JSON", .is_set = &json},
    };
    struct operands operands = parse_flags(&ctl_command, flags, LENGTH(flags), argc, argv, false);
    int verb = operands.count ? find_word(operands.items[0], verbs, LENGTH(verbs)) : -1;
    char request[PS_LONGEST_REQUEST] = "";

    if (verb < 0)
        fail("ctl takes list, status, start, stop, save, mark or set%s%s%s",
             operands.count ? "; not '" : "", operands.count ? operands.items[0] : "",
             operands.count ? "'" : "");
    make_request(request, sizeof(request), verb,
                 (struct operands){operands.items + 1, operands.count - 1});

    struct apps apps = find_apps();
    if (verb == LIST)
        list(&apps, pid, json);
    else
        act(choose_app(&apps, pid), verb, request, json);
    apps_finish(&apps);
    return EXIT_FINE;
}

const struct command ctl_command = {
    "ctl",
    "Start, stop, save or mark a capture, or change a setting, in a running app",
    "[OPTION...] list | status | start | stop | save | mark TEXT | set NAME VALUE",
    "Acts on the only running app that has a control socket, or on the one that --pid names, and "
    "returns once it has acted. stop ends the capture, and save writes the seconds that are kept "
    "in memory; both print the log's path. set changes fps, low-latency, max-queued, pacing, hud "
    "or one of hud-position, hud-scale and hud-rows, and the value off clears it.",
    "presentscope ctl status\n"
    "presentscope ctl mark \"boss fight\"\n"
    "presentscope ctl set fps 60\n"
    "presentscope ctl set hud toggle\n"
    "presentscope summary \"$(presentscope ctl save)\"",
    ctl,
};
