#include "stalls/catalogue.h"

#include "base/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define NODE_BYTES 48 /* the tree's own node, and the allocator's share */

struct object {
    uint64_t handle;
    uint32_t size;
    char names[]; /* each ends in a NUL */
};

void ps_add_shader(struct ps_compile *compile, const char *name)
{
    struct ps_shader_name copy;
    ps_copy_utf8(copy.text, sizeof(copy.text), ps_title_without_path(name));
    for (size_t i = 0; i < compile->shader_count; i++) {
        if (strcmp(compile->shaders[i].text, copy.text) == 0)
            return;
    }
    if (copy.text[0] && compile->shader_count < PS_MOST_SHADERS)
        compile->shaders[compile->shader_count++] = copy;
}

static int compare_handles(const void *a, const void *b)
{
    uint64_t first = ((const struct object *)a)->handle,
             second = ((const struct object *)b)->handle;
    return (first > second) - (first < second);
}

static struct object *find(const struct ps_catalogue *catalogue, uint64_t handle)
{
    struct object **found =
        tfind(&(struct object){.handle = handle}, &catalogue->tree, compare_handles);
    return found ? *found : NULL;
}

static size_t cost_of(size_t size)
{
    return NODE_BYTES + sizeof(struct object) + size;
}

void ps_catalogue_put(struct ps_catalogue *catalogue, uint64_t handle,
                      const struct ps_compile *compile)
{
    char names[sizeof(compile->shaders)], *end = names;
    for (size_t i = 0; i < compile->shader_count; i++)
        end = stpcpy(end, compile->shaders[i].text) + 1;
    size_t size = (size_t)(end - names);

    ps_catalogue_remove(catalogue, handle);
    bool fits = size && catalogue->bytes + cost_of(size) <= PS_MOST_CATALOGUE_BYTES;
    struct object *object = fits ? malloc(sizeof(*object) + size) : NULL;
    if (!object)
        return;
    *object = (struct object){handle, (uint32_t)size};
    memcpy(object->names, names, size);
    if (tsearch(object, &catalogue->tree, compare_handles))
        catalogue->bytes += cost_of(size);
    else
        free(object);
}

void ps_catalogue_get(const struct ps_catalogue *catalogue, uint64_t handle,
                      struct ps_compile *compile)
{
    const struct object *object = find(catalogue, handle);
    for (size_t at = 0; object && at < object->size; at += strlen(object->names + at) + 1)
        ps_add_shader(compile, object->names + at);
}

void ps_catalogue_remove(struct ps_catalogue *catalogue, uint64_t handle)
{
    struct object *object = find(catalogue, handle);
    if (!object)
        return;
    tdelete(object, &catalogue->tree, compare_handles);
    catalogue->bytes -= cost_of(object->size);
    free(object);
}

void ps_catalogue_finish(struct ps_catalogue *catalogue)
{
    tdestroy(catalogue->tree, free);
    *catalogue = (struct ps_catalogue){0};
}
