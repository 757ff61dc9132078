#include "stacks/modules.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/sandbox.h"
#include "base/time.h"
#include "system/files.h"

#include <elf.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_CODE 8192 /* a JIT can make any number of mappings */
#define MOST_SEGMENTS 64
#define MOST_NOTES 16
#define DELETED " (deleted)"

/* The offsets in a PE file, from its signature. */
#define PE_TIME_STAMP 8
#define PE_MAGIC 24
#define PE_IMAGE_SIZE 80
#define PE_DIRECTORY_COUNT 132
#define PE_EXCEPTION_TABLE 160
#define PE_MAGIC_64 0x20b

static void read_build_id(struct ps_code *code, struct ps_memory *memory, const ElfW(Phdr) * notes)
{
    uintptr_t padding = notes->p_align == 8 ? 7 : 3;
    struct ps_cursor cursor = ps_cursor_at(memory, code->base + notes->p_vaddr);
    cursor.end = cursor.at + notes->p_filesz;
    for (int i = 0; i < MOST_NOTES && !cursor.has_failed; i++) {
        uint64_t name_size = ps_take(&cursor, 4), size = ps_take(&cursor, 4);
        bool is_id = ps_take(&cursor, 4) == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU);
        cursor.at = (cursor.at + name_size + padding) & ~padding;
        if (is_id && 2 * size < PS_BUILD_ID_SIZE) {
            for (size_t byte = 0; byte < size; byte++)
                snprintf(code->build_id + 2 * byte, 3, "%02x", (uint8_t)ps_take(&cursor, 1));
            if (cursor.has_failed)
                code->build_id[0] = '\0';
            return;
        }
        cursor.at = (cursor.at + size + padding) & ~padding;
    }
}

/* A small file's first page is mapped more than once, so the base follows from the code's place. */
static bool read_elf(struct ps_code *code, struct ps_memory *memory)
{
    ElfW(Ehdr) file;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    if (!ps_memory_read(memory, code->header, &file, sizeof(file)) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_phentsize != sizeof(*segments) ||
        file.e_phnum > MOST_SEGMENTS ||
        !ps_memory_read(memory, code->header + file.e_phoff, segments,
                        file.e_phnum * sizeof(*segments)))
        return false;

    const ElfW(Phdr) *end = segments + file.e_phnum, *text = segments;
    while (text < end && !(text->p_type == PT_LOAD && text->p_flags & PF_X &&
                           text->p_offset < code->offset + (code->end - code->start) &&
                           code->offset < text->p_offset + text->p_filesz))
        text++;
    if (text == end)
        return false;
    code->base = (uintptr_t)(code->start - code->offset + text->p_offset - text->p_vaddr);
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++) {
        if (segment->p_type == PT_NOTE && !code->build_id[0])
            read_build_id(code, memory, segment);
        if (segment->p_type == PT_GNU_EH_FRAME) {
            code->table = code->base + segment->p_vaddr;
            code->table_size = segment->p_memsz;
        }
    }
    return true;
}

static uint32_t field_at(struct ps_memory *memory, uintptr_t address, size_t size)
{
    struct ps_cursor cursor = ps_cursor_at(memory, address);
    return (uint32_t)ps_take(&cursor, size);
}

/* Wine reads sections that are not aligned in their file into anonymous memory. */
static bool read_pe(struct ps_code *code, struct ps_memory *memory)
{
    if (field_at(memory, code->header, 2) != ('M' | 'Z' << 8))
        return false;
    uintptr_t pe = code->header + field_at(memory, code->header + 0x3c, 4);
    uint32_t size = field_at(memory, pe + PE_IMAGE_SIZE, 4);
    if (field_at(memory, pe, 4) != ('P' | 'E' << 8) || code->start - code->header >= size)
        return false;
    code->base = code->header;
    snprintf(code->build_id, sizeof(code->build_id), "%08" PRIx32 "%" PRIx32,
             field_at(memory, pe + PE_TIME_STAMP, 4), size);
    if (sizeof(void *) == 8 && field_at(memory, pe + PE_MAGIC, 2) == PE_MAGIC_64 &&
        field_at(memory, pe + PE_DIRECTORY_COUNT, 4) > 3) {
        code->table = code->base + field_at(memory, pe + PE_EXCEPTION_TABLE, 4);
        code->table_size = field_at(memory, pe + PE_EXCEPTION_TABLE + 4, 4);
    }
    code->image_size = size;
    return true;
}

const struct ps_code *ps_modules_find(struct ps_modules *modules, uintptr_t address)
{
    for (size_t i = 0; i < modules->count; i++) {
        struct ps_code *code = &modules->items[i];
        if (address < code->start || address >= code->end || !code->is_mapped)
            continue;
        if (code->kind == PS_CODE_UNREAD) {
            code->kind = code->is_of_header && read_elf(code, &modules->memory) ? PS_CODE_ELF
                         : code->header && read_pe(code, &modules->memory)      ? PS_CODE_PE
                                                                                : PS_CODE_ANONYMOUS;
        }
        /* The kernel joins a section to any anonymous code that follows it. */
        return code->kind == PS_CODE_PE && address - code->base >= code->image_size ? NULL : code;
    }
    return NULL;
}

const char *ps_code_path(const struct ps_code *code)
{
    return code->kind == PS_CODE_ANONYMOUS ? "[anonymous]" : code->path;
}

void ps_modules_learn_home(struct ps_modules *modules)
{
    const char *home = getenv("HOME");
    char *named = modules->homes[0], *real = modules->homes[1];
    snprintf(named, PATH_MAX, "%s", home && home[0] == '/' ? home : "");
    for (size_t end = strlen(named); end && named[end - 1] == '/';)
        named[--end] = '\0';
    if (!named[0] || ps_is_sandboxed() || !realpath(named, real))
        real[0] = '\0';
}

