#include "doctor/installation.h"

#include "doctor/probe.h"
#include "doctor/rows.h"
#include "run/launch.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#define OWN_BITS (sizeof(void *) == 8 ? "64" : "32")
#define LOADER_WITH_LIBRARY_ARCH VK_MAKE_API_VERSION(0, 1, 3, 219)
#define LOADER_WITH_IMPLICIT_PATH VK_MAKE_API_VERSION(0, 1, 3, 296)

/* The libraries that manifests name, each once, in the loader's order. */
struct libraries {
    struct paths own, other; /* of this command's word size, and of the other */
};

static cJSON *read_json(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    cJSON *json = file && getdelim(&text, &(size_t){0}, '\0', file) > 0 ? cJSON_Parse(text) : NULL;

    free(text);
    if (file)
        fclose(file);
    return json;
}

static void add_library(struct paths *libraries, const char *manifest, const char *library)
{
    int folder_length = library[0] == '/' ? 0 : (int)(basename(manifest) - manifest);
    char *path = format_text("%.*s%s", folder_length, manifest, library);
    /* A bare name is looked up by the dynamic linker. */
    char *real = strchr(library, '/') ? realpath(path, NULL) : format_text("%s", library);

    if (!real)
        problem("%s: its library is missing: %s", manifest, path);
    else if (!paths_contain(libraries, real))
        paths_add(libraries, real);
    free(real);
    free(path);
}

static void read_manifest(struct libraries *libraries, const char *path)
{
    cJSON *manifest = read_json(path);
    const cJSON *layer = cJSON_GetObjectItem(manifest, "layer");
    const char *library = cJSON_GetStringValue(cJSON_GetObjectItem(layer, "library_path"));
    const char *bits = cJSON_GetStringValue(cJSON_GetObjectItem(layer, "library_arch"));

    if (library && bits)
        add_library(strcmp(bits, OWN_BITS) == 0 ? &libraries->own : &libraries->other, path,
                    library);
    else
        problem("%s is damaged; install presentscope again", path);
    cJSON_Delete(manifest);
}

static struct paths find_manifests(void)
{
    struct paths folders = {0}, manifests = {0};

    list_manifest_folders(&folders);
    for (size_t i = 0; i < folders.count; i++)
        list_manifests(&manifests, folders.items[i]);
    paths_finish(&folders);
    return manifests;
}

/* One row for each word size: the copy that the loader took, or else the first in its order. */
static void show_layer(const char *used, uint32_t loader_version)
{
    struct paths manifests = find_manifests();
    struct libraries libraries = {0};

    for (size_t i = 0; i < manifests.count; i++)
        read_manifest(&libraries, manifests.items[i]);
    if (used || libraries.own.count)
        row("Layer", "%s-bit: %s", OWN_BITS, used ? used : libraries.own.items[0]);
    else if (manifests.count == 0)
        problem("the layer is not installed; run tools/install");
    for (size_t i = 0; used && i < libraries.own.count; i++) {
        if (libraries.own.items[i][0] == '/' && strcmp(libraries.own.items[i], used) != 0)
            row("", "The loader passes over another copy, %s", libraries.own.items[i]);
    }
#ifdef __x86_64__
    if (libraries.other.count)
        row("", "32-bit, not tested: %s", libraries.other.items[0]);
    else if (libraries.own.count)
        row("", "There is no 32-bit layer, so 32-bit apps are not measured.");
#endif
    if (libraries.own.count && libraries.other.count && loader_version &&
        loader_version < LOADER_WITH_LIBRARY_ARCH)
        problem("this loader is too old to choose between the 32-bit and 64-bit layers, and may "
                "try only one. Use loader 1.3.219 or later, or delete the manifests that you do "
                "not need (presentscope*.x86.json for 32-bit apps).");
    paths_finish(&libraries.own);
    paths_finish(&libraries.other);
    paths_finish(&manifests);
}

/* Even an empty one replaces the usual folders. */
static bool has_own_search_path(uint32_t loader_version)
{
    return getenv("VK_IMPLICIT_LAYER_PATH") && loader_version >= LOADER_WITH_IMPLICIT_PATH;
}

static void explain_not_loaded(uint32_t loader_version)
{
    const char *filter = variable("VK_LOADER_LAYERS_DISABLE", NULL);
    char *data = own_data_folder();

    if (filter)
        problem("the loader does not load the layer, and VK_LOADER_LAYERS_DISABLE is '%s'", filter);
    else if (has_own_search_path(loader_version) && !data)
        problem(
            "VK_IMPLICIT_LAYER_PATH hides the layer. Unset it, or add the manifest's directory.");
    else
        problem("the loader does not load the layer. Run again with VK_LOADER_DEBUG=error,layer to "
                "see why.");
    free(data);
}

static void explain_only_under_run(uint32_t loader_version)
{
    char *data = own_data_folder();

    if (has_own_search_path(loader_version))
        problem("VK_IMPLICIT_LAYER_PATH hides the layer from PRESENTSCOPE=1, though 'presentscope "
                "run' works. Unset it, or add %s/" MANIFEST_FOLDER " to it.",
                data);
    else
        row("", "'presentscope run' finds it. For PRESENTSCOPE=1, add %s to XDG_DATA_DIRS.", data);
    free(data);
}

struct findings check_installation(double timeout_s)
{
    const struct task task = {.errand = LIST_GPUS};
    unsigned earlier_problems = problem_count();

    setenv("PRESENTSCOPE", "1", 1);
    struct findings alone = probe(task, timeout_s);
    enable_layer();
    struct findings found = probe(task, timeout_s);

    show_layer(found.layer[0] ? found.layer : NULL, found.loader_version);
    if (found.ending == CUT_SHORT)
        problem("%s. %s", found.why, blame(task, timeout_s));
    else if (found.ending != DONE)
        problem("%s", found.why);
    else if (!found.layer[0] && problem_count() == earlier_problems)
        explain_not_loaded(found.loader_version);
    else if (found.layer[0] && alone.ending != DONE)
        problem("with PRESENTSCOPE=1 alone, %s", alone.why);
    else if (found.layer[0] && !alone.layer[0])
        explain_only_under_run(found.loader_version);
    else if (found.layer[0] && strcmp(alone.layer, found.layer) != 0)
        row("", "That is under 'presentscope run'. PRESENTSCOPE=1 alone loads %s", alone.layer);

    if (found.ending != DONE)
        found.layer[0] = '\0';
    return found;
}
