/* An app whose picture answers each press a known number of frames after the one that read it. */
#include "answering.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_DELAY 16

struct switches switches = {
    .size = 128, .fps = 100, .presents = 1, .mode = VK_PRESENT_MODE_FIFO_KHR};

#define SWITCH(name, choices)                                                                      \
    {                                                                                              \
#name, offsetof(struct switches, name), choices                                            \
    }
static const struct option options[] = {
    SWITCH(window, "wayland x11"),
    SWITCH(size, NULL),
    SWITCH(mode, "immediate mailbox fifo"),
    SWITCH(format, "unorm srgb"),
    SWITCH(fps, NULL),
    SWITCH(delay, NULL),
    SWITCH(scene, "still noisy moving"),
    SWITCH(deaf, NULL),
    SWITCH(markers, "none header low_latency vkd3d anti_lag anti_lag_unnumbered"),
    SWITCH(stand_in_swapchain, NULL),
    SWITCH(reflex, NULL),
    SWITCH(presents, NULL),
    SWITCH(child, NULL),
    SWITCH(hidden, NULL),
    SWITCH(grab, NULL),
    SWITCH(turns, NULL),
    SWITCH(usage, "plain imageless alias flags2"),
    {0},
};

static uint64_t frame, awaited_frame = 8;
static bool flips[MOST_DELAY];

void must(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

void on_event(const char *what, uint32_t code, bool is_down)
{
    printf("{\"type\":\"event\",\"what\":\"%s\",\"code\":%u,\"down\":%d}\n", what, code, is_down);
    if (switches.turns ? strcmp(what, "motion") != 0 || code != (uint32_t)switches.turns : !is_down)
        return;
    uint64_t answer = frame + (uint64_t)switches.delay;
    flips[answer % MOST_DELAY] = !switches.deaf;
    printf("{\"type\":\"press\",\"frame\":%" PRIu64 ",\"answer\":%" PRIu64 ",\"read_ns\":%" PRId64
           "}\n",
           frame, answer, now_ns());
}

void on_focus(bool has_focus)
{
    printf("{\"type\":\"focus\",\"has_focus\":%s}\n", has_focus ? "true" : "false");
}

/* Unbuffered, so that poll() sees what is left. Returns false at the end of the input. */
static bool read_line(char *line, size_t size)
{
    memset(line, 0, size);
    for (size_t i = 0; i + 1 < size && read(STDIN_FILENO, &line[i], 1) == 1; i++) {
        if (line[i] == '\n')
            return true;
    }
    return false;
}

static bool obey_commands(void)
{
    for (char line[64]; poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0;) {
        if (!read_line(line, sizeof(line)))
            return false;
        if (strncmp(line, "frames ", 7) == 0) {
            awaited_frame = frame + strtoull(line + 7, NULL, 10);
        } else if (strncmp(line, "recreate", 8) == 0) {
            picture_replace_swapchain(strstr(line, "apart"));
        } else if (strcmp(line, "lock\n") == 0) {
            wayland_lock_pointer();
        } else if (strcmp(line, "load\n") == 0) {
            printf("{\"type\":\"loading\"}\n");
            read_line(line, sizeof(line));
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    static struct events unused;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++)
        option_parse(argv[i], options, &switches, "", &unused);
    must(switches.delay < MOST_DELAY, "a delay below 16");
    const struct window_system *system = switches.window ? &x11 : &wayland;
    picture_open(system);

    for (bool is_lit = false; obey_commands(); frame++) {
        int64_t begin_ns = now_ns();
        markers_simulate(frame + (uint64_t)switches.delay, system->read_events);
        is_lit ^= flips[frame % MOST_DELAY];
        flips[frame % MOST_DELAY] = false;
        if (switches.fps)
            sleep_until(begin_ns + (int64_t)(NS_PER_S / switches.fps));
        for (int i = 0; i < switches.presents; i++)
            picture_show(frame, is_lit);
        if (frame == awaited_frame)
            printf("{\"type\":\"reached\",\"frame\":%" PRIu64 "}\n", frame);
    }
    picture_close();
    system->close();
    return 0;
}
