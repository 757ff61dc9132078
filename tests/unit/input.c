/* Dating input events, tying them and markers to frames, and recognising hotkeys. */
#include "check.h"
#include "input/hearing.h"
#include "input/markers.h"

#include <presentscope/xkb.h>

#include <dlfcn.h>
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

static void test_a_flick_is_the_first_motion_after_a_rest(void)
{
    struct ps_journal *journal = ps_journal_create();
    struct ps_journal_reader reader = ps_journal_open(journal);
    journal->has_flicks = true;
    add(journal, 990, PS_INPUT_BUTTON, true);
    for (int time_ms = 1000; time_ms < 2000; time_ms += 100)
        add(journal, time_ms, PS_INPUT_MOTION, false);
    add(journal, 2200, PS_INPUT_MOTION, false);
    struct ps_input input = ps_journal_take(journal, &reader, 1050 * PS_MS);
    CHECK(input.press_ns == 1000 * PS_MS && input.click_ns == 990 * PS_MS);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 2100 * PS_MS).press_ns, 0);
    CHECK_EQUAL(ps_journal_take(journal, &reader, 2300 * PS_MS).press_ns, 2200 * PS_MS);
    free(journal);
}

static void check_step(const char *steps, const char *from, double wanted)
{
    struct ps_settings settings = {0};
    char next[PS_STEPS_SIZE];
    CHECK(ps_settings_parse(&settings, PS_SETTING_FPS_STEPS, steps));
    CHECK(ps_settings_parse(&settings, PS_SETTING_FPS, from));
    ps_next_step(&settings, next);
    CHECK(ps_settings_parse(&settings, PS_SETTING_FPS, next));
    CHECK(settings.value[PS_SETTING_FPS] == wanted);
}

static void test_steps(void)
{
    check_step("30, 59.94,auto", "30", 59.94);
    check_step("30, 59.94,auto", "59.940", PS_AUTO);
    check_step("30, 59.94,auto", "auto", 30);
    check_step("30, 60", "45", 30);
    check_step("60", "off", 60);
    check_step("60", "60", 0);
    CHECK(!ps_are_steps("30,,60") && !ps_are_steps("30 60") && !ps_are_steps("0,30,off"));
}

enum {
    SHIFT = 1,
    CTRL = 4,
    NONE = PS_HOTKEY_COUNT
};

/* With the system's own data of that layout. */
static void open_hotkeys(struct ps_hotkeys *hotkeys, struct ps_settings *settings,
                         const char *layout)
{
    __typeof__(xkb_keymap_new_from_names) *from_names =
        (__typeof__(from_names))dlsym(ps_xkb()->handle, "xkb_keymap_new_from_names");
    struct xkb_context *context = ps_xkb()->context_new(XKB_CONTEXT_NO_ENVIRONMENT_NAMES);
    struct xkb_keymap *keymap = from_names(context, &(struct xkb_rule_names){.layout = layout}, 0);
    ps_xkb()->context_unref(context);
    CHECK(keymap && !ps_hotkeys_open(hotkeys, settings));
    ps_hotkeys_feed(hotkeys, &(struct ps_key_news){PS_NEWS_OF_KEYMAP, .keymap = keymap});
}

static int tap(struct ps_hotkeys *hotkeys, uint32_t layout, uint32_t modifiers, uint32_t code)
{
    struct ps_key_news key = {PS_NEWS_OF_KEY, .key = {code, true}};
    ps_hotkeys_feed(hotkeys, &(struct ps_key_news){PS_NEWS_OF_MODIFIERS,
                                                   .modifiers = {modifiers, 0, 0, layout}});
    enum ps_hotkey found = ps_hotkeys_feed(hotkeys, &key);
    CHECK_EQUAL(ps_hotkeys_feed(hotkeys, &key), NONE);
    key.key.is_down = false;
    CHECK_EQUAL(ps_hotkeys_feed(hotkeys, &key), NONE);
    return found;
}

