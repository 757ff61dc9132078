/* The watched region: its setting, its signature, and scenes that could mislead the detector. */
#include "base/memory.h"
#include "check.h"
#include "watch/detector.h"

#include <presentscope/region.h>
#include <presentscope/settings.h>

#define FRAME_NS (10 * PS_MS)

static void check_setting(void)
{
    struct ps_settings settings;
    struct ps_region region;
    ps_settings_init(&settings);
    CHECK(ps_settings_parse(&settings, PS_SETTING_WATCH, " CENTER\r\n"));
    CHECK(ps_region_parse(&region, settings.watch));
    region = ps_region_within(region, 1920, 40);
    CHECK(region.x == 928 && region.y == 0 && region.width == 64 && region.height == 40);

    static const char *const bad[] = {
        "middle",   "1",       "1,2,3",     "1,2,3,4,5", "1,2,3,4,",  "1,2,0,4",         "1,,3,4",
        "-1,2,3,4", "1 2 3 4", "1,2,513,4", "1,2,3,513", "1.5,2,3,4", "4294967297,2,3,4"};
    for (size_t i = 0; i < PS_COUNT(bad); i++)
        CHECK(!ps_settings_parse(&settings, PS_SETTING_WATCH, bad[i]));
    CHECK_TEXT(settings.watch, "CENTER");

    CHECK(ps_settings_parse(&settings, PS_SETTING_WATCH, "100, 010, 512, 1"));
    CHECK(ps_region_parse(&region, settings.watch));
    CHECK_EQUAL(ps_region_within(region, 100, 100).width, 0);
    region = ps_region_within(region, 150, 100);
    CHECK(region.x == 100 && region.y == 10 && region.width == 50 && region.height == 1);
    CHECK(ps_settings_parse(&settings, PS_SETTING_WATCH, "Off"));
    CHECK_TEXT(settings.watch, "");
}

/* The distance from a dark region to one with a light square in its far corner. */
static float corner_change(VkFormat name, VkExtent2D extent, uint32_t side, double light)
{
    const struct ps_pixel_format *format = ps_pixel_format_of(name);
    char *pixels = calloc((size_t)extent.width * extent.height, format->bytes);
    uint64_t pixel = ps_pack_pixel(format, (double[]){light, light, light});
    struct ps_signature before, after;
    CHECK(pixels);
    ps_signature_take(&before, pixels, extent, format);
    for (uint32_t y = extent.height - side; y < extent.height; y++) {
        for (uint32_t x = extent.width - side; x < extent.width; x++)
            memcpy(pixels + (y * extent.width + x) * format->bytes, &pixel, format->bytes);
    }
    ps_signature_take(&after, pixels, extent, format);
    free(pixels);
    return ps_signature_distance(&before, &after);
}

static void check_signatures(void)
{
    const VkExtent2D usual = {64, 64};
    CHECK_EQUAL(corner_change(VK_FORMAT_B8G8R8A8_SRGB, usual, 64, 1), 255);
    CHECK_EQUAL(corner_change(VK_FORMAT_R5G6B5_UNORM_PACK16, usual, 64, 1), 255);
    CHECK_EQUAL(corner_change(VK_FORMAT_A2B10G10R10_UNORM_PACK32, usual, 64, 0.2), 51);
    CHECK_EQUAL(corner_change(VK_FORMAT_R16G16B16A16_SFLOAT, usual, 64, 3), 221);
    CHECK_EQUAL(corner_change(VK_FORMAT_B8G8R8A8_UNORM, usual, 1, 1), 0.5);
    CHECK_EQUAL(corner_change(VK_FORMAT_B8G8R8A8_UNORM, (VkExtent2D){1, 1}, 1, 1), 255);
    CHECK_NEAR(corner_change(VK_FORMAT_B8G8R8A8_UNORM, (VkExtent2D){512, 512}, 64, 1), 31.9, 0.1);
    for (uint32_t width = 1; width <= 512; width++)
        CHECK(corner_change(VK_FORMAT_B8G8R8A8_UNORM, (VkExtent2D){width, 3}, 0, 1) == 0);
}

/* One grey level fills the region, so a change is the difference between two levels. */
static struct scene {
    struct ps_detector detector;
    uint64_t frame;
    int64_t now_ns, press_ns, newest_press_ns;
    int level, noise, presses, answers;
    uint64_t answering_frame;
} scene;

static unsigned seed = 1;

static void show(int frames)
{
    while (frames--) {
        struct ps_sighting sighting = {.frame = ++scene.frame};
        sighting.present_ns = scene.now_ns += FRAME_NS;
        memset(&sighting.signature, scene.level + rand_r(&seed) % (scene.noise + 1),
               sizeof(sighting.signature));
        int64_t answered_ns = ps_detect(&scene.detector, &sighting, scene.press_ns);
        scene.press_ns = 0;
        if (answered_ns) {
            CHECK_EQUAL(answered_ns, scene.newest_press_ns);
            scene.answers++;
            scene.answering_frame = scene.frame;
        }
    }
}

static void begin(int noise)
{
    scene = (struct scene){.now_ns = PS_SECOND, .level = 50, .noise = noise};
    show(110);
}

