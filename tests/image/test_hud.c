/* What the HUD says about known frames, and how it is laid out. */
#include "base/memory.h"
#include "check.h"
#include "hud/election.h"
#include "hud/panel.h"
#include "image/turn.h"

#define REFRESH_NS (PS_SECOND / 60)

static struct ps_history history;
static struct ps_hud_facts facts;
static struct ps_settings settings;
static struct ps_view view;
static struct ps_stream stream;
static struct ps_resolved_frame next;

static void begin(enum ps_stage stage)
{
    ps_history_clear(&history);
    facts = (struct ps_hud_facts){.size = PS_HUD_FULL};
    stream = (struct ps_stream){.facts.stages = stage == PS_STAGE_NONE ? 0 : PS_STAGE_BIT(stage)};
    next = (struct ps_resolved_frame){.frame.present.begin_ns = 100 * PS_SECOND};
}

/* Each frame is shown 25 ms after its present. */
static void play(int frames, int64_t interval_ns, enum ps_status status)
{
    enum ps_stage stage = ps_display_stage(stream.facts.stages);

    while (frames--) {
        next.frame.present.end_ns = next.frame.present.begin_ns += interval_ns;
        next.outcome.status = status;
        bool is_timed = status == PS_DISPLAYED || stage == PS_STAGE_WAIT_END;
        if (stage != PS_STAGE_NONE)
            next.outcome.stage_ns[stage] = is_timed ? next.frame.present.begin_ns + 25 * PS_MS : 0;
        ps_history_add(&history, &stream, &next);
        next.frame.number++;
        next.input = (struct ps_input){0};
        next.stalls = (struct ps_stalls){0};
    }
    history.all_due = 0;
    ps_history_analyse(&history);
    ps_view_init(&view, &history, &facts);
}

static const char *row(const char *label)
{
    for (int i = 0; i < view.row_count; i++) {
        if (strcmp(view.rows[i].label, label) == 0)
            return view.rows[i].value;
    }
    return NULL;
}

static void check_displayed_rate(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    play(1, REFRESH_NS, PS_DISPLAYED);
    CHECK_TEXT(view.rate, "-");
    for (int i = 0; i < 300; i++) {
        play(3, REFRESH_NS / 4, PS_DISCARDED);
        play(1, REFRESH_NS / 4, PS_DISPLAYED);
    }
    CHECK_TEXT(view.rate, "60.0");
    CHECK_TEXT(view.rate_label, "fps displayed");
    CHECK_TEXT(row("Present to screen"), "25.0 ms");
    CHECK_TEXT(view.graph.title, "Time on screen");
    CHECK_TEXT(view.graph.longest, "max 16.7 ms");
    CHECK_EQUAL(view.rows_above_graph, 1);

    /* A frame of unknown fate may have been shown, so the gap is no long frame. */
    play(5, REFRESH_NS, PS_UNKNOWN);
    play(5, REFRESH_NS, PS_DISPLAYED);
    CHECK_TEXT(view.rate, "60.0");
    CHECK_TEXT(view.graph.longest, "max 16.7 ms");

    play(20000, PS_SECOND / 12500, PS_DISPLAYED);
    CHECK_TEXT(view.rate, "12500");
    play(1, 3600 * PS_SECOND, PS_DISPLAYED);
    CHECK_TEXT(view.rate, "0.0");
}

static void check_low_latency(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    stream.refresh.duration_ns = REFRESH_NS;
    play(10, REFRESH_NS, PS_DISPLAYED);
    CHECK(!row("Low latency saves") && !row("Missed refreshes"));
    next.frame.unheld_ns = 55 * PS_MS;
    for (int i = 0; i < 100; i++) {
        next.frame.aim_ns = next.frame.present.begin_ns + REFRESH_NS + 25 * PS_MS;
        play(1, i == 50 ? 3 * REFRESH_NS : REFRESH_NS, PS_DISPLAYED);
    }
    CHECK_TEXT(row("Low latency saves"), "~30.0 ms");
    CHECK_TEXT(row("Missed refreshes"), "2 of 102");
}

