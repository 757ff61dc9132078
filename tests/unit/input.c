/* Dating input events, tying them and markers to frames, and recognising hotkeys. */
#include "check.h"
#include "input/hearing.h"
#include "input/markers.h"

#include <linux/input-event-codes.h>

#define NOW (1000 * PS_SECOND)
#define REALTIME_OFFSET (1700000000 * PS_SECOND + 250 * PS_US)

static const struct ps_arrival arrival = {NOW - 16 * PS_MS, NOW, REALTIME_OFFSET, 0};

static void check_dated(struct ps_stamp stamp, int64_t time_ns, int64_t error_ns)
{
    struct ps_dated dated = ps_date(stamp, &arrival);
    CHECK_EQUAL(dated.time_ns, time_ns);
    CHECK_EQUAL(dated.error_ns, error_ns);
}

static void test_a_stamp_is_believed_only_on_a_clock_that_fits(void)
{
    const int64_t then = NOW - 5 * PS_MS;
    check_dated((struct ps_stamp){then / PS_MS, PS_MS}, then + PS_MS / 2, PS_MS / 2);
    check_dated((struct ps_stamp){then / PS_US, PS_US}, then + PS_US / 2, PS_US / 2);
    check_dated((struct ps_stamp){then + REALTIME_OFFSET, 1}, then + 1, 1);
    check_dated((struct ps_stamp){(uint32_t)((then + REALTIME_OFFSET) / PS_MS), PS_MS},
                then + 250 * PS_US, PS_MS / 2);

    const struct ps_stamp useless[] = {
        {0, PS_MS}, {0, PS_US}, {12345, PS_MS}, {NOW / PS_MS + 2, PS_MS}, {UINT64_MAX, PS_US}};
    for (size_t i = 0; i < sizeof(useless) / sizeof(*useless); i++)
        check_dated(useless[i], NOW - 8 * PS_MS, 8 * PS_MS);
}

static void test_a_coarse_clock_widens_the_error(void)
{
    struct ps_arrival coarse = arrival;
    coarse.stamp_lag_ns = PS_MS;
    struct ps_dated dated = ps_date((struct ps_stamp){NOW / PS_MS - 5, PS_MS}, &coarse);
    CHECK_EQUAL(dated.time_ns, NOW - 4 * PS_MS);
    CHECK_EQUAL(dated.error_ns, PS_MS);
}

static void test_milliseconds_wrap(void)
{
    const int64_t wrap_ns = (INT64_C(1) << 32) * PS_MS;
    struct ps_arrival after_wrap = {wrap_ns - 9 * PS_MS, wrap_ns + 2 * PS_MS, REALTIME_OFFSET, 0};
    CHECK_EQUAL(ps_date((struct ps_stamp){UINT32_MAX, PS_MS}, &after_wrap).time_ns,
                wrap_ns - PS_MS / 2);
}

static void add(struct ps_journal *journal, int64_t time_ms, enum ps_input_kind kind, bool is_press)
{
    ps_journal_add(journal,
                   &(struct ps_input_event){time_ms * PS_MS, 0, time_ms * PS_MS, kind, is_press});
}

