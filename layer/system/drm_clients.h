/* The app's own use of its GPU, from the fdinfo of its DRM descriptors. The sensors' thread only.
 */
#ifndef PS_SYSTEM_DRM_CLIENTS_H
#define PS_SYSTEM_DRM_CLIENTS_H

#include <stdbool.h>
#include <stddef.h>

#define PS_MOST_DRM_CLIENTS 8

struct ps_drm_client {
    int file;
    double id, busy, cycles;
};

struct ps_drm_clients {
    const char *root, *pci;
    size_t count;
    struct ps_drm_client items[PS_MOST_DRM_CLIENTS];
};

/* Finds those that are open now. It keeps both texts; with an empty `pci`, any GPU will do. */
void ps_drm_clients_init(struct ps_drm_clients *clients, const char *root, const char *pci);

/* Fills in a reading's values, whose span is set. An integrated GPU's video memory is also the
 * machine's. */
void ps_drm_clients_read(struct ps_drm_clients *clients, bool is_integrated, double *values);

#endif
