/* The frame loop: events, the game's CPU time, acquire, GPU work, present. */
#include "app.h"

#include <inttypes.h>

static void finish_compiling(struct player *player)
{
    if (player->compiling)
        pthread_join(player->compiler, NULL);
    player->compiling = false;
}

static void change_mode(struct player *player, VkPresentModeKHR mode)
{
    bool listed = script.list_modes && mode != VK_PRESENT_MODE_IMMEDIATE_KHR &&
                  player->mode != VK_PRESENT_MODE_IMMEDIATE_KHR;
    player->mode = mode;
    for (unsigned i = 0; i < script.windows && !listed; i++)
        window_recreate(&player->windows[i], EVENT_RECREATE);
}

static void play_event(struct player *player, int kind, double value)
{
    struct window *window = &player->windows[(unsigned)value % (unsigned)script.windows];
    switch (kind) {
    case EVENT_CPU:
    case EVENT_GPU:
        break; /* they lengthen the frame's ordinary work */
    case EVENT_COMPILE:
    case EVENT_BACKGROUND_COMPILE:
        finish_compiling(player);
        player->compile_ns = from_ms(value);
        player->compiling = kind == EVENT_BACKGROUND_COMPILE;
        if (player->compiling)
            pthread_create(&player->compiler, NULL, render_compile, player);
        else
            render_compile(player);
        break;
    case EVENT_IDLE:
        CHECK(player->device->vk.QueueWaitIdle(player->queue));
        break;
    case EVENT_MODE:
        change_mode(player, (VkPresentModeKHR)value);
        break;
    case EVENT_RECREATE:
    case EVENT_RECREATE_APART:
    case EVENT_RECREATE_BADLY:
    case EVENT_NEW_SURFACE:
    case EVENT_RECONNECT:
        window_recreate(window, kind);
        break;
    case EVENT_MAXIMIZE:
        wayland_event(window, kind);
        window_recreate(window, EVENT_RECREATE);
        break;
    case EVENT_HIDE:
    case EVENT_SHOW:
    case EVENT_NEW_GLOBAL:
        if (script.surface == SURFACE_X11)
            x11_set_mapped(window, kind == EVENT_SHOW);
        else
            wayland_event(window, kind);
        break;
    case EVENT_KILL_COMPOSITOR:
        compositor_kill();
        break;
    case EVENT_SLOTS:
        feedback_set_slots(&player->windows[0], value);
        break;
    default:
        if (kind < EVENT_WORK)
            process_event(kind);
    }
}

static void play_events(struct player *player)
{
    for (size_t i = 0; i < script.events.count; i++)
        if (script.events.list[i].frame == player->frame)
            play_event(player, script.events.list[i].kind, script.events.list[i].value);
    if (script.churn)
        play_event(player, script.churn == CHURN_SURFACE ? EVENT_NEW_SURFACE : EVENT_RECREATE, 0);
    if (script.chaos && random_unit(&player->random) < script.chaos) {
        int kinds = EVENT_NEW_SURFACE - EVENT_IDLE + 1;
        int kind = EVENT_IDLE + (int)(random_unit(&player->random) * kinds);
        play_event(player, kind, (int)(random_unit(&player->random) * 4));
    }
}

/* As translation layers do, a frame starts only when an earlier one has been waited for. */
static void keep_latency(struct player *player, uint64_t frame)
{
    const struct window *window = &player->windows[0];
    uint64_t latency = script.latency;
    /* DXVK's game also waits, at the end of a frame, for the present of the one before. */
    uint64_t lead = script.engine == ENGINE_DXVK && latency > 2 ? 2 : latency;
    pthread_mutex_lock(&player->lock);
    while (!player->stopping &&
           (player->submitted + lead <= frame ||
            (window->waits_done < window->waits_queued &&
             window->waits[window->waits_done % COUNT(window->waits)].frame + latency <= frame)))
        pthread_cond_wait(&player->changed, &player->lock);
    pthread_mutex_unlock(&player->lock);
}

static void simulate(struct player *player, uint64_t frame)
{
    if (script.latency)
        keep_latency(player, frame);
    uint64_t random = ((uint64_t)script.seed << 32) + frame;
    double ms = script.cpu + script.jitter * random_unit(&random) + event_value(frame, EVENT_CPU);
    int64_t start = now_ns();
    report("{\"type\":\"input\",\"player\":%u,\"frame\":%" PRIu64 ",\"time_ns\":%" PRId64 "}",
           player->number, frame, start);
    if (script.work)
        real_events_play(player, frame);
    if (ms > 0)
        sleep_until(start + from_ms(ms));
}

static void publish(struct player *player, uint64_t *counter, uint64_t value)
{
    pthread_mutex_lock(&player->lock);
    *counter = value;
    pthread_cond_broadcast(&player->changed);
    pthread_mutex_unlock(&player->lock);
}

static void *run_game(void *argument)
{
    struct player *player = argument;
    for (uint64_t frame = 0; frame < script.frames; frame++) {
        simulate(player, frame);
        publish(player, &player->simulated, frame + 1);
    }
    return NULL;
}

static void await_game(struct player *player)
{
    pthread_mutex_lock(&player->lock);
    while (player->simulated <= player->frame)
        pthread_cond_wait(&player->changed, &player->lock);
    pthread_mutex_unlock(&player->lock);
}

static bool acquire_all(struct player *player)
{
    for (unsigned i = 0; i < script.windows; i++) {
        struct window *window = &player->windows[i];
        if (window_acquire(window, window->acquired[player->frame % IN_FLIGHT]) < 0)
            return false;
    }
    return true;
}

/* Returns false when the device is lost. */
static bool play_frame(struct player *player)
{
    uint64_t frame = player->frame;
    play_events(player);
    if (script.bench)
        return acquire_all(player) && present(player, VK_NULL_HANDLE) >= 0;

    render_throttle(player, frame);
    if (script.early_acquire && !acquire_all(player))
        return false;
    if (script.game_thread)
        await_game(player);
    else
        simulate(player, frame);
    if (!script.early_acquire && !acquire_all(player))
        return false;

    if (!script.ahead || frame == 0)
        render_work(player, frame);
    VkSemaphore rendered = render_to_windows(player);
    if (script.ahead && frame + 1 < script.frames)
        render_work(player, frame + 1);
    VkResult result = present(player, rendered);
    publish(player, &player->submitted, frame + 1);
    return result != VK_ERROR_DEVICE_LOST;
}

void *play(void *argument)
{
    struct player *player = argument;
    bool endless = script.end == END_EXIT_RACING && player->number > 0;
    if (script.game_thread)
        pthread_create(&player->game, NULL, run_game, player);
    int64_t start = now_ns();
    for (; player->frame < script.frames || endless; player->frame++) {
        if (script.fps)
            sleep_until(start + (int64_t)(player->frame * (NS_PER_S / script.fps)));
        if (!play_frame(player))
            break;
    }
    report("{\"type\":\"total\",\"presents\":%" PRIu64 ",\"elapsed_ns\":%" PRId64 "}",
           player->presents, now_ns() - start);
    if (script.pause)
        sleep_until(now_ns() + from_ms(script.pause));
    process_end();

    pthread_mutex_lock(&player->lock);
    player->stopping = true;
    pthread_cond_broadcast(&player->changed);
    pthread_mutex_unlock(&player->lock);
    if (script.game_thread)
        pthread_join(player->game, NULL);
    finish_compiling(player);
    for (unsigned i = 0; i < script.windows; i++)
        window_finish(&player->windows[i]);
    render_finish(player);
    return NULL;
}
