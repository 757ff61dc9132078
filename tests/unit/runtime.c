/* Captures and settings that change while a thread presents, with real threads and files. */
#include "runtime/runtime.h"

#include "base/thread.h"

#include "check.h"

#include <glob.h>
#include <unistd.h>

#define CAPTURES 200

static struct ps_runtime runtime;
static atomic_bool is_over;
static _Atomic uint64_t presents[CAPTURES + 2];

static void *present_until_over(void *argument)
{
    struct ps_track *track = argument;
    for (uint64_t number = 0; !is_over; number++) {
        int64_t now_ns = ps_now();
        double rate = ps_settings_of(&runtime)->value[PS_SETTING_FPS];
        CHECK(rate == 0 || rate == 30);
        struct ps_frame frame = {.number = number,
                                 .present = {now_ns, now_ns},
                                 .capture = ps_capture_at(&runtime.captures, now_ns)};
        if (frame.capture && ps_track_take_ticket(track, frame.capture))
            ps_track_push_frame(track, &frame, NULL);
        presents[frame.capture]++;
        ps_worker_nudge(&runtime.worker);
        ps_sleep_until(now_ns + 50 * PS_US);
    }
    return NULL;
}

static uint64_t number_after(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    CHECK(found != NULL);
    return strtoull(found + strlen(key), NULL, 10);
}

/* Returns the presents that a whole log accounts for, and removes it. */
static uint64_t read_log(const char *path)
{
    FILE *file = fopen(path, "r");
    char line[8192];
    uint64_t count = 0;
    CHECK(fgets(line, sizeof(line), file) && strstr(line, "\"label\":\"a run\""));
    CHECK(fgets(line, sizeof(line), file) && strstr(line, "\"type\":\"swapchain\""));
    while (fgets(line, sizeof(line), file)) {
        count += strstr(line, "\"type\":\"frame\"") != NULL;
        if (strstr(line, "\"type\":\"lost\""))
            count += number_after(line, "\"count\":");
    }
    CHECK(strstr(line, "\"reason\":\"it was stopped\"") != NULL);
    CHECK_EQUAL(number_after(line, "\"frames\":") + number_after(line, "\"lost\":"), count);
    fclose(file);
    unlink(path);
    return count;
}

static void toggle(void)
{
    const struct ps_settings *before = ps_settings_of(&runtime);
    for (uint32_t capture = 1; capture <= CAPTURES; capture++) {
        CHECK_EQUAL(ps_runtime_start_capture(&runtime), capture == 1 ? 0 : capture);
        CHECK(!ps_snapshots_change(&runtime.snapshots, PS_SETTING_FPS, capture % 2 ? "30" : "off"));
        CHECK_EQUAL(ps_settings_of(&runtime) == before, capture % 2 == 0);
        while (presents[capture] < capture % 5 + 1)
            ps_sleep_until(ps_now() + 50 * PS_US);
        CHECK_EQUAL(ps_runtime_stop_capture(&runtime, "it was stopped"), capture);
        CHECK_EQUAL(ps_runtime_stop_capture(&runtime, "it was stopped"), 0);
    }
    CHECK_EQUAL(before->value[PS_SETTING_FPS], 0);
    CHECK(ps_snapshots_change(&runtime.snapshots, PS_SETTING_FPS, "fast") != NULL);
    CHECK(ps_snapshots_change(&runtime.snapshots, PS_SETTING_GPU, "1") != NULL);
}

int main(void)
{
    char folder[] = "runtime-XXXXXX", pattern[64];
    struct ps_settings settings;
    ps_settings_init(&settings);
    CHECK(ps_settings_parse(&settings, PS_SETTING_DIR, mkdtemp(folder)));
    CHECK(ps_settings_parse(&settings, PS_SETTING_LABEL, "a run"));
    ps_runtime_init(&runtime, &settings);

    struct ps_track *track = ps_track_create(false);
    pthread_t presenter;
    ps_runtime_adopt(&runtime, track, &(struct ps_app_names){0});
    CHECK(ps_thread_start(&presenter, "presenter", present_until_over, track));
    toggle();
    is_over = true;
    pthread_join(presenter, NULL);

    /* A capture without presents leaves no log. */
    CHECK_EQUAL(ps_runtime_start_capture(&runtime), CAPTURES + 1);
    ps_runtime_stop_capture(&runtime, "it was stopped");
    ps_runtime_close(&runtime, track);
    while (atomic_load(&runtime.worker.is_running))
        ps_runtime_rest_if_unused(&runtime);

    glob_t logs;
    int64_t unaccounted = 0;
    snprintf(pattern, sizeof(pattern), "%s/*-a_run-*.jsonl", folder);
    CHECK_EQUAL(glob(pattern, 0, NULL, &logs), 0);
    CHECK_EQUAL(logs.gl_pathc, CAPTURES);
    for (int i = 0; i < CAPTURES; i++)
        unaccounted += (int64_t)(presents[i + 1] - read_log(logs.gl_pathv[i]));
    CHECK_EQUAL(unaccounted, 0);
    CHECK_EQUAL(rmdir(folder), 0);
    globfree(&logs);
}
