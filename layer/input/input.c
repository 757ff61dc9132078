/* A swapchain's part in listening: it keeps a listener going, and fills in each frame's `input`. */
#include "base/say.h"
#include "driver/present.h"
#include "input/listener.h"

#include <presentscope/keys.h>

#include <stdlib.h>

struct tier {
    struct ps_annotator annotator;
    struct ps_listener *listener;
    struct ps_journal_reader reader;
    int64_t caught_up_ns;
    uint64_t next_number, generated_until;
    struct ps_input tied; /* the latest frame's, in case it is offered again */
};

static struct ps_input tie(struct tier *tier, struct ps_journal *journal,
                           const struct ps_frame *frame)
{
    const int64_t *markers = frame->marker_ns;
    int64_t read_ns = markers[PS_MARKER_INPUT_SAMPLE] ? markers[PS_MARKER_INPUT_SAMPLE]
                                                      : markers[PS_MARKER_SIMULATION_BEGIN];
    if (read_ns)
        tier->generated_until = frame->number + 1 + PS_MOST_GENERATED_FRAMES;
    else if (frame->number < tier->generated_until)
        return (struct ps_input){0};

    int64_t drawn_ns = frame->present.begin_ns - frame->late_held_ns;
    struct ps_input input = ps_journal_take(journal, &tier->reader, read_ns ? read_ns : drawn_ns);
    /* After presents that we were not shown, the events may have been theirs. */
    return frame->number == tier->next_number ? input : (struct ps_input){0};
}

static bool annotate(struct ps_annotator *annotator, struct ps_resolved_frame *resolved,
                     bool is_overdue)
{
    struct tier *tier = (struct tier *)annotator;
    struct ps_journal *journal = ps_listener_journal(tier->listener);
    const struct ps_frame *frame = &resolved->frame;
    if (journal && frame->number >= tier->next_number) {
        if (frame->present.begin_ns > tier->caught_up_ns && !is_overdue) {
            int64_t now_ns = ps_now();
            if (!ps_listener_has_caught_up(tier->listener))
                return false;
            tier->caught_up_ns = now_ns;
        }
        tier->tied = tie(tier, journal, frame);
        tier->next_number = frame->number + 1;
    }
    int64_t lost_ns = ps_listener_focus_lost(tier->listener);
    resolved->input = tier->tied;
    resolved->input.is_focus_lost = lost_ns && frame->present.begin_ns >= lost_ns;
    return true;
}

static void release(struct ps_annotator *annotator)
{
    ps_listener_release(((struct tier *)annotator)->listener);
    free(annotator);
}

/* Hotkeys that merely came with the HUD are not worth a warning. */
static void explain(struct ps_swapchain *swapchain, const char *reason)
{
    const struct ps_settings *settings = swapchain->setup.settings;
    bool wants_times = ps_choice(settings, PS_SETTING_INPUT);
    if (wants_times || ps_hotkeys_were_asked_for(settings)) {
        ps_swapchain_no_effect(swapchain, wants_times ? PS_SETTING_INPUT : PS_SETTING_HOTKEYS,
                               reason);
        PS_WARN_ONCE("no %s: %s", wants_times ? "input times" : "hotkeys", reason);
    }
    if (settings->value[PS_SETTING_UNFOCUSED_FPS] > 0) {
        ps_swapchain_no_effect(swapchain, PS_SETTING_UNFOCUSED_FPS, reason);
        PS_WARN_ONCE("no cap while unfocused: %s", reason);
    }
}

static void *attach(struct ps_device *device)
{
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    bool listens = ps_choice(settings, PS_SETTING_INPUT) ||
                   ps_choice(settings, PS_SETTING_HOTKEYS) ||
                   settings->value[PS_SETTING_UNFOCUSED_FPS] > 0;
    return listens ? device->runtime : NULL;
}

/* The swapchain's state is its listener. */
static void *attach_swapchain(void *runtime, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    const char *reason = "there was no memory for it";
    struct tier *tier = malloc(sizeof(*tier));
    const struct ps_surface *surface = swapchain->setup.surface;
    struct ps_surface behind = {.kind = PS_SURFACE_XCB};
    if (surface && surface->input_x11.id) {
        behind.x11 = surface->input_x11;
        surface = &behind;
    }
    struct ps_listener *listener = tier ? ps_listener_join(runtime, surface, &reason) : NULL;
    if (!listener) {
        free(tier);
        explain(swapchain, reason);
        return NULL;
    }
    *tier = (struct tier){.annotator = {.annotate = annotate, .release = release},
                          .listener = listener};
    if (ps_listener_journal(listener))
        tier->reader = ps_journal_open(ps_listener_journal(listener));
    ps_add_annotator(&swapchain->track->annotators, &tier->annotator);
    return listener;
}

static void before_present(void *listener, struct ps_present *present)
{
    const char *fault = ps_listener_collect(listener);
    if (fault)
        explain(present->swapchain, fault);
}

static void detach_swapchain(void *listener)
{
    ps_listener_leave(listener);
}

const struct ps_feature ps_input_feature = {
    .attach = attach,
    .attach_swapchain = attach_swapchain,
    .detach_swapchain = detach_swapchain,
    .before_present = before_present,
};
