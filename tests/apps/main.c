/* scripted-app SWITCH...: does what its switches say, and prints what it saw as JSON lines. */
#include "app.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct script script = {
    .frames = 30,
    .mode = VK_PRESENT_MODE_FIFO_KHR,
    .images = 3,
    .in_flight = 2,
    .windows = 1,
    .threads = 1,
    .devices = 1,
    .instances = 1,
    .id_step = 1,
    .id_every = 1,
    .timing_every = 1,
    .slots = 16,
    .read_every = 1,
};

#define DESCRIBE_SWITCH(name, choices) {#name, offsetof(struct script, name), choices},
static const struct option options[] = {SWITCHES(DESCRIBE_SWITCH){0}};

static const struct {
    const char *name, *words[20];
} imitations[] = {
    {"dxvk",
     {"adapt", "ids=2", "wait", "fifo_only=waits", "latency=3", "game_thread", "early_acquire",
      "engine=DXVK", "timeline", "ahead", "submit2", "list_modes", "present_fences"}},
    {"dxvk-timing", {"dxvk", "timing=4", "swap_interval=1", "slots=16", "read_in_waiter"}},
    {"vkd3d",
     {"adapt", "ids=2", "wait", "fifo_only=ids", "latency=3", "game_thread", "ahead",
      "engine=vkd3d", "timeline", "submit2", "list_modes", "timing=4", "swap_interval=1",
      "slots=16", "read_in_waiter"}},
};

static void apply_word(const char *word)
{
    for (size_t i = 0; i < COUNT(imitations); i++) {
        if (strcmp(word, imitations[i].name) == 0) {
            for (const char *const *part = imitations[i].words; *part; part++)
                apply_word(*part);
            return;
        }
    }
    option_parse(word, options, &script, EVENT_KINDS, &script.events);
}

/* One write for each line, so that threads do not mix theirs and a kill loses none. */
void report(const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof(line) - 1, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
    if (write(STDOUT_FILENO, line, length) != length)
        abort();
}

void check_result(VkResult result, const char *call)
{
    if (result == VK_ERROR_DEVICE_LOST && script.end == END_EXIT)
        exit(3);
    if (result < 0) {
        fprintf(stderr, "scripted-app: %s from %s\n", vulkan_result_name(result), call);
        _Exit(3);
    }
}

double event_value(uint64_t frame, int kind)
{
    for (size_t i = 0; i < script.events.count; i++)
        if (script.events.list[i].frame == frame && script.events.list[i].kind == kind)
            return script.events.list[i].value;
    return 0;
}

static struct player players[MAX_PLAYERS];

/* As the destructor of a global object would. */
static void destroy_first_swapchain(void)
{
    const struct device *device = players[0].device;
    device->vk.DestroySwapchainKHR(device->handle, players[0].windows[0].swapchain, NULL);
}

static void run_players(const struct instance *instance)
{
    static struct device devices[MAX_PLAYERS];
    unsigned count = script.devices * script.threads, threads = script.threads;
    for (unsigned i = 0; i < script.devices; i++)
        device_init(&devices[i], instance);

    /* Windows are made here, so that their order is the same in every run. */
    for (unsigned i = 0; i < count; i++) {
        players[i] = (struct player){.device = &devices[i / threads],
                                     .number = i,
                                     .mode = (VkPresentModeKHR)script.mode,
                                     .random = (uint64_t)script.seed * MAX_PLAYERS + i,
                                     .pages = pages_create(),
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .changed = PTHREAD_COND_INITIALIZER};
        render_init(&players[i]);
        windows_init(&players[i]);
    }
    if (script.destroy_at_exit)
        atexit(destroy_first_swapchain);
    for (unsigned i = 1; i < count; i++)
        pthread_create(&players[i].thread, NULL, play, &players[i]);
    play(&players[0]);
    for (unsigned i = 1; i < count; i++)
        pthread_join(players[i].thread, NULL);

    for (unsigned i = 0; i < count; i++)
        pages_destroy(players[i].pages);
    for (unsigned i = 0; i < script.devices; i++)
        devices[i].vk.DestroyDevice(devices[i].handle, NULL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        apply_word(argv[i]);
    if (script.devices * script.threads > MAX_PLAYERS || script.windows > MAX_WINDOWS ||
        script.images > MAX_IMAGES || script.in_flight + script.ahead > IN_FLIGHT) {
        fputs("scripted-app: too many threads, windows, images or frames in flight\n", stderr);
        return 2;
    }
    process_prepare();

    /* With `overlap`, every other instance lives on through the life of the next. */
    static struct instance instances[2];
    for (unsigned round = 0; round < script.instances; round++) {
        bool kept = script.overlap && round % 2 == 0 && round + 1 < script.instances;
        instance_init(&instances[kept]);
        if (script.adapt)
            adapt_script(&instances[kept]);
        run_players(&instances[kept]);
        for (int i = 1; !kept && i >= 0; i--)
            instance_finish(&instances[i]);
        if (!kept && script.instances > 1)
            process_event(EVENT_MEMORY);
    }
    if (script.linger)
        sleep_until(now_ns() + from_ms(script.linger));
    if (script.thread_exit)
        pthread_exit(NULL);
    return 0;
}
