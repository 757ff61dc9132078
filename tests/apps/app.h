/*
 * The scripted app, whose switches README.md describes. A player is a thread that renders to its
 * own queue and windows; nothing of a player is shared except where a lock stands beside it.
 */
#ifndef APPS_APP_H
#define APPS_APP_H

#include "options.h"

#include <pthread.h>
#include <stdbool.h>
#include <vulkan_tables.h>

#define MAX_WINDOWS 4
#define MAX_PLAYERS 16
#define MAX_IMAGES 8
#define IN_FLIGHT 3

enum {
    API_1_3,
    API_1_1,
    API_1_0
};
enum {
    SURFACE_HEADLESS,
    SURFACE_XCB,
    SURFACE_X11,
    SURFACE_WAYLAND,
    SURFACE_PRESENTATION,
    SURFACE_DESKTOP
};
enum {
    READ_ALL,
    READ_COUNTED,
    READ_SHORT,
    READ_NEVER
};
enum {
    CHURN_NONE,
    CHURN_SWAPCHAIN,
    CHURN_SURFACE
};
enum {
    FIFO_ONLY_NONE,
    FIFO_ONLY_WAITS,
    FIFO_ONLY_IDS
};
enum {
    ENGINE_NONE,
    ENGINE_DXVK,
    ENGINE_VKD3D
};
enum {
    END_CLEAN,
    END_EXIT,
    END_EXIT_RACING,
    END_KILL,
    END_CRASH,
    END_QUICK,
    END_DISCONNECT
};

#define EVENT_KINDS                                                                                \
    "cpu gpu compile background-compile idle mode recreate recreate-apart recreate-badly "         \
    "new-surface slots fork signal-masks memory remove-logs "                                      \
    "maximize hide show reconnect new-global kill-compositor "                                     \
    "work read page-in shader real-compile lock awaited-compile unawaited-compile "                \
    "await await-network await-pipe await-sleeper await-worker wait cue"
enum {
    EVENT_CPU,
    EVENT_GPU,
    EVENT_COMPILE,
    EVENT_BACKGROUND_COMPILE,
    EVENT_IDLE,
    EVENT_MODE,
    EVENT_RECREATE,
    EVENT_RECREATE_APART,
    EVENT_RECREATE_BADLY,
    EVENT_NEW_SURFACE,
    EVENT_SLOTS,
    EVENT_FORK,
    EVENT_SIGNAL_MASKS,
    EVENT_MEMORY,
    EVENT_REMOVE_LOGS,
    EVENT_MAXIMIZE,
    EVENT_HIDE,
    EVENT_SHOW,
    EVENT_RECONNECT,
    EVENT_NEW_GLOBAL,
    EVENT_KILL_COMPOSITOR,
    EVENT_WORK,
    EVENT_READ,
    EVENT_PAGE_IN,
    EVENT_SHADER,
    EVENT_REAL_COMPILE,
    EVENT_LOCK,
    EVENT_AWAITED_COMPILE,
    EVENT_UNAWAITED_COMPILE,
    EVENT_AWAIT,
    EVENT_AWAIT_NETWORK,
    EVENT_AWAIT_PIPE,
    EVENT_AWAIT_SLEEPER,
    EVENT_AWAIT_WORKER,
    EVENT_WAIT,
    EVENT_CUE,
};

