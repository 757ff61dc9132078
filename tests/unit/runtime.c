/* Captures and settings that change while a thread presents, and the recorder's bound. */
#include "runtime/actions.h"

#include "base/thread.h"

#include "check.h"

#include <fcntl.h>
#include <unistd.h>

#define CAPTURES 1001

static struct ps_runtime runtime;
static atomic_bool is_over;
static _Atomic uint64_t presents[CAPTURES + 1];
static struct ps_receipt *receipts[CAPTURES + 1];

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
static uint64_t read_log(const char *path, unsigned *marks)
{
    FILE *file = fopen(path, "r");
    char line[8192];
    uint64_t count = 0;
    CHECK(fgets(line, sizeof(line), file) && strstr(line, "\"label\":\"a run\""));
    while (fgets(line, sizeof(line), file)) {
        *marks += strstr(line, "\"type\":\"mark\"") != NULL;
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

/* Every fifth capture ends at once, and most of those are empty. */
static void toggle(void)
{
    const struct ps_settings *before = ps_settings_of(&runtime);
    for (uint32_t capture = 2; capture <= CAPTURES; capture++) {
        CHECK(!ps_toggle_capture(&runtime));
        CHECK(ps_is_recording(&runtime));
        CHECK(ps_start_capture(&runtime, NULL) != NULL);
        CHECK(!ps_mark(&runtime, "inside"));
        CHECK(!ps_set(&runtime, PS_SETTING_FPS, capture % 2 ? "off" : "30"));
        CHECK_EQUAL(ps_settings_of(&runtime)->value[PS_SETTING_FPS], capture % 2 ? 0 : 30);
        while (presents[capture] < capture % 5)
            ps_sleep_until(ps_now() + 50 * PS_US);
        receipts[capture] = ps_stop_capture(&runtime, true);
        CHECK(receipts[capture] && !ps_stop_capture(&runtime, true));
        CHECK(!ps_is_recording(&runtime));
        CHECK(!ps_mark(&runtime, "outside"));
        /* On a loaded machine the worker must not fall thousands of marks behind. */
        while (atomic_load(&runtime.unread_notes) > 1000)
            ps_sleep_until(ps_now() + PS_MS);
    }
    CHECK(ps_settings_of(&runtime) == before);
    CHECK(ps_set(&runtime, PS_SETTING_FPS, "fast") != NULL);
    CHECK(ps_set(&runtime, PS_SETTING_GPU, "1") != NULL);
}

static void await_sign(enum ps_sign_kind kind)
{
    while (ps_latest_sign(&runtime).kind != kind)
        ps_sleep_until(ps_now() + PS_MS);
}

/* The player is told nothing that is not yet true of the file. */
static void toggle_with_signs(const char *folder)
{
    CHECK(rmdir(folder) == 0 && close(creat(folder, 0600)) == 0);
    CHECK(!ps_toggle_capture(&runtime));
    CHECK(ps_latest_sign(&runtime).kind != PS_SIGN_STARTED);
    await_sign(PS_SIGN_FAILED);
    CHECK(!ps_is_recording(&runtime));

    CHECK_EQUAL(unlink(folder), 0);
    await_sign(PS_SIGN_STARTED);
    CHECK(ps_is_recording(&runtime));
    CHECK(!ps_mark(&runtime, "inside"));
    receipts[1] = ps_stop_capture(&runtime, true);
    await_sign(PS_SIGN_STOPPED);
    CHECK(receipts[1]->is_final && ps_latest_sign(&runtime).is_for_player);
}

static void keep_frames(struct ps_recorder *recorder, uint64_t count, int64_t spacing_ns)
{
    static struct ps_stream stream;
    struct ps_resolved_frame resolved = {0};
    for (; resolved.frame.number < count; resolved.frame.number++) {
        resolved.frame.present.begin_ns += spacing_ns;
        recorder->subscriber.ops->frame(&recorder->subscriber, &stream, &resolved);
        CHECK(recorder->past.bytes <= PS_MOST_KEPT_BYTES);
    }
}

static void bound_memory(const struct ps_settings *settings)
{
    static struct ps_recorder recorder;
    ps_recorder_init(&recorder, NULL, NULL, NULL, settings, NULL);

    keep_frames(&recorder, 1000, PS_SECOND / 10);
    CHECK_NEAR(recorder.past.newest->time_ns - recorder.past.oldest->time_ns, 31 * PS_SECOND, 0);
    CHECK_EQUAL(recorder.crowded_out_ns, 0);
    ps_past_clear(&recorder.past);
    recorder.past.present_ns = 0;

    keep_frames(&recorder, PS_MOST_KEPT_BYTES / sizeof(struct ps_resolved_frame), PS_US);
    CHECK(recorder.crowded_out_ns > 0 && recorder.past.bytes > PS_MOST_KEPT_BYTES - 4096);
    ps_past_clear(&recorder.past);
    CHECK_EQUAL(recorder.past.bytes, 0);
}

int main(void)
{
    char folder[] = "runtime-XXXXXX";
    struct ps_settings settings;
    ps_settings_init(&settings);
    CHECK(ps_settings_parse(&settings, PS_SETTING_DIR, mkdtemp(folder)));
    CHECK(ps_settings_parse(&settings, PS_SETTING_LABEL, "a run"));
    CHECK(ps_settings_parse(&settings, PS_SETTING_CAPTURE, "manual"));
    ps_settings_imply(&settings);
    ps_runtime_init(&runtime, &settings);
    bound_memory(&settings);

    struct ps_track *track = ps_track_create();
    pthread_t presenter;
    ps_runtime_adopt(&runtime, track, &(struct ps_app_names){0});
    CHECK(ps_thread_start(&presenter, "presenter", present_until_over, track));
    toggle_with_signs(folder);
    toggle();
    is_over = true;
    pthread_join(presenter, NULL);

    ps_runtime_close(&runtime, track);
    while (atomic_load(&runtime.worker.is_running))
        ps_runtime_rest_if_unused(&runtime);

    for (int capture = 1; capture <= CAPTURES; capture++) {
        unsigned marks = 0;
        CHECK(receipts[capture]->is_final && !receipts[capture]->fault);
        CHECK_EQUAL(read_log(receipts[capture]->path, &marks), presents[capture]);
        CHECK_EQUAL(marks, 1);
        ps_receipt_drop(receipts[capture]);
    }
    CHECK_EQUAL(rmdir(folder), 0);
    ps_black_box_remove(&runtime.recorder.box);
}