static void test_chords(void)
{
    struct ps_settings settings;
    ps_settings_init(&settings);
    const char *const bad[] = {"F36", "Shift", "Shift+", "+F2", "F2+Shift", "Hyper+A", "Ctrl+off"};
    for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
        CHECK(!ps_settings_parse(&settings, PS_SETTING_KEY_MARK, bad[i]));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_HUD, "Off"));
    ps_settings_imply(&settings);
    CHECK(!ps_choice(&settings, PS_SETTING_HOTKEYS));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_MARK, "Page Up"));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_SAVE, " ctrl + SHIFT + page_up "));
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_FPS, "Ctrl+F6"));

    struct ps_hotkeys hotkeys = {0};
    open_hotkeys(&hotkeys, &settings, "us");
    CHECK_EQUAL(tap(&hotkeys, 0, 0, KEY_F6), NONE);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT, KEY_F6), PS_HOTKEY_CAPTURE);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT | CTRL, KEY_F6), PS_HOTKEY_FPS);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT, KEY_F10), NONE);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT, 0), NONE);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT, UINT32_MAX), NONE);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT, KEY_PAGEUP), PS_HOTKEY_MARK);
    CHECK_EQUAL(tap(&hotkeys, 0, SHIFT | CTRL, KEY_PAGEUP), PS_HOTKEY_SAVE);
    ps_hotkeys_close(&hotkeys);
}

static bool marks(const char *chord, const char *layouts, uint32_t layout, uint32_t modifiers,
                  uint32_t code)
{
    struct ps_settings settings = {0};
    struct ps_hotkeys hotkeys = {0};
    CHECK(ps_settings_parse(&settings, PS_SETTING_KEY_MARK, chord));
    open_hotkeys(&hotkeys, &settings, layouts);
    int found = tap(&hotkeys, layout, modifiers, code);
    ps_hotkeys_close(&hotkeys);
    return found == PS_HOTKEY_MARK;
}

static void test_each_name_of_the_manual_is_its_key(void)
{
    // clang-format off
#define KEY(name) {#name, KEY_##name}
    static const struct {
        const char *name;
        uint32_t code;
    } keys[] = {
        KEY(F1), KEY(F12), KEY(F13), KEY(F19), KEY(F20), KEY(F24), KEY(INSERT), KEY(DELETE),
        KEY(HOME), KEY(END), KEY(PAGEUP), KEY(PAGEDOWN), KEY(UP), KEY(DOWN), KEY(LEFT), KEY(RIGHT),
        {"Print", KEY_SYSRQ}, KEY(SCROLLLOCK), KEY(PAUSE), {"Menu", KEY_COMPOSE},
        {"Escape", KEY_ESC}, KEY(TAB), KEY(SPACE), KEY(ENTER), KEY(BACKSPACE), KEY(KP0), KEY(KP9),
        KEY(KPPLUS), KEY(KPMINUS), KEY(KPASTERISK), KEY(KPSLASH), KEY(KPDOT), KEY(KPENTER), KEY(A),
        KEY(Z), KEY(0), KEY(9), KEY(GRAVE), KEY(MINUS), KEY(EQUAL), KEY(COMMA), KEY(DOT), KEY(SLASH),
    };
    // clang-format on
    for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
        CHECK_TEXT(marks(keys[i].name, "us", 0, 0, keys[i].code) ? keys[i].name : "", keys[i].name);
}

