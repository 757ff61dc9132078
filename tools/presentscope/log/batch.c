#include "log/batch.h"

#include "log/records.h"

#include <stdlib.h>
#include <string.h>

#define STACK_SIZE (256 << 10)

static struct line *add_line(struct batch *batch)
{
    if (batch->count == batch->most)
        batch->lines = grow(batch->lines, batch->most++, sizeof(*batch->lines));
    return &batch->lines[batch->count++];
}

static bool read_if_frame(struct line *line, const yyjson_alc *memory, struct member_order *order)
{
    yyjson_doc *json =
        yyjson_read_opts((char *)line->text, line->length, JSON_READ_FLAGS, memory, NULL);
    yyjson_val *object = yyjson_doc_get_root(json);
    struct problem problem;
    bool is_read = false;

    problem.text[0] = '\0';
    if (is_line_of_type(object, "frame"))
        is_read = read_frame_line(&line->frame, object, order, &problem);
    yyjson_doc_free(json);
    return is_read;
}

static void *read_lines(void *argument)
{
    struct batch *batch = argument;
    const char *start = batch->text.bytes, *end = start + batch->text.size;
    yyjson_alc *memory = yyjson_alc_dyn_new();
    struct member_order order = {{0}};
    size_t number = 0;

    for (const char *newline; (newline = memchr(start, '\n', end - start)); start = newline + 1) {
        number++;
        if (newline == start)
            continue;

        struct line *line = add_line(batch);
        line->text = start;
        line->length = newline - start;
        line->number = number;
        line->is_read = read_if_frame(line, memory, &order);
    }
    batch->newlines = number;
    yyjson_alc_dyn_free(memory);
    return NULL;
}

void batch_start(struct batch *batch, bool on_a_thread)
{
    pthread_attr_t attributes;

    if (on_a_thread) {
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
        batch->has_thread = pthread_create(&batch->thread, &attributes, read_lines, batch) == 0;
        pthread_attr_destroy(&attributes);
    }
    if (!batch->has_thread)
        read_lines(batch);
}

void batch_wait(struct batch *batch)
{
    if (batch->has_thread)
        pthread_join(batch->thread, NULL);
    batch->has_thread = false;
}

void batch_clear(struct batch *batch)
{
    batch_wait(batch);
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->lines[i].is_read)
            frame_finish(&batch->lines[i].frame.frame);
    }
    batch->text.size = batch->count = batch->newlines = 0;
}

void batch_finish(struct batch *batch)
{
    batch_clear(batch);
    free(batch->text.bytes);
    free(batch->lines);
}
