#include "control/requests.h"

#include "runtime/actions.h"

#include <presentscope/control.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_BACK_MS 600000
#define FAILURE_PATIENCE_NS PS_SECOND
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
    if (setting->choices)
        add_text(answer, setting->key, setting->choices[(int)value]);
    else if (id == PS_SETTING_FPS && value == PS_FPS_AUTO)
        add_text(answer, setting->key, "auto");
    else if (value == 0)
        add_text(answer, setting->key, "off");
    else
        add(answer, "%s %g\n", setting->key, value);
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
    add_text(answer, "capture",
             ps_is_recording(request->runtime) ? "recording"
             : receipt                         ? "waiting"
                                               : "stopped");
    if (receipt && atomic_load(&receipt->has_path))
        add_text(answer, "log", receipt->path);
    ps_receipt_drop(receipt);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (ps_setting_table[id].is_live || id == PS_SETTING_KEEP)
            add_setting(answer, settings, id);
    }
}

static void start(const struct request *request)
{
    begin(request->answer, ps_start_capture(request->runtime, false));
}

static void stop(const struct request *request)
{
    request->answer->receipt = ps_stop_capture(request->runtime, false);
    if (!request->answer->receipt)
        begin(request->answer, "no capture is running");
}

static void save(const struct request *request)
{
    const char *fault = ps_save_with_receipt(request->runtime, &request->answer->receipt);
    if (fault)
        begin(request->answer, fault);
}

static void mark(const struct request *request)
{
    ps_unescape(request->argument);
    if (strlen(request->argument) >= PS_MARK_SIZE)
        add(request->answer, "error a mark has at most %d bytes\n", PS_MARK_SIZE - 1);
    else
        begin(request->answer, ps_mark(request->runtime, request->argument));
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
    else if (!value || !ps_settings_parse(&trial, id, value) || !trial.is_given[id])
        add(request->answer, "error it takes %s\n", ps_setting_table[id].allowed);
    else
        begin(request->answer, ps_set(request->runtime, id, value));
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

bool ps_answer_receipt(struct ps_answer *answer, const struct ps_runtime *runtime,
                       const struct ps_receipt *receipt, int64_t waited_ns)
{
    if (atomic_load(&receipt->is_final)) {
        begin(answer, receipt->fault);
        if (!receipt->fault)
            add_text(answer, "log", receipt->path);
    } else if (waited_ns >= FAILURE_PATIENCE_NS && atomic_load(&runtime->writer.is_failing)) {
        begin(answer, "the log cannot be written, and the app's stderr says why; it keeps trying");
    } else if (waited_ns >= LOG_PATIENCE_NS) {
        begin(answer, "the disk has not taken the log yet; the app keeps trying");
    } else {
        return false;
    }
    return true;
}