static void test_layouts(void)
{
    CHECK(marks("Ctrl+Z", "us,de", 0, CTRL, KEY_Z) && !marks("Ctrl+Z", "us,de", 0, CTRL, KEY_Y));
    CHECK(marks("Ctrl+Z", "us,de", 1, CTRL, KEY_Y) && !marks("Ctrl+Z", "us,de", 1, CTRL, KEY_Z));
    CHECK(marks("Ctrl+Z", "ru,de", 0, CTRL, KEY_Y) && marks("Ctrl+Z", "ru", 0, CTRL, KEY_Z));
    CHECK(marks("Shift+F8", "us,de", 1, SHIFT, KEY_F8) && marks("Grave", "ru", 0, 0, KEY_GRAVE));
    CHECK(marks("Ctrl++", "de", 0, CTRL, KEY_RIGHTBRACE) && marks("1", "fr", 0, 0, KEY_1));
    CHECK(marks("?", "de", 0, SHIFT, KEY_MINUS) && !marks("question", "de", 0, 0, KEY_MINUS));
    CHECK(marks("Cyrillic_EF", "ru", 0, 0, KEY_A) && marks("XF86AudioMute", "us", 0, 0, KEY_MUTE));
    CHECK(marks("Control_R", "us", 0, 0, KEY_RIGHTCTRL) && marks("KPDot", "de", 0, 0, KEY_KPDOT));
}

static int hotkeys_heard;

static void count_hotkey(struct ps_hearing *hearing, const struct ps_key_news *news)
{
    hotkeys_heard += ps_hearing_judge(hearing, news) != PS_HOTKEY_COUNT;
}

static void open_hearing(struct ps_hearing *hearing, struct ps_journal *journal)
{
    struct ps_settings settings = {.keys = {"F2"}};
    *hearing = (struct ps_hearing){.journal = journal, .on_news = count_hotkey};
    open_hotkeys(&hearing->hotkeys, &settings, "us");
}

static void test_nothing_of_an_ordinary_key_is_kept(void)
{
    struct ps_journal *journals[2] = {ps_journal_create(), ps_journal_create()};
    const uint32_t codes[2] = {KEY_A, KEY_Q};
    struct ps_heard heard = {PS_INPUT_KEY, true, {NOW / PS_MS - 1, PS_MS}, &arrival, false};
    for (int i = 0; i < 2; i++) {
        struct ps_hearing hearing;
        open_hearing(&hearing, journals[i]);
        ps_hear_key(&hearing, &heard, 0, codes[i]);
        CHECK_EQUAL(journals[i]->count, 0);
        ps_hear_focus(&hearing, true);
        ps_hear_key(&hearing, &heard, 0, codes[i]);
        CHECK_EQUAL(journals[i]->count, 1);
        for (int hotkey = 0; hotkey < PS_HOTKEY_COUNT; hotkey++)
            CHECK_EQUAL(hearing.hotkeys.keyboards[0].held[hotkey], 0);
        ps_hearing_finish(&hearing);
        ps_hotkeys_close(&hearing.hotkeys);
    }
    CHECK(memcmp(journals[0]->events, journals[1]->events,
                 offsetof(struct ps_input_event, is_press) + 1) == 0);
    free(journals[0]);
    free(journals[1]);
}

static void test_two_windows_with_focus_act_once(void)
{
    struct ps_hearing hearings[2];
    for (int i = 0; i < 2; i++) {
        open_hearing(&hearings[i], NULL);
        ps_hear_focus(&hearings[i], true);
    }
    for (int windows = 2; windows > 0; windows--) {
        for (int i = 0; i < windows; i++) {
            ps_hear_key(&hearings[i], &(struct ps_heard){.is_press = true}, 0, KEY_F2);
            ps_hear_key(&hearings[i], &(struct ps_heard){.is_press = false}, 0, KEY_F2);
        }
        ps_hearing_finish(&hearings[windows - 1]);
        ps_hotkeys_close(&hearings[windows - 1].hotkeys);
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
    test_a_flick_is_the_first_motion_after_a_rest();
    test_steps();
    /* A 64-bit system seldom has the library for a 32-bit build. */
    if (sizeof(void *) == 8 || ps_xkb()) {
        test_chords();
        test_each_name_of_the_manual_is_its_key();
        test_layouts();
        test_nothing_of_an_ordinary_key_is_kept();
        test_two_windows_with_focus_act_once();
    }
    test_markers_from_another_thread();
    return 0;
}