#define SWITCHES(X)                                                                                \
    X(frames, NULL)                                                                                \
    X(fps, NULL)                                                                                   \
    X(cpu, NULL)                                                                                   \
    X(work, NULL)                                                                                  \
    X(jitter, NULL)                                                                                \
    X(gpu, NULL)                                                                                   \
    X(side_gpu, NULL)                                                                              \
    X(real_load, NULL)                                                                             \
    X(fill_ns, NULL)                                                                               \
    X(timestamps, NULL)                                                                            \
    X(submit2, NULL)                                                                               \
    X(timeline, NULL)                                                                              \
    X(empty_batches, NULL)                                                                         \
    X(ahead, NULL)                                                                                 \
    X(in_flight, NULL)                                                                             \
    X(bench, NULL)                                                                                 \
    X(pause, NULL)                                                                                 \
    X(linger, NULL)                                                                                \
    X(thread_exit, NULL)                                                                           \
    X(layer_settings, NULL)                                                                        \
    X(api, "1.3 1.1 1.0")                                                                          \
    X(surface, "headless xcb x11 wayland presentation desktop")                                    \
    X(allocator, NULL)                                                                             \
    X(grab_server, NULL)                                                                           \
    X(mode, "immediate mailbox fifo fifo_relaxed")                                                 \
    X(images, NULL)                                                                                \
    X(grow, NULL)                                                                                  \
    X(list_modes, NULL)                                                                            \
    X(present_fences, NULL)                                                                        \
    X(acquire2, NULL)                                                                              \
    X(early_acquire, NULL)                                                                         \
    X(shared, NULL)                                                                                \
    X(windows, NULL)                                                                               \
    X(in_turn, NULL)                                                                               \
    X(churn, "none swapchain surface")                                                             \
    X(threads, NULL)                                                                               \
    X(devices, NULL)                                                                               \
    X(instances, NULL)                                                                             \
    X(overlap, NULL)                                                                               \
    X(ids, NULL)                                                                                   \
    X(id_step, NULL)                                                                               \
    X(id_every, NULL)                                                                              \
    X(null_ids, NULL)                                                                              \
    X(wait, NULL)                                                                                  \
    X(latency, NULL)                                                                               \
    X(wait_inline, NULL)                                                                           \
    X(game_thread, NULL)                                                                           \
    X(timing, NULL)                                                                                \
    X(timing_every, NULL)                                                                          \
    X(slots, NULL)                                                                                 \
    X(read, "all counted short never")                                                             \
    X(read_every, NULL)                                                                            \
    X(as_cts, NULL)                                                                                \
    X(read_flags, NULL)                                                                            \
    X(read_in_waiter, NULL)                                                                        \
    X(target, NULL)                                                                                \
    X(swap_interval, NULL)                                                                         \
    X(adapt, NULL)                                                                                 \
    X(fifo_only, "none waits ids")                                                                 \
    X(engine, "none DXVK vkd3d")                                                                   \
    X(limit, NULL)                                                                                 \
    X(google, NULL)                                                                                \
    X(sealed, NULL)                                                                                \
    X(unknown, NULL)                                                                               \
    X(false_features, NULL)                                                                        \
    X(inspect, NULL)                                                                               \
    X(debug_names, NULL)                                                                           \
    X(locale, NULL)                                                                                \
    X(exit_on_alarm, NULL)                                                                         \
    X(destroy_at_exit, NULL)                                                                       \
    X(chaos, NULL)                                                                                 \
    X(seed, NULL)                                                                                  \
    X(end, "clean exit exit-racing kill crash quick disconnect")

#define DECLARE_SWITCH(name, choices) double name;
struct script {
    SWITCHES(DECLARE_SWITCH)
    struct events events;
};

extern struct script script;

struct instance {
    void *loader;
    VkInstance handle;
    VkPhysicalDevice gpu;
    struct instance_table vk;
    PFN_vkGetInstanceProcAddr get_proc_addr;
};

struct device {
    const struct instance *instance;
    VkDevice handle;
    struct device_table vk;
    VkPhysicalDeviceProperties properties;
    uint32_t timestamp_bits;
};

struct window {
    struct player *player;
    unsigned number;
    struct wl_surface *wl_surface;
    struct xdg_surface *xdg_surface;
    struct xdg_toplevel *toplevel;
    bool configured;
    uint32_t x11_window;
    VkExtent2D extent; /* that the compositor asked for, or 0 */
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkImage images[MAX_IMAGES];
    VkSemaphore acquired[IN_FLIGHT];
    VkFence present_fences[MAX_IMAGES];
    bool fence_pending[MAX_IMAGES];
    uint32_t image;
    uint64_t domain_id, last_id;
    VkPresentStageFlagsEXT stages; /* that the app times */
    VkResult state;

