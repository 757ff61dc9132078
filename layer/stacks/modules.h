/*
 * The code that is mapped into this process: ELF files, and the PE files that Wine maps. It reads
 * /proc and memory, and never asks the dynamic linker, whose lock the app may hold. One thread.
 */
#ifndef PS_STACKS_MODULES_H
#define PS_STACKS_MODULES_H

#include "stacks/memory.h"

#include <limits.h>

#define PS_BUILD_ID_SIZE 65

enum ps_code_kind {
    PS_CODE_UNREAD,
    PS_CODE_ANONYMOUS,
    PS_CODE_ELF,
    PS_CODE_PE
};

/* An executable mapping, and the module that it is part of. */
struct ps_code {
    uintptr_t start, end;
    uintptr_t header;  /* where the nearest file before it begins */
    uint64_t inode;    /* that file's */
    char *path;        /* likewise, in UTF-8 and with ~ for the home directory */
    bool is_of_header; /* it maps that same file, from `offset` on */
    uint64_t offset;
    bool is_mapped, was_mapped;
    int64_t since_ns; /* another module may have been here before this time */

    /* These are read when it is first found. */
    enum ps_code_kind kind;
    uintptr_t base;  /* what the file's addresses are counted from */
    uintptr_t table; /* .eh_frame_hdr or .pdata, or 0 */
    size_t table_size, image_size;
    char build_id[PS_BUILD_ID_SIZE];
};

/* Zeroed, it is empty. */
struct ps_modules {
    struct ps_memory memory;
    char homes[2][PATH_MAX]; /* as it is named, and without links */
    struct ps_code *items;
    size_t count, room;
};

/* It reads the environment. */
void ps_modules_learn_home(struct ps_modules *modules);

/* Reads the mappings again. Indexes stay as they are, also of what is no longer mapped. */
void ps_modules_reload(struct ps_modules *modules);

/* Drops what is no longer mapped, which changes the indexes. */
void ps_modules_compact(struct ps_modules *modules);
void ps_modules_finish(struct ps_modules *modules);

/* NULL unless the address was executable at the last reload. Valid until the next. */
const struct ps_code *ps_modules_find(struct ps_modules *modules, uintptr_t address);

const char *ps_code_path(const struct ps_code *code);

/* Where the mapping that holds this address begins, or 0. */
uintptr_t ps_mapping_start(uintptr_t address);

#endif
