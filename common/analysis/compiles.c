#include "analysis/compiles.h"

#include <stdio.h>
#include <string.h>

#define SAME_INSTANT 1e3
#define NOTABLE 0.25    /* of the lost time, for a hitch that has some other cause */
#define NEGLIGIBLE 0.01 /* of the longest */
#define LONG_HASH 20    /* digits; the first few of such a hash find the shader's dump as well */
#define SHORT_HASH 8

static double length_of(const struct ps_compile *compile)
{
    return compile->end - compile->begin;
}

static double end_of_frame(struct span span, const struct hitch *hitch, size_t index)
{
    return hitch->displayed ? display_time(span, index) : span.frames[index].present_begin;
}

/* The present of the last frame before the hitch, or before the frame that was late for it. */
static double first_instant(struct span span, const struct hitch *hitch, bool with_frame_before)
{
    size_t index = hitch->index;

    if (hitch->evidence == EVIDENCE_NEVER_CAME && hitch->frames == 1)
        return hitch->begin;
    while (index > 0 && (index >= hitch->culprit ||
                         !(end_of_frame(span, hitch, index) < hitch->begin + SAME_INSTANT)))
        index--;
    return span.frames[index - (with_frame_before && index > 0)].present_begin;
}

static double last_instant(struct span span, const struct hitch *hitch)
{
    for (size_t i = hitch->index; i < span.count; i++) {
        if (end_of_frame(span, hitch, i) > end_of(hitch) - SAME_INSTANT)
            return span.frames[i].present_begin;
    }
    return end_of(hitch);
}

void add_compile(struct ps_compiles *compiles, const struct ps_compile *compile)
{
    size_t place = PS_FIRST_AFTER(*compiles, end, compile->end);
    struct ps_compile *items =
        analysis_resize(compiles->items, compiles->count + 1, sizeof(*items));

    if (!items)
        return;
    memmove(items + place + 1, items + place, (compiles->count++ - place) * sizeof(*items));
    items[place] = *compile;
    compiles->items = items;
}

void forget_compiles(struct ps_compiles *compiles, double instant)
{
    size_t old = PS_FIRST_AFTER(*compiles, end, instant);

    compiles->count -= old;
    if (old)
        memmove(compiles->items, compiles->items + old, compiles->count * sizeof(*compiles->items));
}

static void rank(struct hitch_compiles *found, const struct ps_compile *compile)
{
    size_t place = found->count;

    while (place > 0 && length_of(found->items[place - 1]) < length_of(compile))
        place--;
    if (place == MOST_HITCH_COMPILES)
        return;
    found->count += found->count < MOST_HITCH_COMPILES;
    for (size_t i = found->count - 1; i > place; i--)
        found->items[i] = found->items[i - 1];
    found->items[place] = compile;
}

/* What other threads compiled meanwhile is left out: the frame did not wait for it. */
struct hitch_compiles compiles_of(struct span span, const struct hitch *hitch)
{
    struct ps_compiles all = span.machine ? span.machine->compiles : (struct ps_compiles){0};
    const struct ps_thread *blamed = hitch->finding.thread;
    struct hitch_compiles found = {0};

    if (!all.count)
        return found;
    /* A software renderer makes a pipeline's code when it first draws with it. */
    bool is_drawn = span.machine->has_software_gpu && hitch->cause == PS_CAUSE_GPU;
    double to = last_instant(span, hitch), total = 0;
    for (size_t i = PS_FIRST_AFTER(all, end, first_instant(span, hitch, is_drawn));
         i < all.count && all.items[i].end <= to; i++) {
        const struct ps_compile *compile = &all.items[i];

        if (!compile->presents && !is_drawn && compile->tid != hitch->compiler &&
            !(blamed && blamed->values[PS_THREAD_ID] == compile->tid))
            continue;
        rank(&found, compile);
        total += length_of(compile) / fmax(compile->batch, 1);
    }
    if (!hitch->frames_by_cause[PS_CAUSE_COMPILE] && !is_drawn && total < NOTABLE * hitch->lost)
        found.count = 0;
    while (found.count &&
           length_of(found.items[found.count - 1]) < NEGLIGIBLE * length_of(found.items[0]))
        found.count--;
    return found;
}

static size_t length_to_show(const char *name)
{
    size_t length = strlen(name), start = length;

    while (start > 0 && strchr("0123456789abcdef", name[start - 1]))
        start--;
    return length - start >= LONG_HASH ? start + SHORT_HASH : length;
}

struct compile_label label_of_compile(const struct ps_compile *compile)
{
    struct compile_label label = {""};

    memcpy(label.text, compile->name.text, sizeof(compile->name.text));
    for (size_t i = 0; !compile->name.text[0] && i < compile->shader_count; i++) {
        const char *name = compile->shaders[i].text;
        size_t used = strlen(label.text);

        snprintf(label.text + used, sizeof(label.text) - used, "%s%.*s", i ? " + " : "",
                 (int)length_to_show(name), name);
    }
    return label;
}
