#include "writers/input_words.h"

#include <string.h>

void list_input_rows(const struct input_figures *input, struct input_row rows[INPUT_ROWS])
{
    const struct input_row all[INPUT_ROWS] = {
        {"response_latency_ms", "Response latency", &input->response_latency},
        {"response_to_present_ms", input->response_latency.count ? NULL : "Response to present",
         &input->response_to_present},
        {"input_latency_ms", input->is_marked ? "Input latency" : "Input latency, min.",
         &input->latency},
        {"input_to_present_ms", input->latency.count ? NULL : "Input to present",
         &input->to_present},
        {"simulation_latency_ms", "Simulation latency", &input->simulation_latency},
        {"marked_cpu_time_ms", "Marked CPU time", &input->marked_cpu_time},
        {"simulation_time_ms", "Simulation time", &input->simulation_time},
        {"submit_time_ms", "Submit time", &input->submit_time},
    };

    memcpy(rows, all, sizeof(all));
}

void say_input_latency(struct sentence *verdict, const struct summary *summary)
{
    const struct input_figures *input = &summary->input;
    bool is_answer = input->response_latency.count;
    const struct distribution *latency = is_answer ? &input->response_latency : &input->latency;

    if (!latency->count)
        return;
    SAY(*verdict, " From %s, that is %s%s%.1f ms.", is_answer ? "a press to its answer" : "input",
        is_answer || input->is_marked ? "" : "at least ",
        summary->latency_is_estimate ? "an estimated " : "", latency->p50 / NS_PER_MS);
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
    size_t answers = input->response_to_present.count;

    if (answers)
        add_note(notes,
                 "A response was seen in the pixels for %zu of %zu press%s, and takes in the "
                 "engine's own pipeline",
                 answers, answers > input->presses ? answers : input->presses,
                 answers > 1 || input->presses > 1 ? "es" : "");
    else if (log->watched && input->presses)
        add_note(notes, "No response to a press could be told from the watched region's ordinary "
                        "motion");
    if (input->to_present.count && input->is_marked)
        add_note(notes, "Input is tied to frames by the app's latency markers");
    else if (input->to_present.count)
        add_note(notes,
                 "Input latency is inferred, and a lower bound: an engine's own pipeline can show "
                 "an event some frames later%s",
                 log->watched ? "" : "; --watch center measures that too");
    else if (summary->span.count && log->timed_input &&
             could_listen(&log->swapchains[window->last]))
        add_note(notes, "There are no input times: none came while the app had focus");
}
