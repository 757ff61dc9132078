#include "names/places.h"

#include "base/support.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 160
/* Of a copy of a function, or its cold part. */
#define COMPILERS_MARK                                                                             \
    ".@(@(cold|localalias)?(.*)|?(@(part|isra|constprop|lto_priv|llvm|__uniq|specialized).)[0-9]*" \
    ")"

static char *demangle(const char *symbol)
{
    static char *(*demangler)(const char *symbol, char *buffer, size_t *size, int *status);

    if (strncmp(symbol, "_Z", 2) != 0)
        return NULL;
    if (!demangler) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

        *(void **)&demangler = library ? dlsym(library, "__cxa_demangle") : NULL;
    }
    return demangler ? demangler(symbol, NULL, NULL, &(int){0}) : NULL;
}

/* Returns where the bracket opens that closes at `end`. */
static char *opening_of(char *name, char *end, char opening)
{
    char *at = end;

    for (int depth = 1; depth > 0 && at > name;) {
        at--;
        depth += (*at == *end) - (*at == opening);
    }
    return at;
}

/* "void ns::f<int>(int) const" becomes "ns::f<int>". Only a template has a result before it. */
static char *without_signature(char *name)
{
    char *end = strrchr(name, ')');

    if (end && !strchr(end, ':') && opening_of(name, end, '(') > name)
        *(end = opening_of(name, end, '(')) = '\0';
    if (!end || end == name || end[-1] != '>' || strstr(name, "operator"))
        return name;
    for (char *at = end - 1; at > name; at--) {
        if (*at == ' ')
            return at + 1;
        if (*at == '>' || *at == ')')
            at = opening_of(name, at, *at == '>' ? '<' : '(');
    }
    return name;
}

/* Zig, Go and Rust have dots within their names, and MSVC's have an @ before the class. */
static char *without_suffix(const char *symbol)
{
    char *bare = format_text("%s", symbol);
    char *end = bare[0] ? strstr(bare + 1, bare[0] == '?' ? "@@" : "@") : NULL;

    if (end)
        *end = '\0';
    for (end = strchr(bare, '.'); end; end = strchr(end + 1, '.')) {
        if (end > bare && fnmatch(COMPILERS_MARK, end, FNM_EXTMATCH) == 0) {
            *end = '\0';
            break;
        }
    }
    return bare;
}

char *readable_name(const char *symbol)
{
    char *bare = without_suffix(symbol);
    char *full = demangle(bare);
    char *name = format_text("%.*s", LONGEST_NAME, full ? without_signature(full) : bare);

    free(full);
    free(bare);
    return make_printable(name);
}
