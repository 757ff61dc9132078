#include "writers/input_words.h"

#include <string.h>

void say_input_latency(struct sentence *verdict, const struct summary *summary)
{
    bool is_answer = summary->response_latency.count;
    enum metric_id id = is_answer ? METRIC_RESPONSE_LATENCY : METRIC_INPUT_LATENCY;

    if (summary->of[id].count)
        SAY(*verdict, " From %s, that is %s%s%.1f ms.",
            is_answer ? "a press to its answer" : "input",
            is_lower_bound(summary, id) ? "at least " : "",
            is_estimate(summary, id) ? "an estimated " : "", summary->of[id].p50 / NS_PER_MS);
}

/* If not, another note says why. */
static bool could_listen(const struct swapchain *swapchain)
{
    for (size_t i = 0; i < MOST_FUTILE_SETTINGS; i++) {
        if (swapchain->futile[i].reason && strcmp(swapchain->futile[i].name, "input") == 0)
            return false;
    }
    return true;
}

void note_input(struct notes *notes, const struct log *log, const struct window *window,
                const struct summary *summary)
{
    const struct input_figures *input = &summary->input;
    size_t answers = summary->response_to_present.count;

    if (answers)
        add_note(notes,
                 "A response was seen in the pixels for %zu of %zu press%s, and takes in the "
                 "engine's own pipeline",
                 answers, answers > input->presses ? answers : input->presses,
                 answers > 1 || input->presses > 1 ? "es" : "");
    else if (log->watched && input->presses)
        add_note(notes, "No response to a press could be told from the watched region's ordinary "
                        "motion");
    struct sentence advice = {""};
    if (!log->watched)
        SAY(advice, "; %s measures that too", name_setting(log, "watch", "center").text);
    if (summary->input_to_present.count && input->is_marked)
        add_note(notes, "Input is tied to frames by the app's latency markers");
    else if (summary->input_to_present.count && log->kind != CAPTURE_PRESENTSCOPE)
        add_note(notes, "Input latency is the capture's own figure, and counts as a lower bound");
    else if (summary->input_to_present.count)
        add_note(notes,
                 "Input latency is inferred, and a lower bound: an engine's own pipeline can show "
                 "an event some frames later%s",
                 advice.text);
    else if (summary->span.count && log->timed_input &&
             could_listen(&log->swapchains[window->last]))
        add_note(notes, "There are no input times: none came while the app had focus");
}
