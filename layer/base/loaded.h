/* Finds a function of a library that the app has loaded, and loads none. Any thread. */
#ifndef PS_BASE_LOADED_H
#define PS_BASE_LOADED_H

#include <dlfcn.h>
#include <stddef.h>

/* The app's own reference keeps the library loaded. */
static inline void *ps_loaded_function(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *function = dlsym(handle, name);
    dlclose(handle);
    return function;
}

#endif