    pthread_t waiter;
    struct wait {
        uint64_t id, frame; /* without an id, the wait is for the timeline */
        bool had_target;
    } waits[64]; /* this and what follows: the player's lock */
    uint64_t waits_queued, waits_done;
    bool closing, has_target;
    struct targets {
        bool absolute, relative;
        uint64_t shown_id;
        int64_t shown, last; /* on the swapchain's clock */
    } targets;
};

struct slot {
    VkCommandBuffer work, side_work, finish;
    VkFence fence;
    VkSemaphore side_done;
    uint64_t frame;
    bool pending;
};

struct player {
    _Alignas(64) const struct device *device;
    unsigned number;
    pthread_t thread, game, compiler;
    bool compiling;
    VkQueue queue, side_queue;
    struct window windows[MAX_WINDOWS];
    VkPresentModeKHR mode;
    uint64_t frame, presents, random;
    void *pages;

    VkCommandPool pool;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceSize fill_size;
    double fill_ns;
    uint32_t compile_ns;
    struct slot slots[IN_FLIGHT];
    VkSemaphore rendered[MAX_IMAGES], timeline;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t simulated, submitted; /* frames; with the lock */
    bool stopping;
};

/* main.c */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
void check_result(VkResult result, const char *call);
#define CHECK(call) check_result(call, #call)
double event_value(uint64_t frame, int kind);

/* setup.c: structures that are handed to Vulkan are built in pages that `sealed` protects. */
void *pages_create(void);
void pages_seal(void *pages, bool sealed);
void pages_destroy(void *pages);
struct unknown_structure {
    VkBaseOutStructure base;
    char payload[200];
};
void chain_add(void *root, void *structure, VkStructureType type);
void chain_add_unknown(void *root, struct unknown_structure *structure);
bool uses_maintenance1(void);
void instance_init(struct instance *instance);
void instance_finish(struct instance *instance);
void device_init(struct device *device, const struct instance *instance);

/* window.c */
void windows_init(struct player *player);
void window_finish(struct window *window);
void window_recreate(struct window *window, int how);
VkResult window_acquire(struct window *window, VkSemaphore semaphore);

/* allocator.c: NULL unless the script asks for one. */
const VkAllocationCallbacks *allocator(void);

/* x11.c */
void x11_before_recreation(void);
void x11_surface_create(struct window *window);
/* These handle the events that have come, and return the connection's descriptor. */
int x11_take_events(void);
int wayland_take_events(void);
void await_events(int kind, double ms);

void x11_set_mapped(const struct window *window, bool is_mapped);

/* wayland.c */
void wayland_surface_create(struct window *window);
void wayland_surface_destroy(struct window *window);
void wayland_event(struct window *window, int kind);
void wayland_disconnect(void);
void wayland_disconnect_and_reuse(void);

/* compositor.c */
int compositor_start(void); /* returns the client's end of the connection */
void compositor_add_global(void);
void compositor_kill(void);

/* feedback.c */
void feedback_start(struct window *window);
void feedback_stop(struct window *window);
void feedback_after_present(struct window *window, uint64_t id);
void feedback_read(struct window *window);
void feedback_set_slots(struct window *window, uint32_t slots);

/* adapt.c */
void adapt_script(const struct instance *instance);
void adapt_to_surface(struct window *window);
void adapt_note_record(struct window *window, const VkPastPresentationTimingEXT *record);
void adapt_set_target(struct window *window, uint64_t id, VkPresentTimingInfoEXT *timing);

/* render.c */
void render_init(struct player *player);
void render_finish(struct player *player);
void render_throttle(struct player *player, uint64_t frame);
void render_work(struct player *player, uint64_t frame);
VkSemaphore render_to_windows(struct player *player);
void render_signal_timeline(const struct player *player);
void *render_compile(void *argument /* a player */);

/* real_events.c: these need the switch `work`. */
void real_events_init(struct player *player);
void real_events_finish(const struct player *player);
void real_events_play(const struct player *player, uint64_t frame);
void real_waits_play(double ms);
void real_events_record(const struct player *player, VkCommandBuffer commands, uint64_t frame);

/* present.c */
VkResult present(struct player *player, VkSemaphore rendered);

/* player.c */
void *play(void *argument /* a player */);

/* process.c */
void process_prepare(void);
void process_event(int kind);
void process_end(void);

#endif
