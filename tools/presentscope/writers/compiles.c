#include "writers/compiles.h"

#include <string.h>

void say_compiles(struct sentence *sentence, struct hitch_compiles compiles)
{
    if (!compiles.count)
        return;

    const struct ps_compile *longest = compiles.items[0];
    struct compile_label label = label_of_compile(longest);
    double ms = (longest->end - longest->begin) / NS_PER_MS;
    if (longest->batch > 1)
        SAY(*sentence, "; a batch of %u, with '%s', took %.1f ms to compile", longest->batch,
            label.text, ms);
    else
        SAY(*sentence, "; '%s' took %.1f ms to compile%s", label.text, ms,
            compiles.count > 1 ? ", the longest" : "");
}

static void add_once(cJSON *names, const struct ps_shader_name *name)
{
    const cJSON *known = names->child;

    while (known && strcmp(known->valuestring, name->text) != 0)
        known = known->next;
    if (!known && name->text[0])
        cJSON_AddItemToArray(names, cJSON_CreateString(name->text));
}

void json_add_compiles(cJSON *hitch, struct hitch_compiles compiles)
{
    cJSON *names = compiles.count ? cJSON_AddArrayToObject(hitch, "pipelines") : NULL;

    for (size_t i = 0; names && i < compiles.count; i++) {
        add_once(names, &compiles.items[i]->name);
        for (size_t k = 0; k < compiles.items[i]->shader_count; k++)
            add_once(names, &compiles.items[i]->shaders[k]);
    }
}