static void press(void)
{
    scene.presses++;
    scene.press_ns = scene.newest_press_ns = scene.now_ns + PS_MS;
}

/* Returns whether this very frame counts as an answer. */
static bool step(int by)
{
    scene.level += by;
    show(1);
    return scene.answering_frame == scene.frame;
}

static bool answers_after(int frames, int by)
{
    press();
    show(frames);
    bool is_found = step(by);
    show(20);
    return is_found;
}

static void check_delays(void)
{
    for (int noise = 0; noise <= 20; noise += 10) {
        begin(noise);
        for (int i = 0; i < 100; i++)
            CHECK(answers_after(i % 5, i % 2 ? -120 : 120));
        CHECK_EQUAL(scene.answers, 100);
    }
    begin(0);
    CHECK(answers_after(48, 1));
    CHECK(!answers_after(51, 100));
}

static void check_learning_comes_first(void)
{
    scene = (struct scene){.now_ns = PS_SECOND};
    show(90);
    CHECK(!answers_after(2, 100));
    show(60);
    CHECK(answers_after(2, 100));

    scene.frame++;
    show(20);
    CHECK(!answers_after(2, -100));
}

static void check_answers_that_play_out(void)
{
    begin(0);
    for (int i = 0; i < 10; i++) {
        press();
        show(2);
        CHECK(step(100));
        for (int fade = 0; fade < 40; fade++)
            step(fade < 20 ? -4 : -1);
        show(20);
    }

    /* A light that stays on until the button is let go. */
    begin(0);
    for (int i = 0; i < 10; i++) {
        CHECK(answers_after(2, 100));
        show(50);
        step(-100);
        show(20);
    }
}

static void check_doubtful_answers(void)
{
    begin(4);
    press();
    scene.noise = 0;
    show(2);
    for (int by = 8; by <= 64; by *= 2)
        step(by);
    CHECK_EQUAL(scene.answers, 0);

    /* The second answer comes after a third press, and is not that one's. */
    begin(0);
    press();
    show(2);
    CHECK(!answers_after(2, 100));
    CHECK(!answers_after(1, -100));
    show(50);
    CHECK(answers_after(1, 100));

    /* What an earlier answer still does is no answer to the next press. */
    begin(0);
    press();
    CHECK(step(50));
    show(5);
    CHECK(!answers_after(1, 50));
}

static void check_large_change_is_forgotten(void)
{
    begin(0);
    step(100);
    show(100);
    CHECK(!answers_after(2, -100));
    show(350);
    /* The press before this one seemed to do nothing. */
    CHECK(!answers_after(2, 100));
    CHECK(answers_after(2, -100));
}

static void check_recovery_while_the_presses_go_on(void)
{
    begin(0);
    step(100);
    show(30);
    for (int i = 0; i < 20; i++) {
        bool is_found = answers_after(2 + i % 3, i % 2 ? 100 : -100);
        CHECK(is_found || i < 10);
        show(75);
    }
}

static void check_long_frame_in_steady_motion(void)
{
    scene = (struct scene){.now_ns = PS_SECOND};
    for (int i = 0; i < 120; i++)
        step(1);
    press();
    scene.now_ns += 9 * FRAME_NS;
    step(1);
    step(10);
    CHECK_EQUAL(scene.answers, 0);
}

/* The region jumps by itself about once in so many frames, and presses do nothing. */
static int invented(int noise, int jump_frames, bool is_regular, int press_frames)
{
    begin(noise);
    for (int frame = 0, next_press = 350; frame < 20000; frame++) {
        if (frame == next_press) {
            press();
            next_press += press_frames + rand_r(&seed) % press_frames;
        }
        bool jumps = (is_regular ? frame : rand_r(&seed)) % jump_frames == 0;
        step(!jumps ? 0 : scene.level > 100 ? -100 : 100);
    }
    return scene.answers;
}

static void check_scenes_that_move_by_themselves(void)
{
    int rare_presses = 0, rare_answers = 0;
    for (int press_frames = 10; press_frames <= 400; press_frames *= 2) {
        for (int jump_frames = 1; jump_frames <= 256; jump_frames *= 2) {
            CHECK_EQUAL(invented(0, jump_frames, true, press_frames), 0);
            CHECK_EQUAL(invented(60, jump_frames, true, press_frames), 0);
        }
        for (int jump_frames = 2; jump_frames <= 32; jump_frames *= 2)
            CHECK_EQUAL(invented(3, jump_frames, false, press_frames), 0);

        /* A jump after seconds of calm, just after one of the first presses, looks like any answer.
         */
        for (int jump_frames = 64; jump_frames <= 4096; jump_frames *= 2) {
            rare_answers += invented(3, jump_frames, false, press_frames);
            rare_presses += scene.presses;
        }
    }
    printf("with rare jumps, %d of %d presses got a false answer\n", rare_answers, rare_presses);
    CHECK(rare_answers * 2000 < rare_presses);
}

int main(void)
{
    check_setting();
    check_signatures();
    check_delays();
    check_learning_comes_first();
    check_answers_that_play_out();
    check_doubtful_answers();
    check_large_change_is_forgotten();
    check_recovery_while_the_presses_go_on();
    check_long_frame_in_steady_motion();
    check_scenes_that_move_by_themselves();
}