static void test_each_event_goes_to_one_frame(void)
{
    struct ps_journal *journal = ps_journal_create();
    add(journal, 1, PS_INPUT_KEY, true);
    struct ps_journal_reader reader = ps_journal_open(journal);
    add(journal, 25, PS_INPUT_GAMEPAD, true);
    add(journal, 12, PS_INPUT_MOTION, false);
    add(journal, 13, PS_INPUT_BUTTON, true);
    add(journal, 15, PS_INPUT_BUTTON, true);
    add(journal, 17, PS_INPUT_KEY, false);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 10 * PS_MS).time_ns, 0);

    struct ps_input input = ps_journal_take(journal, &reader, 20 * PS_MS);
    CHECK(input.time_ns == 12 * PS_MS && input.kind == PS_INPUT_MOTION);
    CHECK(input.press_ns == 13 * PS_MS && input.click_ns == 15 * PS_MS);
    CHECK_EQUAL(input.last_ns, 17 * PS_MS);

    /* It came too late for the frame that it was in time for. */
    add(journal, 19, PS_INPUT_KEY, false);
    input = ps_journal_take(journal, &reader, 30 * PS_MS);
    CHECK(input.time_ns == 19 * PS_MS && input.press_ns == 25 * PS_MS && !input.click_ns);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 40 * PS_MS).time_ns, 0);

    for (int i = 0; i <= PS_JOURNAL_EVENTS; i++)
        add(journal, 50 + i, PS_INPUT_MOTION, false);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 20 * PS_SECOND).time_ns, 0);
    add(journal, 20001, PS_INPUT_KEY, true);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 21 * PS_SECOND).time_ns, 20001 * PS_MS);
    free(journal);
}

static enum ps_hotkey tap(struct ps_hotkeys *hotkeys, uint32_t code)
{
    enum ps_hotkey found = ps_hotkeys_feed(hotkeys, code, true);
    CHECK_EQUAL(ps_hotkeys_feed(hotkeys, code, true), PS_HOTKEY_COUNT);
    CHECK_EQUAL(ps_hotkeys_feed(hotkeys, code, false), PS_HOTKEY_COUNT);
    return found;
}

static void test_chords(void)
{
    struct ps_settings settings;
    ps_settings_init(&settings);
    const char *const bad[] = {"F25", "Shift", "Shift+", "+F2", "F2+Shift", "Hyper+A", "Ctrl+off"};
    for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
        CHECK(!ps_settings_parse(&settings, PS_SETTING_KEY_MARK, bad[i]));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_HUD, "Off"));
    ps_settings_imply(&settings);
    CHECK(!ps_choice(&settings, PS_SETTING_HOTKEYS));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_MARK, "Page Up"));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_SAVE, " ctrl + SHIFT + page_up "));
    ps_settings_imply(&settings);

    struct ps_hotkeys hotkeys = ps_hotkeys_of(&settings);
    CHECK_EQUAL(tap(&hotkeys, KEY_F6), PS_HOTKEY_COUNT);
    ps_hotkeys_feed(&hotkeys, KEY_LEFTSHIFT, true);
    ps_hotkeys_feed(&hotkeys, KEY_RIGHTSHIFT, true);
    ps_hotkeys_feed(&hotkeys, KEY_LEFTSHIFT, false);
    CHECK_EQUAL(tap(&hotkeys, KEY_F6), PS_HOTKEY_CAPTURE);
    CHECK_EQUAL(tap(&hotkeys, KEY_F10), PS_HOTKEY_COUNT);
    CHECK_EQUAL(tap(&hotkeys, 0), PS_HOTKEY_COUNT);
    CHECK_EQUAL(tap(&hotkeys, KEY_PAGEUP), PS_HOTKEY_MARK);
    ps_hotkeys_feed(&hotkeys, KEY_LEFTCTRL, true);
    CHECK_EQUAL(tap(&hotkeys, KEY_PAGEUP), PS_HOTKEY_SAVE);
    ps_hotkeys_release_all(&hotkeys);
    CHECK_EQUAL(tap(&hotkeys, KEY_F6), PS_HOTKEY_COUNT);
}

static void test_nothing_of_an_ordinary_key_is_kept(void)
{
    struct ps_journal *journals[2] = {ps_journal_create(), ps_journal_create()};
    const uint32_t codes[2] = {KEY_A, KEY_Q};
    struct ps_heard heard = {PS_INPUT_KEY, true, {NOW / PS_MS - 1, PS_MS}, &arrival, false};
    for (int i = 0; i < 2; i++) {
        struct ps_hearing hearing = {.journal = journals[i]};
        ps_hear_key(&hearing, &heard, codes[i]);
        CHECK_EQUAL(journals[i]->count, 0);
        ps_hear_focus(&hearing, true);
        ps_hear_key(&hearing, &heard, codes[i]);
        CHECK(journals[i]->count == 1 && !hearing.hotkeys.held_modifiers);
    }
    CHECK(memcmp(journals[0]->events, journals[1]->events,
                 offsetof(struct ps_input_event, is_press) + 1) == 0);
    free(journals[0]);
    free(journals[1]);
}

