/*
 * elfutils reads no Windows file. Its exports, and the symbols that MinGW leaves in it, have no
 * sizes, so one names a function only if it lies where the unwind tables say that it starts.
 */
#include "names/places.h"

#include "base/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECTION_SIZE 40
#define SYMBOL_SIZE 18
#define FUNCTION_TYPE 0x20
#define PE32_PLUS 0x20b

struct pe_file {
    const unsigned char *bytes;
    uint64_t size;
    uint64_t header, optional_header, sections, section_count; /* the first three are positions */
};

/* 0 beyond the end of the file. */
static uint64_t number_at(const struct pe_file *file, uint64_t position, size_t size)
{
    uint64_t number = 0;

    for (size_t i = size; position + size <= file->size && i-- > 0;)
        number = number << 8 | file->bytes[position + i];
    return number;
}

static char *name_at(const struct pe_file *file, uint64_t position, uint64_t longest)
{
    if (position >= file->size || !file->bytes[position])
        return NULL;
    char *symbol = format_text("%.*s", (int)fmin(longest, file->size - position),
                               (const char *)file->bytes + position);
    char *name = readable_name(symbol);

    free(symbol);
    return name;
}

static uint64_t section_number(const struct pe_file *file, uint64_t index, uint64_t member)
{
    return number_at(file, file->sections + index * SECTION_SIZE + member, 4);
}

/* The end of the file, if no section holds the address. */
static uint64_t position_of(const struct pe_file *file, uint64_t address)
{
    for (uint64_t i = 0; i < file->section_count; i++) {
        uint64_t within = address - section_number(file, i, 12);

        if (within < section_number(file, i, 16))
            return section_number(file, i, 20) + within;
    }
    return file->size;
}

static char *find_symbol(const struct pe_file *file, uint64_t address)
{
    uint64_t first = number_at(file, file->header + 12, 4);
    uint64_t end = first + SYMBOL_SIZE * number_at(file, file->header + 16, 4);

    for (uint64_t at = first; at < end && at < file->size;
         at += SYMBOL_SIZE * (1 + number_at(file, at + 17, 1))) {
        uint64_t section = number_at(file, at + 12, 2) - 1;

        if (number_at(file, at + 14, 2) != FUNCTION_TYPE || section >= file->section_count ||
            section_number(file, section, 12) + number_at(file, at + 8, 4) != address)
            continue;
        /* A long name stands among the texts that follow the symbols. */
        return number_at(file, at, 4) ? name_at(file, at, 8)
                                      : name_at(file, end + number_at(file, at + 4, 4), 4096);
    }
    return NULL;
}

static char *find_export(const struct pe_file *file, uint64_t address)
{
    bool is_wide = number_at(file, file->optional_header, 2) == PE32_PLUS;
    uint64_t table =
        position_of(file, number_at(file, file->optional_header + (is_wide ? 112 : 96), 4));
    uint64_t count = number_at(file, table + 24, 4);
    uint64_t addresses = position_of(file, number_at(file, table + 28, 4));
    uint64_t names = position_of(file, number_at(file, table + 32, 4));
    uint64_t ordinals = position_of(file, number_at(file, table + 36, 4));

    for (uint64_t i = 0; i < count && ordinals + 2 * i < file->size; i++) {
        if (number_at(file, addresses + 4 * number_at(file, ordinals + 2 * i, 2), 4) == address)
            return name_at(file, position_of(file, number_at(file, names + 4 * i, 4)), 4096);
    }
    return NULL;
}

struct places places_in_pe(const struct pe_file *file, const struct ps_call *call)
{
    char *name = call->function ? find_symbol(file, call->function) : NULL;

    if (!name && call->function)
        name = find_export(file, call->function);
    return (struct places){.items[0].name = name, .count = name != NULL};
}

struct pe_file *open_pe(const char *path, const char *build_id)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    char id[32];

    if (descriptor < 0)
        return NULL;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return NULL;

    struct pe_file file = {.bytes = bytes, .size = size};
    file.header = number_at(&file, 0x3c, 4);
    file.optional_header = file.header + 24;
    file.sections = file.optional_header + number_at(&file, file.header + 20, 2);
    file.section_count = number_at(&file, file.header + 6, 2);
    snprintf(id, sizeof(id), "%08x%x", (unsigned)number_at(&file, file.header + 8, 4),
             (unsigned)number_at(&file, file.optional_header + 56, 4));
    if (number_at(&file, file.header, 4) == 'P' + ('E' << 8) && same_text(id, build_id))
        return memcpy(allocate(1, sizeof(file)), &file, sizeof(file));
    munmap(bytes, size);
    return NULL;
}
