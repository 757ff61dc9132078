#include "writers/marks_json.h"

void json_add_marks(cJSON *object, const struct log *log)
{
    cJSON *list = NULL;

    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (!log_keeps_mark(log, mark))
            continue;
        list = list ? list : cJSON_AddArrayToObject(object, "marks");
        cJSON *item = json_append_object(list);
        json_add_number(item, "time_s", log_second(log, mark->time));
        json_add_text(item, "text", mark->text);
        json_add_text(item, "kind", mark->setting == NO_SETTING ? "mark" : "setting");
    }
}

cJSON *json_of_segment(const struct log *log, const struct segment *segment, enum low_method method)
{
    const struct frame *first = segment->span.frames, *last = first + segment->span.count - 1;
    cJSON *object = cJSON_CreateObject();
    struct summary summary;

    json_add_text(object, "settings", segment->settings);
    json_add_number(object, "from_s", log_second(log, first->present_begin));
    json_add_number(object, "to_s", log_second(log, last->present_begin));
    summary_init(&summary, segment->span, segment->lost, method);
    json_add_figures(object, &log->swapchains[last->swapchain], &summary);
    summary_finish(&summary);

    /* The log keeps these only as they last were, which may have been in a later segment. */
    cJSON *pacing = cJSON_GetObjectItem(object, "pacing");
    cJSON_DeleteItemFromObject(pacing, "method");
    cJSON_DeleteItemFromObject(pacing, "reason");
    if (pacing && !pacing->child)
        cJSON_DeleteItemFromObject(object, "pacing");
    return object;
}
