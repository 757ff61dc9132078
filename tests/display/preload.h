/* For libraries that stand in for libc's functions when certain callers use them. */
#ifndef DISPLAY_PRELOAD_H
#define DISPLAY_PRELOAD_H

#include <dlfcn.h>
#include <link.h>

/* The function that the caller would have got without us. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static _Atomic(void *) next;                                                               \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(&name))next;                                                                   \
    })

/* The path of the library that holds the address; empty for the program itself. */
static inline const char *library_at(void *address)
{
    struct dl_find_object found;
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map->l_name : "?";
}

#endif
