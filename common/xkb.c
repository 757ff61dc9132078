#include <presentscope/xkb.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

static struct ps_xkb library;
static bool is_whole;

static void load(void)
{
    library.handle = dlopen(PS_XKB_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    is_whole = library.handle != NULL;
#define LOAD(name)                                                                                 \
    is_whole = is_whole &&                                                                         \
               (library.name = (__typeof__(library.name))dlsym(library.handle, "xkb_" #name));
    PS_XKB_FUNCTIONS(LOAD)
}

const struct ps_xkb *ps_xkb(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_whole ? &library : NULL;
}
