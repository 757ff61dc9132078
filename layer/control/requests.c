#include "control/requests.h"

#include "runtime/actions.h"

#include <presentscope/control.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_BACK_MS 600000
#define BRIEF_PATIENCE_NS PS_SECOND
#define LOG_PATIENCE_NS (30 * PS_SECOND)

struct request {
    struct ps_answer *answer;
    struct ps_runtime *runtime;
    char *argument;
    int socket;
};

__attribute__((format(printf, 2, 3))) static void add(struct ps_answer *answer, const char *format,
                                                      ...)
{
    size_t used = strlen(answer->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(answer->text + used, sizeof(answer->text) - used, format, arguments);
    va_end(arguments);
}

static void add_text(struct ps_answer *answer, const char *name, const char *text)
{
    if (!text[0])
        return;
    add(answer, "%s ", name);
    size_t used = strlen(answer->text);
    ps_escape(answer->text + used, sizeof(answer->text) - used, text);
    add(answer, "\n");
}

static void begin(struct ps_answer *answer, const char *fault)
{
    answer->text[0] = '\0';
    add(answer, fault ? "error %s\n" : "ok%s\n", fault ? fault : "");
}

static void add_setting(struct ps_answer *answer, const struct ps_settings *settings,
                        enum ps_setting_id id)
{
    const struct ps_setting *setting = &ps_setting_table[id];
    double value = settings->value[id];
    if (setting->text_size)
        add_text(answer, setting->key, ps_text(settings, id));
    else if (setting->choices)
        add_text(answer, setting->key, setting->choices[(int)value]);
    else if (ps_is_auto(settings, id))
        add_text(answer, setting->key, "auto");
    else if (value == 0)
        add_text(answer, setting->key, "off");
    else if (setting->type == PS_TYPE_SWITCH)
        add_text(answer, setting->key, "on");
    else
        add(answer, "%s %g\n", setting->key, value);
}

static void add_failure(struct ps_answer *answer, const char *name,
                        const struct ps_runtime *runtime)
{
    char text[128];
    add(answer, "%s the log cannot be written: %s; the app keeps trying\n", name,
        strerror_r(atomic_load(&runtime->writer.error), text, sizeof(text)));
}

static void status(const struct request *request)
{
    struct ps_answer *answer = request->answer;
    const struct ps_settings *settings = ps_settings_of(request->runtime);
    struct ps_receipt *receipt = ps_captures_receipt(&request->runtime->captures);
    char app[PS_NAME_SIZE];
    ps_own_name(app);

    begin(answer, NULL);
    add_text(answer, "app", app);
    add_text(answer, "label", settings->label);
    bool is_on = ps_captures_are_on(&request->runtime->captures);
    bool is_failing = ps_writer_is_failing(&request->runtime->writer);
    const char *last_reason = ps_captures_last_reason(&request->runtime->captures);
    add_text(answer, "capture",
             is_on     ? is_failing ? "failing" : "recording"
             : receipt ? "waiting"
                       : "stopped");
    if (is_failing)
        add_failure(answer, "reason", request->runtime);
    else if (!receipt && last_reason)
        add_text(answer, "reason", last_reason);
    if (receipt && atomic_load(&receipt->has_begun))
        add_text(answer, "log", ps_receipt_path(receipt, (char[PS_LOG_PATH_SIZE]){0}));
    ps_receipt_drop(receipt);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (ps_setting_table[id].is_live || id == PS_SETTING_KEEP)
            add_setting(answer, settings, id);
    }
}

static bool await_start(struct ps_answer *answer, const struct ps_runtime *runtime,
                        const struct ps_wait *wait, int64_t waited_ns)
{
    const struct ps_receipt *receipt = wait->receipt;
    if (atomic_load(&receipt->has_begun))
        begin(answer, atomic_load(&runtime->writer.is_disk_low) ? ps_disk_is_low : NULL);
    else if (atomic_load(&receipt->is_final))
        begin(answer, receipt->fault);
    else if (waited_ns < BRIEF_PATIENCE_NS && !atomic_load(&runtime->is_stalled))
        return false;
    else if (ps_writer_is_failing(&runtime->writer))
        add_failure(answer, "error", runtime);
    else
        begin(answer, NULL); /* the frames wait in memory for a disk that is only slow */
    return true;
}

static void start(const struct request *request)
{
    struct ps_wait *wait = &request->answer->wait;
    const char *fault = ps_start_capture(request->runtime, &wait->receipt);
    if (fault)
        begin(request->answer, fault);
    else
        wait->answer = await_start;
}

static bool await_log(struct ps_answer *answer, const struct ps_runtime *runtime,
                      const struct ps_wait *wait, int64_t waited_ns)
{
    struct ps_receipt *receipt = wait->receipt;
    if (atomic_load(&receipt->is_final)) {
        const char *shortfall = atomic_load(&receipt->shortfall);
        begin(answer, receipt->fault);
        if (!receipt->fault) {
            add_text(answer, "log", ps_receipt_path(receipt, (char[PS_LOG_PATH_SIZE]){0}));
            add_text(answer, "warning", shortfall ? shortfall : "");
        }
    } else if (waited_ns >= BRIEF_PATIENCE_NS && ps_writer_is_failing(&runtime->writer)) {
        add_failure(answer, "error", runtime);
    } else if (waited_ns >= LOG_PATIENCE_NS) {
        begin(answer, "the disk has not taken the log yet; the app keeps trying");
    } else {
        return false;
    }
    return true;
}