static void check_what_is_not_measured(void)
{
    begin(PS_STAGE_NONE);
    next.input = (struct ps_input){.time_ns = 99 * PS_SECOND, .response_to_ns = 99 * PS_SECOND};
    play(100, 10 * PS_MS, PS_UNKNOWN);
    CHECK_TEXT(view.rate, "100.0");
    CHECK_TEXT(view.rate_label, "fps presented");
    CHECK_TEXT(view.graph.title, "Between presents");
    CHECK_EQUAL(view.rows_above_graph, 0);

    begin(PS_STAGE_WAIT_END);
    play(100, 10 * PS_MS, PS_UNKNOWN);
    CHECK_TEXT(view.rate_label, "fps presented");
    CHECK_TEXT(row("Present to screen"), "~25.0 ms");

    begin(PS_STAGE_PIXEL_OUT);
    next.outcome.estimate = PS_ESTIMATE_RELEASE;
    next.input.time_ns = next.frame.present.begin_ns;
    play(100, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(view.rate_label, "fps displayed");
    CHECK_TEXT(row("Present to screen"), "~25.0 ms");
    CHECK_TEXT(row("Input to screen"), "> ~35.0 ms");

    begin(PS_STAGE_PIXEL_OUT);
    next.outcome.estimate = PS_ESTIMATE_XWAYLAND;
    play(100, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(view.rate_label, "fps presented");
    CHECK_TEXT(row("Present to screen"), "> 25.0 ms");

    begin(PS_STAGE_PIXEL_OUT);
    play(100, 10 * PS_MS, PS_DISPLAYED);
    play(110, 10 * PS_MS, PS_UNKNOWN);
    CHECK_TEXT(view.rate_label, "fps presented");
    CHECK_EQUAL(view.rows_above_graph, 0);
}

static void check_break_is_no_long_frame(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    play(100, 10 * PS_MS, PS_DISPLAYED);
    next.frame.number += 50;
    next.frame.present.begin_ns += 500 * PS_MS;
    play(10, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(view.graph.longest, "max 10.0 ms");
}

static void check_input(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    play(10, 10 * PS_MS, PS_DISPLAYED);
    next.input.time_ns = next.frame.present.begin_ns + 3 * PS_MS;
    next.input.response_to_ns = next.frame.present.begin_ns - 20 * PS_MS;
    play(1, 10 * PS_MS, PS_DISCARDED);
    CHECK(!row("Input to screen") && !row("Last response"));
    play(3, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("Input to screen"), "> 42.0 ms");
    CHECK_TEXT(row("Last response"), "65.0 ms");
    play(1100, 10 * PS_MS, PS_DISPLAYED);
    play(1, 10 * PS_MS, PS_DISPLAYED);
    CHECK(!row("Input to screen") && !row("Last response"));
}

static void check_refresh(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    stream.refresh = (struct ps_refresh){16683350, PS_REFRESH_FIXED};
    play(10, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("Refresh"), "59.9 Hz, fixed");
    stream.refresh = (struct ps_refresh){PS_SECOND / 144, PS_REFRESH_UNKNOWN};
    play(10, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("Refresh"), "144.0 Hz");
    stream.refresh.mode = PS_REFRESH_VARIABLE;
    play(10, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("Refresh"), "100 of 144 Hz, variable");
    play(50, 30 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("Refresh"), "up to 144 Hz, variable");
}

static void play_hitch(void)
{
    play(300, REFRESH_NS, PS_DISPLAYED);
    next.stalls.own[PS_STALL_COMPILE] = (struct ps_stall){33 * PS_MS, 1};
    play(1, 50 * PS_MS, PS_DISPLAYED);
    play(125, REFRESH_NS, PS_DISPLAYED);
}

static void check_hitch(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    play_hitch();
    CHECK_TEXT(row("Last hitch"), "50 ms, 2 s ago");
    CHECK_TEXT(row("Cause"), "pipeline compile");
    CHECK_TEXT(view.graph.longest, "max 50.0 ms");
    int marked = 0;
    for (int i = 0; i < PS_GRAPH_SLICES; i++) {
        marked += view.graph.is_hitch[i];
        CHECK_NEAR(view.graph.heights[i], view.graph.is_hitch[i] ? 192 : 64, 1);
    }
    CHECK_EQUAL(marked, 3);

    facts.size = PS_HUD_COMPACT;
    play(1, REFRESH_NS, PS_DISPLAYED);
    CHECK(!view.graph.title && view.row_count == 1);
}

static void check_culprit(void)
{
    struct ps_sample close_up;

    begin(PS_STAGE_NONE);
    play(300, 10 * PS_MS, PS_UNKNOWN);
    play(1, 60 * PS_MS, PS_UNKNOWN);
    ps_sample_init(&close_up, (double)next.frame.present.begin_ns + 1);
    close_up.values[PS_PRESENTED] = close_up.time - 1;
    close_up.values[PS_SPAN] = close_up.values[PS_FRAME] = 60 * NS_PER_MS;
    close_up.values[PS_USUAL_FRAME] = 10 * NS_PER_MS;
    close_up.values[PS_FROZEN] = 0;

    struct ps_thread *thread = ps_sample_add_thread(&close_up);
    snprintf(thread->name, sizeof(thread->name), "game");
    snprintf(thread->wait_name, sizeof(thread->wait_name), "textures.pak");
    thread->presents = true;
    thread->waited_on = PS_WAIT_FILE;
    thread->values[PS_THREAD_RUNNING] = 0;
    thread->values[PS_THREAD_STORAGE] = 50 * NS_PER_MS;
    ps_history_add_sample(&history, &close_up);
    play(100, 10 * PS_MS, PS_UNKNOWN);
    CHECK_TEXT(row("Cause"), "storage");
    CHECK_TEXT(row("Thread"), "game");
    CHECK_TEXT(row("Waited on"), "textures.pak");
}

/* The app waits in its present for the GPU. */
static void play_work(int frames, int64_t app_ms, int64_t gpu_ms)
{
    stream.facts.stages = 0;
    while (frames--) {
        int64_t jitter_ns = (int64_t)(next.frame.number * next.frame.number % 97) * 10 * PS_US;
        int64_t begin_ns = next.frame.present.end_ns + app_ms * PS_MS + jitter_ns;

        next.frame.present = (struct ps_span){begin_ns, begin_ns + gpu_ms * PS_MS};
        next.frame.mode = PS_MODE_IMMEDIATE;
        next.gpu = (struct ps_gpu_work){.span = next.frame.present, .busy_ns = gpu_ms * PS_MS};
        ps_history_add(&history, &stream, &next);
        ps_history_analyse(&history);
        next.frame.number++;
    }
    ps_view_init(&view, &history, &facts);
}

static void check_bottleneck(void)
{
    begin(PS_STAGE_NONE);
    play_work(200, 1, 12);
    CHECK_TEXT(row("Bottleneck"), "GPU-bound");
    play_work(500, 12, 1);
    CHECK_TEXT(row("Bottleneck"), "CPU-bound");
    history.machine.is_translated = true;
    play_work(100, 12, 1);
    CHECK(!row("Bottleneck"));
    history.machine.is_translated = false;
}

static void check_text_stays_text(void)
{
    const struct ps_font *font = &ps_typefaces[0].text;
    uint8_t odd[20][100] = {{0}}, plain[20][100] = {{0}};
    ps_draw_text(&(struct ps_canvas){odd[0], 100, 20}, -3, 8, font, PS_INK_RED,
                 "W\xc3\xa9\n\xf0\x9f\x8e\xae%s\x7f\xff\xff and more than fits");
    ps_draw_text(&(struct ps_canvas){plain[0], 100, 20}, -3, 8, font, PS_INK_RED,
                 "W???%s??? and more than fits");
    CHECK(memcmp(odd, plain, sizeof(odd)) == 0);
    CHECK(memchr(odd, PS_SOLID(PS_INK_RED), sizeof(odd)));
}

static void fill_every_row(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    facts.is_recording = true;
    facts.sign = PS_SIGN_SAVED;
    stream.refresh = (struct ps_refresh){PS_SECOND / 360, PS_REFRESH_VARIABLE};
    play_hitch();
    next.input.time_ns = next.input.response_to_ns = next.frame.present.begin_ns;
    play(1, REFRESH_NS, PS_DISPLAYED);
    history.all.bound = PS_BOUND_LIMITER;
    memset(history.last_hitch.thread, 'W', PS_THREAD_NAME_SIZE - 1);
    ps_view_init(&view, &history, &facts);
    CHECK_EQUAL(view.row_count, 8);
}

/* Every pixel of the area is drawn, its edges are clear, and it lies within the image. */
static VkRect2D drawn_on(uint32_t width, uint32_t height)
{
    struct ps_panel panel = ps_panel_for((VkExtent2D){width, height}, &settings, view.row_count);
    size_t size = (size_t)panel.largest.width * panel.largest.height;
    struct ps_canvas canvas = {malloc(size), (int)panel.largest.width, (int)panel.largest.height};
    CHECK(canvas.shades);
    memset(canvas.shades, 0xff, size);
    VkRect2D area = ps_panel_draw(&panel, &view, &canvas);
    CHECK(area.offset.x + area.extent.width <= width);
    CHECK(area.offset.y + area.extent.height <= height);
    CHECK(area.extent.width <= panel.largest.width && area.extent.height <= panel.largest.height);
    for (uint32_t y = 0; y < area.extent.height; y++) {
        const uint8_t *line = &canvas.shades[y * panel.largest.width];
        CHECK(!memchr(line, 0xff, area.extent.width));
        CHECK(line[2] == PS_BACKGROUND && line[canvas.width - 3] == PS_BACKGROUND);
    }
    free(canvas.shades);
    return area;
}

static void check_layout(void)
{
    fill_every_row();
    static const VkExtent2D screens[] = {{1280, 720},  {1280, 800},  {1920, 1080}, {1080, 1920},
                                         {2560, 1440}, {5120, 1440}, {3840, 2160}};
    for (size_t i = 0; i < PS_COUNT(screens); i++) {
        double side = (double)ps_min(screens[i].width, screens[i].height);
        VkRect2D area = drawn_on(screens[i].width, screens[i].height);
        CHECK_NEAR(ps_panel_for(screens[i], &settings, 0).face->text.em / side, 1.0 / 58, 0.0012);
        CHECK_NEAR(area.extent.height / side, 0.33, 0.04);
    }
    for (uint32_t side = 1; side < 300; side += 4)
        CHECK_EQUAL(drawn_on(side, 1000).extent.width > 0, side > 13);
    CHECK_EQUAL(drawn_on(1000, 20).extent.height, 7);

    facts.size = PS_HUD_OFF;
    play(1, REFRESH_NS, PS_DISPLAYED);
    CHECK_TEXT(view.sign, "Capture saved");
    CHECK(drawn_on(1280, 720).extent.width < 150 && drawn_on(1280, 720).extent.height < 35);
    facts.sign = PS_SIGN_NONE;
    play(1, REFRESH_NS, PS_DISPLAYED);
    CHECK_EQUAL(drawn_on(1280, 720).extent.width, 0);
}

static void check_rendered_rate(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    for (int i = 0; i < 300; i++) {
        next.frame.is_generated = i % 2 == 0;
        play(1, 10 * PS_MS, PS_DISPLAYED);
    }
    CHECK_TEXT(view.rate, "100.0");
    CHECK_TEXT(view.rows[0].label, "Rendered");
    CHECK_TEXT(view.rows[0].value, "50.0 fps");
}

static int rejections;

static void reject(const char *name, int length)
{
    CHECK(strncmp(name, "fp,", 3) == 0 && length == 2);
    rejections++;
}

static void check_choice_of_rows(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    facts.rows = ps_choose_rows(" Low-1-FPS,fp,,graph fps,displayed_fps,fps,frame_time_max_ms,"
                                "queue_depth,gpu_time_ms,last_hitch,",
                                reject);
    CHECK_EQUAL(rejections, 1);
    play(50, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("1% low"), "no data");
    for (int i = 0; i < 10; i++) {
        play(19, 10 * PS_MS, PS_DISPLAYED);
        play(1, 25 * PS_MS / 2, PS_DISPLAYED);
    }
    CHECK_TEXT(row("1% low"), "80.0 fps");
    CHECK_TEXT(row("Longest frame time"), "12.5 ms");
    CHECK_TEXT(row("Queue depth"), "3.0");
    CHECK_TEXT(row("GPU time"), "no data");
    CHECK_TEXT(row("Last hitch"), "none");
    CHECK_TEXT(view.rows[1].label, "Presented");
    CHECK(view.rows_above_graph == 1 && view.rows_above_heading == 2 && view.row_count == 6);
}

static void read_sensors(const struct ps_sample *values)
{
    struct ps_sample reading = *values;
    reading.time = (double)(next.frame.present.begin_ns + 10 * PS_MS);
    reading.values[PS_SPAN] = reading.values[PS_CPU_READ] = 1;
    ps_history_add_sample(&history, &reading);
    play(10, 10 * PS_MS, PS_DISPLAYED);
}

static void check_every_row(void)
{
    begin(PS_STAGE_PIXEL_OUT);
    for (enum ps_row_id id = 0; id < PS_ROW_COUNT; id++) {
        struct ps_row_choice one = ps_choose_rows(ps_row_name(id), NULL);
        CHECK(one.count == 1 && one.ids[0] == id);
        facts.rows.ids[facts.rows.count++] = id;
    }
    play_hitch();
    CHECK_TEXT(row("Throttling"), "no data");

    struct ps_sample reading;
    double *values = reading.values;
    ps_sample_init(&reading, 0);
    values[PS_APP_GPU_PERCENT] = 97.4;
    values[PS_GPU_WATTS] = 180.26;
    values[PS_GPU_CELSIUS] = 71;
    values[PS_GPU_MHZ] = 2505;
    values[PS_VRAM_MIB] = 7680;
    values[PS_BATTERY_MINUTES] = 119.7;
    values[PS_GPU_POWER_LIMIT] = 0;
    read_sensors(&reading);
    CHECK(!row("GPU load"));
    CHECK_TEXT(row("App's GPU load"), "97%");
    CHECK_TEXT(row("GPU power"), "180.3 W");
    CHECK_TEXT(row("GPU temperature"), "71 °C");
    CHECK_TEXT(row("GPU clock"), "2505 MHz");
    CHECK_TEXT(row("VRAM"), "7.5 GiB");
    CHECK_TEXT(row("Battery time left"), "2 h 00 min");
    CHECK_TEXT(row("GPU throttling"), "none");
    CHECK_TEXT(row("CPU temperature"), "no data");

    values[PS_GPU_POWER_LIMIT] = values[PS_CPU_HEAT_LIMIT] = 1;
    values[PS_CPU_WATTS] = 50;
    read_sensors(&reading);
    CHECK_TEXT(row("Throttling"), "GPU power, CPU heat");
    CHECK_TEXT(row("CPU and GPU power"), "230.3 W");
    for (int i = 0; i < view.row_count; i++)
        CHECK(!strchr(view.rows[i].label, '_'));
    CHECK(drawn_on(1000, 10000).extent.height > 20u * view.row_count);

    /* A sensor that has stopped answering leaves no old value up. */
    play(600, 10 * PS_MS, PS_DISPLAYED);
    play(1, 10 * PS_MS, PS_DISPLAYED);
    CHECK_TEXT(row("GPU clock"), "no data");
}

static bool is_implied(const char *rows, enum ps_setting_id id)
{
    struct ps_settings asked;
    ps_settings_init(&asked);
    CHECK(ps_settings_parse(&asked, PS_SETTING_HUD, "full"));
    CHECK(ps_settings_parse(&asked, PS_SETTING_HUD_ROWS, rows));
    CHECK(ps_settings_parse(&asked, PS_SETTING_INPUT, "0"));
    ps_settings_imply(&asked);
    return ps_choice(&asked, id);
}

static void check_what_rows_turn_on(void)
{
    CHECK(!is_implied("fps,graph", PS_SETTING_SENSORS));
    CHECK(is_implied("fps,battery_watts", PS_SETTING_SENSORS));
    CHECK(!is_implied("gpu_percent", PS_SETTING_SLOW_SENSORS));
    CHECK(is_implied("gpu_celsius", PS_SETTING_SLOW_SENSORS));
    CHECK(is_implied("gpu_celsius", PS_SETTING_SENSORS));
    CHECK(is_implied("gpu_time_mean_ms", PS_SETTING_GPU));
    CHECK(!is_implied("input_latency_ms", PS_SETTING_INPUT));
}

static void check_position_and_scale(void)
{
    static const struct {
        const char *name;
        int x;
        bool is_low;
    } places[] = {{"top-left", 18, false},   {"top", 798, false},   {"top-right", 1578, false},
                  {"bottom-left", 18, true}, {"bottom", 798, true}, {"bottom-right", 1578, true}};
    fill_every_row();
    for (size_t i = 0; i < PS_COUNT(places); i++) {
        CHECK(ps_settings_parse(&settings, PS_SETTING_HUD_POSITION, places[i].name));
        VkRect2D area = drawn_on(1920, 1080);
        CHECK_EQUAL(area.offset.x, places[i].x);
        CHECK_EQUAL(area.offset.y, places[i].is_low ? 1080 - 18 - area.extent.height : 18);
        CHECK_EQUAL(drawn_on(100, 100).offset.x, 13);
    }
    for (int tenths = 5; tenths <= 30; tenths++) {
        settings.value[PS_SETTING_HUD_SCALE] = tenths / 10.0;
        CHECK_NEAR(drawn_on(1920, 1080).extent.width / 324.0 / (tenths / 10.0), 1, 0.12);
    }
    settings = (struct ps_settings){0};
}

/* In the order of Vulkan's bits: each turn clockwise, and then each after a mirror. */
static void check_turns(void)
{
    static const char *const images[] = {"abcdef", "daebfc", "fedcba", "cfbead", "cbafed",
                                         "fcebda", "defabc", "adbecf", "abcdef"};
    static const VkOffset2D corners[] = {{1, 4},  {14, 1}, {6, 14}, {4, 6}, {6, 4},
                                         {14, 6}, {1, 14}, {4, 1},  {1, 4}};
    uint8_t upright[] = "abc-def-";
    for (size_t i = 0; i < PS_COUNT(images); i++) {
        const VkRect2D area = {{1, 4}, {3, 2}};
        uint8_t shades[7] = {0};
        struct ps_canvas turned =
            ps_canvas_turn(&(struct ps_canvas){upright, 4, 2}, area.extent, 1u << i, shades);
        VkRect2D placed = ps_turn_area(1u << i, (VkExtent2D){10, 20}, area);
        CHECK_TEXT((char *)shades, images[i]);
        CHECK(turned.width == (i % 2 ? 2 : 3) && (int)placed.extent.width == turned.width);
        CHECK(placed.offset.x == corners[i].x && placed.offset.y == corners[i].y);
    }
}

/* Returns in how many of its presents the window was the main one. */
static int present(struct ps_election *election, uint64_t window, uint64_t pixels, int count)
{
    static int64_t now_ns;
    int won = 0;
    while (count--)
        won += ps_is_main_window(election, window, pixels, now_ns += 10 * PS_MS);
    return won;
}

static void check_main_window(void)
{
    enum {
        SPLASH = 1,
        GAME,
        POPUP,
        TWIN
    };
    struct ps_election election = {0};
    CHECK_EQUAL(present(&election, SPLASH, 100, 5), 5);
    for (int i = 0; i < 1000; i++) {
        CHECK_EQUAL(present(&election, GAME, 900, 1), 1);
        CHECK_EQUAL(present(&election, POPUP, 50, 3) + present(&election, TWIN, 900, 1), 0);
    }
    /* A resize, and then a window that idles beneath a popup. */
    ps_window_may_close(&election, GAME);
    CHECK_EQUAL(present(&election, POPUP, 50, 20), 0);
    CHECK_EQUAL(present(&election, GAME, 400, 1), 1);
    CHECK_EQUAL(present(&election, POPUP, 50, 310), 10);
    CHECK_EQUAL(present(&election, GAME, 400, 1), 1);
    ps_window_may_close(&election, GAME);
    CHECK_EQUAL(present(&election, TWIN, 400, 60), 10);
}

static void check_export(VkFormat name)
{
    uint8_t shades[2][32] = {{0}, {[3] = PS_SOLID(PS_INK_WHITE), [18] = PS_SOLID(PS_INK_WHITE)}};
    const struct ps_pixel_format *format = ps_pixel_format_of(name);
    struct ps_palette palette;
    char *pixels = malloc(2 * 19 * format->bytes);
    CHECK(pixels);
    ps_palette_init(&palette, format, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR);
    ps_canvas_export(&(struct ps_canvas){shades[0], 32, 2}, (VkExtent2D){19, 2}, &palette, pixels);
    for (int i = 0; i < 2 * 19; i++) {
        uint64_t pixel = 0;
        memcpy(&pixel, pixels + i * format->bytes, format->bytes);
        CHECK_NEAR(ps_channel_value(format, pixel, PS_GREEN), shades[i / 19][i % 19] ? 1 : 0.07,
                   0.01);
    }
    free(pixels);
}

int main(void)
{
    check_displayed_rate();
    check_low_latency();
    check_what_is_not_measured();
    check_break_is_no_long_frame();
    check_input();
    check_refresh();
    check_hitch();
    check_culprit();
    check_bottleneck();
    check_text_stays_text();
    check_layout();
    check_rendered_rate();
    check_choice_of_rows();
    check_every_row();
    check_what_rows_turn_on();
    check_position_and_scale();
    check_turns();
    check_main_window();
    check_export(VK_FORMAT_R5G6B5_UNORM_PACK16);
    check_export(VK_FORMAT_B8G8R8A8_SRGB);
    check_export(VK_FORMAT_R16G16B16A16_SFLOAT);
}
