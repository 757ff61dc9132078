/*
 * The shaders' names for each live shader module, or each live pipeline library. A zeroed
 * catalogue is empty. Its owner keeps other threads out.
 */
#ifndef PS_STALLS_CATALOGUE_H
#define PS_STALLS_CATALOGUE_H

#include <presentscope/compiles.h>
#include <stdint.h>

/* Enough for 150,000 of DXVK's names. Objects beyond it have none. */
#define PS_MOST_CATALOGUE_BYTES (16 << 20)

struct ps_catalogue {
    void *tree; /* of tsearch() */
    size_t bytes;
};

/* Gives the object the compile's shaders, in place of any that it had. */
void ps_catalogue_put(struct ps_catalogue *catalogue, uint64_t handle,
                      const struct ps_compile *compile);

/* Adds the object's shaders, if it is there, to the compile's. */
void ps_catalogue_get(const struct ps_catalogue *catalogue, uint64_t handle,
                      struct ps_compile *compile);

void ps_catalogue_remove(struct ps_catalogue *catalogue, uint64_t handle);
void ps_catalogue_finish(struct ps_catalogue *catalogue);

/* Unless the name is empty, the compile has it already, or there is no room. */
void ps_add_shader(struct ps_compile *compile, const char *name);

#endif
