#include "system/mappings.h"

#include "base/time.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LEAST_SIZE (1 << 20)
#define MOST_BYTES (INT64_C(4) << 30)
/* The app cannot map or unmap while a piece is counted. */
#define PIECE_PAGES 4096

/* Filters that let the loader work, such as systemd's for services, may still kill for mincore. */
static bool may_count(void)
{
    char status[4096];
    ps_read(status, sizeof(status), "/proc/thread-self/status");
    return ps_number_after(status, "\nSeccomp:") == 0;
}

/* -1 if it is gone. */
static int64_t count_pages(const struct ps_mapping *mapping)
{
    unsigned char is_in[PIECE_PAGES];
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int64_t pages = 0;
    for (uintptr_t at = mapping->begin, count; at < mapping->end; at += count * page) {
        count = (uintptr_t)ps_min((int64_t)((mapping->end - at) / page), PIECE_PAGES);
        if (mincore((void *)at, count * page, is_in) != 0) // NOLINT(performance-no-int-to-ptr)
            return -1;
        for (size_t i = 0; i < count; i++)
            pages += is_in[i] & 1;
    }
    return pages;
}

/* The next line of /proc/self/maps that is a file's, and no device's or shared memory. */
static char *next_file(FILE *maps, char *line, int size, struct ps_mapping *mapping)
{
    while (fgets(line, size, maps)) {
        char *rest, *path = strchr(line, '/');
        mapping->begin = (uintptr_t)strtoull(line, &rest, 16);
        if (!path || *rest != '-' || strncmp(path, "/dev/", strlen("/dev/")) == 0 ||
            strncmp(path, "/memfd:", strlen("/memfd:")) == 0 ||
            strncmp(path, "/SYSV", strlen("/SYSV")) == 0)
            continue;
        mapping->end = (uintptr_t)strtoull(rest + 1, NULL, 16);
        path[strcspn(path, "\n")] = '\0';
        return path;
    }
    return NULL;
}

void ps_mappings_read(struct ps_mappings *mappings)
{
    char line[2 * PS_PATH_SIZE];
    struct ps_mapping mapping = {0};
    int64_t bytes = 0;
    FILE *maps = ps_open_maps();
    mappings->count = 0;
    if (!maps)
        return;
    while (bytes <= MOST_BYTES && next_file(maps, line, sizeof(line), &mapping)) {
        if (mapping.end - mapping.begin < LEAST_SIZE)
            continue;
        bytes += mappings->count < PS_MOST_MAPPINGS ? (int64_t)(mapping.end - mapping.begin)
                                                    : MOST_BYTES;
        if (bytes <= MOST_BYTES)
            mappings->items[mappings->count++] = mapping;
    }
    fclose(maps);
    if (bytes > MOST_BYTES || !may_count())
        mappings->count = 0;
    for (size_t i = 0; i < mappings->count; i++)
        mappings->items[i].pages = count_pages(&mappings->items[i]);
}

bool ps_mappings_find_growth(const struct ps_mappings *mappings, int64_t least_pages, char *path,
                             size_t size)
{
    const struct ps_mapping *grown = NULL;
    int64_t most = 0, all = 0;
    for (size_t i = may_count() ? mappings->count : 0; i-- > 0;) {
        const struct ps_mapping *mapping = &mappings->items[i];
        int64_t growth = mapping->pages < 0 ? 0 : ps_max(count_pages(mapping) - mapping->pages, 0);
        all += growth;
        grown = growth > most ? mapping : grown;
        most = ps_max(most, growth);
    }
    FILE *maps = grown && most >= least_pages && 5 * most >= 4 * all ? ps_open_maps() : NULL;
    if (!maps)
        return false;

    char line[2 * PS_PATH_SIZE], *found;
    struct ps_mapping mapping;
    while ((found = next_file(maps, line, sizeof(line), &mapping)) &&
           (mapping.begin != grown->begin || mapping.end != grown->end))
        continue;
    fclose(maps);
    return found && (size_t)snprintf(path, size, "%s", found) < size;
}
