/*
 * Completes the manifest's template, read from stdin, with the library's path and with the
 * settings table in the form that Vulkan Configurator reads. Runs on the build machine.
 */
#include <presentscope/settings.h>

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cJSON *add_entry(cJSON *list, const char *key, const char *label, const char *description)
{
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(list, entry);
    cJSON_AddStringToObject(entry, "key", key);
    cJSON_AddStringToObject(entry, "label", label);
    cJSON_AddStringToObject(entry, "description", description);
    return entry;
}

static void add_setting(cJSON *list, const struct ps_setting *setting)
{
    static const char *const type_names[] = {
        [PS_TYPE_PATH] = "SAVE_FOLDER", [PS_TYPE_TEXT] = "STRING", [PS_TYPE_SWITCH] = "BOOL",
        [PS_TYPE_CHOICE] = "ENUM",      [PS_TYPE_INTEGER] = "INT", [PS_TYPE_DECIMAL] = "FLOAT",
    };
    cJSON *entry = add_entry(list, setting->key, setting->label, setting->help);
    cJSON_AddStringToObject(entry, "env", setting->variable);
    cJSON_AddStringToObject(entry, "type", type_names[setting->type]);

    switch (setting->type) {
    case PS_TYPE_PATH:
    case PS_TYPE_TEXT:
        cJSON_AddStringToObject(entry, "default", "");
        break;
    case PS_TYPE_SWITCH:
        cJSON_AddBoolToObject(entry, "default", setting->preset != 0);
        break;
    case PS_TYPE_CHOICE: {
        cJSON_AddStringToObject(entry, "default", setting->choices[(int)setting->preset]);
        cJSON *flags = cJSON_AddArrayToObject(entry, "flags");
        for (const char *const *choice = setting->choices; *choice; choice++)
            add_entry(flags, *choice, *choice, "");
        break;
    }
    case PS_TYPE_INTEGER:
    case PS_TYPE_DECIMAL: {
        cJSON_AddNumberToObject(entry, "default", setting->preset);
        cJSON *range = cJSON_AddObjectToObject(entry, "range");
        cJSON_AddNumberToObject(range, "min", 0); /* off is always allowed */
        cJSON_AddNumberToObject(range, "max", setting->maximum);
        break;
    }
    }
}

int main(int argc, char **argv)
{
    static char template[16384];
    cJSON *manifest = cJSON_ParseWithLength(template, fread(template, 1, sizeof(template), stdin));
    cJSON *layer = cJSON_GetObjectItem(manifest, "layer");
    if (argc != 3 || !layer) {
        fputs("usage: write-manifest implicit|explicit LIBRARY_PATH < TEMPLATE\n", stderr);
        cJSON_Delete(manifest);
        return 2;
    }

    if (strcmp(argv[1], "explicit") == 0) {
        cJSON_DeleteItemFromObject(layer, "enable_environment");
        cJSON_DeleteItemFromObject(layer, "disable_environment");
    }
    cJSON_AddStringToObject(layer, "library_path", argv[2]);
    cJSON *list = cJSON_AddArrayToObject(cJSON_AddObjectToObject(layer, "features"), "settings");
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        add_setting(list, &ps_setting_table[id]);

    char *text = cJSON_Print(manifest);
    bool written = text && puts(text) >= 0 && fflush(stdout) == 0;
    cJSON_free(text);
    cJSON_Delete(manifest);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
