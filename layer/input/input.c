#include "input/input.h"

#include "base/hot.h"
#include "base/say.h"
#include "input/listener.h"

#include <presentscope/keys.h>

#include <stdlib.h>

/* Frame generation puts up to this many presents between two of the app's own frames. */
#define MOST_GENERATED_FRAMES 5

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
        tier->generated_until = frame->number + 1 + MOST_GENERATED_FRAMES;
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
    resolved->input = tier->tied;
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
}

void ps_input_attach(struct ps_swapchain *swapchain)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    if (!ps_choice(setup->settings, PS_SETTING_INPUT) &&
        !ps_choice(setup->settings, PS_SETTING_HOTKEYS))
        return;

    const char *reason = "there was no memory for it";
    struct tier *tier = malloc(sizeof(*tier));
    swapchain->listener =
        tier ? ps_listener_join(setup->device->runtime, setup->surface, &reason) : NULL;
    if (!swapchain->listener) {
        free(tier);
        explain(swapchain, reason);
        return;
    }
    *tier = (struct tier){.annotator = {.annotate = annotate, .release = release},
                          .listener = swapchain->listener};
    if (ps_listener_journal(tier->listener))
        tier->reader = ps_journal_open(ps_listener_journal(tier->listener));
    ps_add_annotator(&swapchain->track->annotators, &tier->annotator);
}

PS_ASIDE void ps_input_collect(struct ps_swapchain *swapchain)
{
    const char *fault = ps_listener_collect(swapchain->listener);
    if (fault)
        explain(swapchain, fault);
}

void ps_input_detach(struct ps_swapchain *swapchain)
{
    if (swapchain->listener)
        ps_listener_leave(swapchain->listener);
}
