#include "log/excerpt.h"

#include "log/records.h"

#include <presentscope/log_fields.h>
#include <stdlib.h>

struct excerpt {
    const struct log *log;
    double from, to;
    bool *has_swapchain; /* for each of the log's */
    double last_present; /* of the frame lines so far, kept or not */

    /* The totals of what is kept. */
    size_t swapchains, frames, statuses[PS_STATUS_COUNT];
    double lost;
};

/* NAN if it is absent. */
static double number(yyjson_val *line, const char *key)
{
    yyjson_val *value = yyjson_obj_get(line, key);

    return yyjson_is_num(value) ? yyjson_get_num(value) : NAN;
}

static bool holds(const struct excerpt *excerpt, double instant)
{
    return instant >= excerpt->from && instant <= excerpt->to;
}

/* The frames of one that was over before the start would seem to be missing. */
static bool is_of_other_swapchain(const struct excerpt *excerpt, yyjson_val *line)
{
    double id = number(line, PS_KEY(swapchain, swapchain));

    for (size_t i = 0; i < excerpt->log->swapchain_count; i++) {
        if (excerpt->log->swapchains[i].id == id)
            return !excerpt->has_swapchain[i];
    }
    return false;
}

static bool keeps(struct excerpt *excerpt, yyjson_val *line)
{
    double time = number(line, PS_KEY(mark, time_ns));

    if (is_line_of_type(line, "frame")) {
        excerpt->last_present = number(line, PS_KEY(frame, present_begin_ns));
        return holds(excerpt, excerpt->last_present);
    }
    if (is_line_of_type(line, "end") || is_line_of_type(line, "outcome") ||
        is_of_other_swapchain(excerpt, line))
        return false;
    if (is_line_of_type(line, "lost"))
        return holds(excerpt, excerpt->last_present);
    /* What was set or marked before the start still holds after it. */
    if (is_line_of_type(line, "setting") || is_line_of_type(line, "mark"))
        return time <= excerpt->to;
    /* Without a frame, it says why there are no stacks. */
    if (is_line_of_type(line, "stacks") && isnan(number(line, PS_KEY(stacks, frame_ns))))
        return true;
    /* A close-up is taken a little after the present that ends its frame. */
    return isnan(time) || holds(excerpt, time) ||
           holds(excerpt, number(line, PS_KEY(system, present_begin_ns)));
}

static void count(struct excerpt *excerpt, yyjson_val *line)
{
    excerpt->swapchains += is_line_of_type(line, "swapchain");
    if (is_line_of_type(line, "lost"))
        excerpt->lost += number(line, PS_KEY(lost, count));
    if (!is_line_of_type(line, "frame"))
        return;
    excerpt->frames++;
    excerpt->statuses[choice(yyjson_obj_get(line, PS_KEY(frame, status)), ps_status_names,
                             PS_STATUS_COUNT, PS_UNKNOWN)]++;
}

static void write_end(FILE *out, const struct excerpt *excerpt)
{
    fprintf(out, "{\"type\":\"end\",\"%s\":%.0f,\"%s\":\"%s\",\"%s\":\"%s\"",
            PS_KEY(end, monotonic_ns), excerpt->to, PS_KEY(end, ended),
            run_end_names[ENDED_STOPPED], PS_KEY(end, reason),
            "this part of a longer log was over");
    for (int status = 0; status < PS_STATUS_COUNT; status++)
        fprintf(out, ",\"%s\":%zu", ps_status_names[status], excerpt->statuses[status]);
    fprintf(out, ",\"%s\":%zu,\"%s\":%zu,\"%s\":%.0f}\n", PS_KEY(end, swapchains),
            excerpt->swapchains, PS_KEY(end, frames), excerpt->frames, PS_KEY(end, lost),
            excerpt->lost);
}

bool write_excerpt(FILE *out, FILE *in, const struct log *log, double from, double to)
{
    struct excerpt excerpt = {log, from, to, allocate(log->swapchain_count, sizeof(bool)),
                              .last_present = NAN};
    char *text = NULL;
    size_t room = 0;

    for (size_t i = 0; i < log->swapchain_count; i++)
        excerpt.has_swapchain[i] = holds(&excerpt, log->swapchains[i].create_begin);
    for (size_t i = 0; i < log->frame_count; i++)
        excerpt.has_swapchain[log->frames[i].swapchain] |=
            holds(&excerpt, log->frames[i].present_begin);
    for (ssize_t size; (size = getline(&text, &room, in)) > 0 && text[size - 1] == '\n';) {
        yyjson_doc *line = yyjson_read(text, size, 0);

        if (line && keeps(&excerpt, yyjson_doc_get_root(line))) {
            count(&excerpt, yyjson_doc_get_root(line));
            fwrite(text, 1, size, out);
        }
        yyjson_doc_free(line);
    }
    write_end(out, &excerpt);
    free(text);
    free(excerpt.has_swapchain);
    return !ferror(in);
}