/* Other folders can bear a user's name too, and then the file's name must do. */
static char *without_home(const struct ps_modules *modules, const char *path)
{
    static const char *const holding_users[] = {"/home/", "/var/home/", "/media/", "/run/media/"};
    char shown[PS_PATH_SIZE] = "";
    for (size_t i = 0; i < 2 && !shown[0]; i++) {
        size_t length = strlen(modules->homes[i]);
        if (length && strncmp(path, modules->homes[i], length) == 0 && path[length] == '/') {
            shown[0] = '~';
            path += length;
        }
    }
    const char *user = strrchr(modules->homes[0], '/');
    bool is_dropped = strlen(path) >= sizeof(shown) - 1;
    for (size_t i = 0; i < PS_COUNT(holding_users) && !shown[0]; i++)
        is_dropped |= strncmp(path, holding_users[i], strlen(holding_users[i])) == 0;
    for (const char *at = path; user && (at = strstr(at, user)); at++)
        is_dropped |= at[strlen(user)] == '/';
    size_t kept = is_dropped ? 0 : strlen(shown);
    ps_copy_utf8(shown + kept, sizeof(shown) - kept, is_dropped ? basename(path) : path);
    return strdup(shown);
}

static void add(struct ps_modules *modules, struct ps_code found, const char *path,
                size_t old_count)
{
    for (struct ps_code *old = modules->items; old < modules->items + old_count; old++) {
        if (old->start >= found.end || found.start >= old->end)
            continue;
        bool is_same_file = old->header == found.header && old->inode == found.inode;
        if (old->was_mapped && is_same_file && old->start == found.start && old->end == found.end) {
            old->is_mapped = true;
            return;
        }
        if (old->was_mapped && is_same_file)
            found.since_ns = old->since_ns;
        else if (old->was_mapped && (old->is_of_header || old->kind == PS_CODE_PE))
            found.since_ns = ps_now();
    }
    if (modules->count == modules->room) {
        size_t room = modules->room ? 2 * modules->room : 128;
        struct ps_code *items =
            room <= MOST_CODE ? realloc(modules->items, room * sizeof(*items)) : NULL;
        if (!items)
            return;
        modules->items = items;
        modules->room = room;
    }
    found.path = without_home(modules, path);
    if (found.path)
        modules->items[modules->count++] = found;
}

/* The line is "start-end rwxp offset device inode path". */
static const char *parse(char *line, struct ps_code *mapping, bool *is_executable)
{
    char *rest = line;
    mapping->start = (uintptr_t)strtoull(rest, &rest, 16);
    mapping->end = (uintptr_t)strtoull(rest + (*rest == '-'), &rest, 16);
    if (strlen(rest) < sizeof(" rwxp"))
        return NULL;
    *is_executable = rest[3] == 'x';
    mapping->offset = strtoull(rest + 5, &rest, 16);
    rest += strspn(rest, " ");
    mapping->inode = strtoull(rest + strcspn(rest, " "), &rest, 10);
    rest += strspn(rest, " ");
    size_t length = strcspn(rest, "\n");
    rest[length] = '\0';
    if (length > strlen(DELETED) && strcmp(rest + length - strlen(DELETED), DELETED) == 0)
        rest[length - strlen(DELETED)] = '\0';
    return rest;
}

void ps_modules_reload(struct ps_modules *modules)
{
    size_t old_count = modules->count;
    for (size_t i = 0; i < old_count; i++) {
        modules->items[i].was_mapped = modules->items[i].is_mapped;
        modules->items[i].is_mapped = false;
    }
    ps_memory_forget(&modules->memory);
    FILE *maps = ps_open_maps();
    if (!maps)
        return;

    struct ps_code first = {0};
    char line[PATH_MAX + 128], first_path[PATH_MAX] = "";
    while (fgets(line, sizeof(line), maps)) {
        struct ps_code mapping = {.is_mapped = true};
        bool is_executable;
        const char *path = parse(line, &mapping, &is_executable);
        if (!path)
            continue;
        /* A read of a device's memory can have effects. */
        bool is_device = strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0;
        bool is_file = (path[0] == '/' && !is_device) || strcmp(path, "[vdso]") == 0;
        if (is_file && mapping.offset == 0) {
            first = mapping;
            snprintf(first_path, sizeof(first_path), "%s", path);
        }
        if (!is_executable)
            continue;
        mapping.header = first.start;
        mapping.is_of_header = is_file && mapping.inode == first.inode;
        mapping.inode = first.inode;
        add(modules, mapping, first_path, old_count);
    }
    fclose(maps);
}

uintptr_t ps_mapping_start(uintptr_t address)
{
    FILE *maps = ps_open_maps();
    struct ps_code mapping = {0};
    bool is_executable;
    char line[PATH_MAX + 128];
    while (maps && mapping.end <= address && fgets(line, sizeof(line), maps))
        parse(line, &mapping, &is_executable);
    if (maps)
        fclose(maps);
    return mapping.start <= address && address < mapping.end ? mapping.start : 0;
}

void ps_modules_compact(struct ps_modules *modules)
{
    size_t kept = 0;
    for (size_t i = 0; i < modules->count; i++) {
        if (modules->items[i].is_mapped)
            modules->items[kept++] = modules->items[i];
        else
            free(modules->items[i].path);
    }
    modules->count = kept;
}

void ps_modules_finish(struct ps_modules *modules)
{
    for (size_t i = 0; i < modules->count; i++)
        free(modules->items[i].path);
    free(modules->items);
}
