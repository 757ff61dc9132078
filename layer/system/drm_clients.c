/* The keys are in the kernel's Documentation/gpu/drm-usage-stats.rst. */
#include "system/drm_clients.h"

#include "base/memory.h"
#include "system/counter.h"
#include "system/files.h"

#include <presentscope/samples.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INFO_SIZE 4096

static const char *const busy_keys[] = {
    "drm-engine-gfx:", "drm-engine-render:", "drm-engine-gpu:", "drm-cycles-rcs:"};
/* In each list, the first key that a driver has counts. */
static const char *const video_memory_keys[] = {
    "drm-resident-vram:", "drm-memory-vram:", "drm-resident-vram0:", "drm-resident-local0:", NULL};
static const char *const shared_memory_keys[] = {
    "drm-resident-gtt:", "drm-memory-gtt:", "drm-resident-system0:", NULL};

static double read_client(const struct ps_drm_clients *clients, int file, char text[INFO_SIZE])
{
    ps_read(text, INFO_SIZE, "%s/proc/self/fdinfo/%d", clients->root, file);
    return strstr(text, clients->pci) ? ps_number_after(text, "drm-client-id:") : NAN;
}

/* Several descriptors may share one client. */
static void add_client(struct ps_drm_clients *clients, int file)
{
    char text[INFO_SIZE];
    double id = read_client(clients, file, text);
    for (size_t i = 0; i < clients->count; i++) {
        if (clients->items[i].id == id)
            return;
    }
    if (!isnan(id) && clients->count < PS_MOST_DRM_CLIENTS)
        clients->items[clients->count++] = (struct ps_drm_client){file, id, NAN, NAN};
}

void ps_drm_clients_init(struct ps_drm_clients *clients, const char *root, const char *pci)
{
    static const char prefix[] = "/dev/dri/";
    *clients = (struct ps_drm_clients){.root = root, .pci = pci};
    DIR *folder = ps_open_folder("%s/proc/self/fd", root);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[sizeof(prefix)] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
            strcmp(target, prefix) == 0)
            add_client(clients, (int)strtol(entry->d_name, NULL, 10));
    }
    if (folder)
        closedir(folder);
}

static double memory_mib(const char *text, const char *const *keys)
{
    for (; *keys; keys++) {
        const char *found = strstr(text, *keys);
        char *unit;
        if (!found)
            continue;
        double amount = (double)strtoll(found + strlen(*keys), &unit, 10);
        return strncmp(unit, " MiB", 4) == 0   ? amount
               : strncmp(unit, " KiB", 4) == 0 ? amount / PS_KIB_PER_MIB
                                               : amount / PS_BYTES_PER_MIB;
    }
    return NAN;
}

/* The kernel lets a busy count step back for a while, and asks readers to keep the highest. */
static double busy_share(struct ps_drm_client *client, const char *text, double span)
{
    double busy = NAN;
    for (size_t i = 0; i < PS_COUNT(busy_keys); i++)
        ps_offer_value(&busy, ps_number_after(text, busy_keys[i]));
    double cycles = ps_number_after(text, "drm-total-cycles-rcs:");
    return ps_growth(&client->busy, fmax(busy, client->busy)) /
           (isnan(cycles) ? span : ps_growth(&client->cycles, cycles));
}

void ps_drm_clients_read(struct ps_drm_clients *clients, bool is_integrated, double *values)
{
    for (struct ps_drm_client *client = clients->items; client < clients->items + clients->count;
         client++) {
        char text[INFO_SIZE];
        if (read_client(clients, client->file, text) != client->id)
            continue;
        ps_add_part(&values[PS_APP_GPU_PERCENT], 100 * busy_share(client, text, values[PS_SPAN]));
        ps_add_part(&values[PS_APP_VRAM_MIB], memory_mib(text, video_memory_keys));
        if (is_integrated)
            ps_add_part(&values[PS_APP_VRAM_MIB], memory_mib(text, shared_memory_keys));
    }
    if (values[PS_APP_GPU_PERCENT] > 100)
        values[PS_APP_GPU_PERCENT] = 100;
}