static int hotkeys_heard;

static void count_hotkey(struct ps_hearing *hearing, enum ps_hotkey hotkey)
{
    (void)hearing, (void)hotkey;
    hotkeys_heard++;
}

static void test_two_windows_with_focus_act_once(void)
{
    struct ps_hearing hearings[2];
    for (int i = 0; i < 2; i++) {
        hearings[i] =
            (struct ps_hearing){.on_hotkey = count_hotkey, .hotkeys.chords = {{KEY_F2, 0}}};
        ps_hear_focus(&hearings[i], true);
    }
    for (int windows = 2; windows > 0; windows--) {
        for (int i = 0; i < windows; i++) {
            ps_hear_key(&hearings[i], &(struct ps_heard){.is_press = true}, KEY_F2);
            ps_hear_key(&hearings[i], &(struct ps_heard){.is_press = false}, KEY_F2);
        }
        ps_hearing_finish(&hearings[windows - 1]);
    }
    CHECK_EQUAL(hotkeys_heard, 2);
}

#define SWAPCHAIN 7

static struct ps_frame_key reflex(uint64_t id)
{
    return (struct ps_frame_key){PS_FROM_LOW_LATENCY, SWAPCHAIN, id};
}

static int64_t present(struct ps_markers *markers, uint64_t swapchain, uint64_t present_id)
{
    struct ps_frame frame = {.app_id = present_id};
    ps_markers_take(markers, swapchain, &frame);
    return frame.marker_ns[PS_MARKER_INPUT_SAMPLE];
}

/* As under vkd3d-proton, it runs ahead of the presenting thread. */
static void *game_thread(void *markers)
{
    for (uint64_t id = 1; id <= 3; id++) {
        ps_markers_set(markers, reflex(id), PS_MARKER_INPUT_SAMPLE, 100 + (int64_t)id);
        ps_markers_announce(markers, reflex(id), false);
    }
    struct ps_frame_key unnumbered = {PS_FROM_ANTI_LAG, 0, UINT64_MAX};
    ps_markers_set(markers, unnumbered, PS_MARKER_INPUT_SAMPLE, 999);
    ps_markers_announce(markers, unnumbered, false);
    return NULL;
}

static void test_markers_from_another_thread(void)
{
    struct ps_markers *markers = ps_markers_create();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, game_thread, markers) == 0);
    pthread_join(thread, NULL);

    CHECK_EQUAL(present(markers, SWAPCHAIN, 0), 0);
    CHECK_EQUAL(present(markers, SWAPCHAIN + 1, 1), 0);
    ps_markers_announce(markers, reflex(1), true);
    CHECK_EQUAL(present(markers, SWAPCHAIN, 2), 101);
    /* A generated frame bears the same id, and a present without a bracket none. */
    ps_markers_announce(markers, reflex(1), true);
    CHECK_EQUAL(present(markers, SWAPCHAIN, 3), 0);
    CHECK_EQUAL(present(markers, SWAPCHAIN, 3), 0);
    ps_markers_announce(markers, reflex(2), true);
    CHECK_EQUAL(present(markers, SWAPCHAIN, 0), 102);
    free(markers);
}

int main(void)
{
    test_a_stamp_is_believed_only_on_a_clock_that_fits();
    test_a_coarse_clock_widens_the_error();
    test_milliseconds_wrap();
    test_each_event_goes_to_one_frame();
    test_chords();
    test_nothing_of_an_ordinary_key_is_kept();
    test_two_windows_with_focus_act_once();
    test_markers_from_another_thread();
    return 0;
}
