#include "driver/neighbours.h"

#include <presentscope/known_layers.h>

#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#define MOST_CALLERS 128

static Dl_info library_at(uintptr_t address)
{
    Dl_info library;
    return dladdr((void *)address, &library) && library.dli_fname ? library : (Dl_info){0};
}

static const char *without(const char *prefix, const char *text)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

/* Folders can name the user, so "/home/x/libVkLayer_a.so.1" becomes "a". */
static void name_library(char name[PS_NAME_SIZE], Dl_info library)
{
    const char *slash = strrchr(library.dli_fname, '/');
    ps_copy_utf8(name, PS_NAME_SIZE,
                 without("VkLayer_", without("lib", slash ? slash + 1 : library.dli_fname)));
    char *ending = strstr(name, ".so");
    if (ending)
        *ending = '\0';
}

/* A name that does not fit is left out whole. */
static void append(char list[PS_LAYER_NAMES_SIZE], const char *name)
{
    size_t used = strlen(list);
    if (used + strlen(", ") + strlen(name) < PS_LAYER_NAMES_SIZE)
        snprintf(list + used, PS_LAYER_NAMES_SIZE - used, "%s%s", used ? ", " : "", name);
}

/* Returns the loader, to which the last link leads. */
static const void *find_beneath(struct ps_neighbours *neighbours, const VkLayerInstanceLink *link,
                                VkInstance instance)
{
    for (; link->pNext; link = link->pNext) {
        PFN_vkGetInstanceProcAddr look_up = link->pfnNextGetInstanceProcAddr;
        Dl_info library = library_at((uintptr_t)look_up);
        char name[PS_NAME_SIZE];
        if (!library.dli_fbase)
            continue;
        name_library(name, library);
        append(neighbours->names.beneath, name);
        if (strstr(name, PS_LSFG_LAYER))
            neighbours->lsfg_presents_beneath |=
                library_at((uintptr_t)look_up(instance, "vkQueuePresentKHR")).dli_fbase ==
                library.dli_fbase;
    }
    return library_at((uintptr_t)link->pfnNextGetInstanceProcAddr).dli_fbase;
}

/*
 * Each layer above has work left when the call returns, so each is on the stack. That is unwound
 * one call further at a time, to stop at the loader: the app's own frames, Wine's or a JIT's, may
 * have no sound unwinding tables.
 */
static void find_above(struct ps_neighbours *neighbours, const void *loader)
{
    void *callers[MOST_CALLERS];
    int count = 0;
    while (count < MOST_CALLERS && backtrace(callers, count + 1) == count + 1 &&
           library_at((uintptr_t)callers[count]).dli_fbase != loader)
        count++;

    const void *ours = library_at((uintptr_t)find_above).dli_fbase, *previous = NULL;
    while (count-- > 0) {
        Dl_info library = library_at((uintptr_t)callers[count]);
        char name[PS_NAME_SIZE];
        if (library.dli_fbase == ours)
            return;
        if (!library.dli_fbase || library.dli_fbase == previous)
            continue;
        previous = library.dli_fbase;
        name_library(name, library);
        append(neighbours->names.above, name);
    }
}

void ps_find_neighbours(struct ps_neighbours *neighbours, const VkLayerInstanceLink *next,
                        VkInstance instance)
{
    const void *loader = find_beneath(neighbours, next, instance);
    if (loader)
        find_above(neighbours, loader);
}
