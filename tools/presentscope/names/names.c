#include "names/names.h"

#include "base/support.h"
#include "names/places.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define HOST_IN_CONTAINER "/run/host/" /* in Steam's and Flatpak's */

struct symbol_search symbol_search;

/* A module's file is opened once, and each address in it is looked up once. */
struct known_module {
    struct ps_module module;
    struct elf_file *elf;
    struct pe_file *pe;
    double changed; /* its file was, in seconds of CLOCK_REALTIME */
    void *addresses;
};

struct known_address {
    uint64_t offset;
    struct places places;
};

static void *known_modules;

static int by_module(const void *left, const void *right)
{
    const struct ps_module *a = left, *b = right;
    int order = strcmp(a->path, b->path);

    return order ? order : strcmp(a->build_id ? a->build_id : "", b->build_id ? b->build_id : "");
}

static int by_offset(const void *left, const void *right)
{
    const struct known_address *a = left, *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static char *copy_of(const char *text)
{
    return text ? format_text("%s", text) : NULL;
}

static bool is_open(const struct known_module *known)
{
    return known->elf || known->pe;
}

/* Takes the path over. */
static void try_file(struct known_module *known, char *path)
{
    struct stat status;

    if (path && !is_open(known) && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        char *folder = symbol_search.folder ? realpath(symbol_search.folder, NULL) : NULL;

        known->changed = (double)status.st_ctime;
        known->pe = open_pe(path, known->module.build_id);
        known->elf = known->pe ? NULL : open_elf(path, known->module.build_id, folder);
        free(folder);
    }
    free(path);
}

static char *path_by_id(const char *folder, const char *id)
{
    return format_text("%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
}

static char *path_here(const char *logged)
{
    if (logged[0] == '~')
        return format_text("%s%s", variable("HOME", ""), logged + 1);
    return logged[0] == '/' ? format_text("%s", logged) : NULL;
}

/* Whoever gave the directory would otherwise not learn why it names nothing. */
static void try_given_file(struct known_module *known, const char *ending, bool has_id)
{
    char *path = format_text("%s/%s%s", symbol_search.folder, basename(known->module.path), ending);
    struct stat status;

    if (has_id)
        try_file(known, copy_of(path));
    if (!is_open(known) && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        warn("%s is not used, as %s", path,
             has_id ? "it is not known to be of the build that ran" : "what ran has no build id");
    free(path);
}

/* The files that are likeliest to have debug information come first. */
static void find_file(struct known_module *known)
{
    const char *path = known->module.path, *id = known->module.build_id;
    const char *folder = symbol_search.folder;
    bool has_id = id && strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")];

    if (folder && has_id)
        try_file(known, path_by_id(folder, id));
    if (folder) {
        try_given_file(known, ".debug", has_id);
        try_given_file(known, "", has_id);
    }
    if (has_id)
        try_file(known, path_by_id(SYSTEM_DEBUG_FOLDER, id));
    if (has_id && symbol_search.asks_debuginfod && !is_open(known))
        try_file(known, fetch_debug_file(id));
    try_file(known, path_here(path));
    if (has_id && strncmp(path, HOST_IN_CONTAINER, strlen(HOST_IN_CONTAINER)) == 0)
        try_file(known, path_here(path + strlen(HOST_IN_CONTAINER) - 1));
}

static void *remember(void *item, void **tree, int (*compare)(const void *, const void *))
{
    if (!tsearch(item, tree, compare))
        fail("out of memory");
    return item;
}

static struct known_module *know_module(const struct ps_module *module)
{
    struct known_module **found = tfind(module, &known_modules, by_module);

    if (found)
        return *found;
    struct known_module *known = allocate(1, sizeof(*known));
    known->module = (struct ps_module){format_text("%s", module->path), copy_of(module->build_id)};
    find_file(known);
    return remember(known, &known_modules, by_module);
}

/* Only its age tells a file without an id from a later build, and a copy has no such age. */
static const struct places *places_of(struct known_module *module, const struct ps_call *call,
                                      double captured)
{
    static const struct places none;

    if (!is_open(module) || !(module->module.build_id || module->changed <= captured))
        return &none;
    struct known_address **found =
        tfind(&(struct known_address){.offset = call->offset}, &module->addresses, by_offset);
    if (found)
        return &(*found)->places;
    struct known_address *known = allocate(1, sizeof(*known));
    known->offset = call->offset;
    known->places = module->pe ? places_in_pe(module->pe, call) : places_in_elf(module->elf, call);
    remember(known, &module->addresses, by_offset);
    return &known->places;
}

static void renumber(struct ps_slices slices, const uint32_t *numbers)
{
    for (size_t i = 0; i < slices.count; i++)
        slices.items[i].call = numbers[slices.items[i].call];
}

static void name_profile(struct ps_profile *profile, double captured)
{
    uint32_t *numbers = allocate(profile->call_count, sizeof(*numbers)), count = 0;
    struct ps_call *named = NULL;

    for (size_t i = 0; i < profile->call_count; i++) {
        struct ps_call call = profile->calls[i];
        const struct places *places =
            places_of(know_module(&profile->modules[call.module]), &call, captured);

        call.caller = call.caller < PS_STACK_CUT ? numbers[call.caller] : call.caller;
        for (size_t k = 0; k == 0 || k < places->count; k++) {
            call.name = copy_of(places->items[k].name);
            call.file = copy_of(places->items[k].file);
            call.line = places->items[k].line;
            named = grow(named, count, sizeof(*named));
            named[count] = call;
            numbers[i] = call.caller = count++;
        }
    }
    renumber(profile->slices, numbers);
    renumber(profile->usual, numbers);
    free(numbers);
    free(profile->calls);
    profile->calls = named;
    profile->call_count = count;
    for (size_t i = 0; i < profile->module_count; i++) {
        char *path = profile->modules[i].path;

        memmove(path, basename(path), strlen(basename(path)) + 1);
    }
    profile->is_named = true;
}

void name_functions(struct log *log)
{
    struct ps_profiles all = log->machine ? log->machine->profiles : (struct ps_profiles){0};
    struct stat status;

    if (symbol_search.folder &&
        (stat(symbol_search.folder, &status) != 0 || !S_ISDIR(status.st_mode)))
        fail("--symbols needs a directory, and %s is none", symbol_search.folder);
    if (symbol_search.asks_debuginfod && !variable("DEBUGINFOD_URLS", NULL))
        fail("--debuginfod needs a server in DEBUGINFOD_URLS");
    /* Distributions set it for everybody, and elfutils would tell that server what was running. */
    if (all.count && !symbol_search.asks_debuginfod)
        unsetenv("DEBUGINFOD_URLS");
    for (size_t i = 0; i < all.count; i++) {
        if (!all.items[i].is_named)
            name_profile(&all.items[i], log->realtime / NS_PER_S);
    }
}
