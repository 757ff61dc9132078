/* Allocation callbacks, which limit what a layer may ask of the driver from threads of its own. */
#include "app.h"

#include <stdlib.h>

static void *VKAPI_CALL take(void *data, size_t size, size_t alignment,
                             VkSystemAllocationScope scope)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment < 16 ? 16 : alignment, size) == 0 ? memory : NULL;
}

static void *VKAPI_CALL resize(void *data, void *memory, size_t size, size_t alignment,
                               VkSystemAllocationScope scope)
{
    return realloc(memory, size);
}

static void VKAPI_CALL give_back(void *data, void *memory)
{
    free(memory);
}

const VkAllocationCallbacks *allocator(void)
{
    static const VkAllocationCallbacks callbacks = {NULL, take, resize, give_back};
    return script.allocator ? &callbacks : NULL;
}
