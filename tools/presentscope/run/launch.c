#include "run/launch.h"

#include "base/support.h"

#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_DATA_FOLDERS "/usr/local/share:/usr/share"

void list_manifests(struct paths *manifests, const char *folder)
{
    paths_add_matches(manifests, folder, "presentscope*.json");
}

static bool has_manifest(const char *folder)
{
    struct paths manifests = {0};

    list_manifests(&manifests, folder);
    bool found = manifests.count > 0;
    paths_finish(&manifests);
    return found;
}

char *own_data_folder(void)
{
    char *program = realpath("/proc/self/exe", NULL);

    if (!program)
        return NULL;
    bool in_build_tree = fnmatch("*/tools/presentscope/presentscope", program, 0) == 0;
    char *data =
        format_text("%s/%s", dirname(program), in_build_tree ? "../../share" : DATA_FROM_BIN);
    char *folder = format_text("%s/" MANIFEST_FOLDER, data);
    char *found = has_manifest(folder) ? realpath(data, NULL) : NULL;

    free(folder);
    free(data);
    free(program);
    return found;
}

/* Adds each folder of a colon-separated list that exists, once. */
static void add_folders(struct paths *folders, const char *list, const char *suffix)
{
    for (list += strspn(list, ":"); *list; list += strspn(list, ":")) {
        int length = (int)strcspn(list, ":");
        char *folder = format_text("%.*s%s", length, list, suffix);
        char *real = realpath(folder, NULL);

        if (real && !paths_contain(folders, real))
            paths_add(folders, real);
        free(real);
        free(folder);
        list += length;
    }
}

void list_manifest_folders(struct paths *folders)
{
    char *config = format_text("%s/.config", variable("HOME", ""));
    char *data = format_text("%s/.local/share", variable("HOME", ""));
    const char *const lists[] = {
        variable("XDG_CONFIG_HOME", config), variable("XDG_CONFIG_DIRS", "/etc/xdg"), "/etc",
        variable("XDG_DATA_HOME", data), variable("XDG_DATA_DIRS", USUAL_DATA_FOLDERS)};

    add_folders(folders, variable("VK_IMPLICIT_LAYER_PATH", ""), "");
    add_folders(folders, variable("VK_ADD_IMPLICIT_LAYER_PATH", ""), "");
    for (size_t i = 0; i < LENGTH(lists); i++)
        add_folders(folders, lists[i], "/" MANIFEST_FOLDER);
    free(config);
    free(data);
}

static void prepend(const char *name, const char *folder, const char *otherwise)
{
    char *list = format_text("%s:%s", folder, variable(name, otherwise));

    setenv(name, list, 1);
    free(list);
}

bool enable_layer(void)
{
    char *data = own_data_folder();
    struct paths folders = {0};
    bool found = data != NULL;

    list_manifest_folders(&folders);
    for (size_t i = 0; i < folders.count; i++)
        found |= has_manifest(folders.items[i]);
    if (data) {
        char *folder = format_text("%s/" MANIFEST_FOLDER, data);

        if (strchr(data, ':'))
            warn("the loader cannot be pointed at %s, which has a colon in it", data);
        /* Every loader reads XDG_DATA_DIRS, unless it is a new one and told to look elsewhere. */
        if (!paths_contain(&folders, folder) || getenv("VK_IMPLICIT_LAYER_PATH") ||
            getenv("VK_ADD_IMPLICIT_LAYER_PATH"))
            prepend("XDG_DATA_DIRS", data, USUAL_DATA_FOLDERS);
        if (getenv("VK_IMPLICIT_LAYER_PATH"))
            prepend("VK_IMPLICIT_LAYER_PATH", folder, "");
        free(folder);
    }
    setenv("PRESENTSCOPE", "1", 1);
    paths_finish(&folders);
    free(data);
    return found;
}
