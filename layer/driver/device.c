#include "driver/device.h"

#include "base/hot.h"
#include "base/say.h"

struct ps_map ps_instances;
PS_HOT_DATA struct ps_map ps_devices;

void *ps_new_state(size_t size)
{
    void *state = ps_alloc_lines(size);
    if (!state)
        ps_warn_out_of_memory();
    return state;
}

uint32_t ps_timestamp_bits(const struct ps_device *device, const struct ps_queue *queue)
{
    return queue && queue->family < device->family_count
               ? device->families[queue->family].timestampValidBits
               : 0;
}