static void stop(const struct request *request)
{
    struct ps_receipt *receipt = ps_stop_capture(request->runtime, false);
    const char *last_reason = ps_captures_last_reason(&request->runtime->captures);
    if (receipt)
        request->answer->wait = (struct ps_wait){await_log, .receipt = receipt};
    else if (last_reason)
        add(request->answer, "error no capture is running; the last one ended because %s\n",
            last_reason);
    else
        begin(request->answer, "no capture is running");
}

static void save(const struct request *request)
{
    struct ps_wait *wait = &request->answer->wait;
    const char *fault = ps_save_with_receipt(request->runtime, &wait->receipt);
    if (fault)
        begin(request->answer, fault);
    else
        wait->answer = await_log;
}

static void mark(const struct request *request)
{
    ps_unescape(request->argument);
    if (strlen(request->argument) >= PS_MARK_SIZE)
        add(request->answer, "error a mark has at most %d bytes\n", PS_MARK_SIZE - 1);
    else
        begin(request->answer, ps_mark(request->runtime, request->argument));
}

/* Only the presents that follow a change show whether it does anything. */
static bool await_effect(struct ps_answer *answer, const struct ps_runtime *runtime,
                         const struct ps_wait *wait, int64_t waited_ns)
{
    bool is_known = atomic_load(&runtime->no_effect_ns) > wait->changed_ns;
    const char *reason = atomic_load(&runtime->no_effect[wait->setting]);
    if (!is_known && waited_ns < BRIEF_PATIENCE_NS)
        return false;
    if (is_known && reason) {
        add(answer, "error it is set, but has no effect: %s\n", reason);
    } else {
        begin(answer, NULL);
        add_text(answer, "warning",
                 is_known ? "" : "no frame has shown yet whether it has an effect");
    }
    return true;
}

static void change(const struct request *request, enum ps_setting_id id, const char *value)
{
    const char *fault = ps_set(request->runtime, id, value);
    const struct ps_settings *settings = ps_settings_of(request->runtime);
    if (fault || settings->value[id] == 0) {
        begin(request->answer, fault);
    } else if (id == PS_SETTING_PACING && settings->value[PS_SETTING_FPS] == 0) {
        /* It may well be chosen before the rate is. */
        begin(request->answer, NULL);
        add_text(request->answer, "warning", "it has no effect until fps is set");
    } else {
        request->answer->wait =
            (struct ps_wait){await_effect, .setting = id, .changed_ns = ps_now()};
    }
}

/* It comes back in the size that it last had. */
static const char *toggled_hud(const struct ps_runtime *runtime)
{
    enum ps_hud_size last = atomic_load(&runtime->last_hud), shown = last ? last : PS_HUD_COMPACT;
    bool is_shown = ps_choice(ps_settings_of(runtime), PS_SETTING_HUD);
    return ps_setting_table[PS_SETTING_HUD].choices[is_shown ? PS_HUD_OFF : shown];
}

static void set(const struct request *request)
{
    char *value = request->argument;
    int id = ps_setting_named(strsep(&value, " "));
    struct ps_settings trial = {0};
    if (id < 0)
        begin(request->answer, "there is no such setting");
    else if (!ps_setting_table[id].is_live)
        begin(request->answer, "it cannot change while the app runs");
    else if (id == PS_SETTING_HUD && value && strcasecmp(value, "toggle") == 0)
        change(request, id, toggled_hud(request->runtime));
    else if (!value || !ps_settings_parse(&trial, id, value) || !trial.is_given[id])
        add(request->answer, "error it takes %s\n", ps_setting_table[id].allowed);
    else
        change(request, id, value);
}

static void follow(const struct request *request)
{
    int64_t back_ns = ps_clamp(strtol(request->argument, NULL, 10), 0, LONGEST_BACK_MS) * PS_MS;
    const char *fault =
        ps_recorder_add_viewer(&request->runtime->recorder, request->socket, back_ns);
    request->answer->has_taken_socket = !fault;
    if (fault)
        begin(request->answer, fault);
    else
        ps_runtime_summon(request->runtime);
}

void ps_answer_request(struct ps_answer *answer, struct ps_runtime *runtime, char *line, int socket)
{
    static const struct {
        const char *name;
        void (*run)(const struct request *request);
        bool has_argument;
    } kinds[] = {
        {"status", status, false}, {"start", start, false}, {"stop", stop, false},
        {"save", save, false},     {"mark", mark, true},    {"set", set, true},
        {"follow", follow, true},
    };
    char nothing[1] = "";
    const char *name = strsep(&line, " ");
    *answer = (struct ps_answer){0};
    for (size_t i = 0; i < PS_COUNT(kinds); i++) {
        if (strcmp(name, kinds[i].name) == 0 && (kinds[i].has_argument || !line)) {
            kinds[i].run(&(struct request){answer, runtime, line ? line : nothing, socket});
            return;
        }
    }
    begin(answer, "the request is not understood");
}

bool ps_answer_wait(struct ps_answer *answer, const struct ps_runtime *runtime,
                    const struct ps_wait *wait, int64_t waited_ns)
{
    answer->text[0] = '\0';
    return wait->answer(answer, runtime, wait, waited_ns);
}
