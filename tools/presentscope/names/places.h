/* What each kind of module's file says of an address. */
#ifndef PRESENTSCOPE_NAMES_PLACES_H
#define PRESENTSCOPE_NAMES_PLACES_H

#include <presentscope/stacks.h>

#define MOST_INLINED 16

/* The function, and then those that are inlined in it at that address. Its holder owns the texts.
 */
struct places {
    struct place {
        char *name, *file; /* the file is without its folder, or NULL */
        unsigned line;
    } items[MOST_INLINED];
    size_t count;
};

/*
 * Each `open` returns NULL unless the file is of its kind and has that build id, which may be NULL.
 * What it returns lasts as long as the command.
 */
struct elf_file *open_elf(const char *path, const char *build_id, const char *debug_folder);
struct places places_in_elf(struct elf_file *file, const struct ps_call *call);

struct pe_file *open_pe(const char *path, const char *build_id);
struct places places_in_pe(const struct pe_file *file, const struct ps_call *call);

/* A symbol as its source spells it, without parameters. The caller frees it. */
char *readable_name(const char *symbol);

/* The path of the debug file that a debuginfod server has, or NULL. The caller frees it. */
char *fetch_debug_file(const char *build_id);

#endif
