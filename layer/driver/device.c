/* The process's instances and devices. */
#include "driver/device.h"
#include "base/hot.h"

struct ps_map ps_instances;
PS_HOT_DATA struct ps_map ps_devices;

uint32_t ps_timestamp_bits(const struct ps_device *device, const struct ps_queue *queue)
{
    return queue && queue->family < device->family_count
               ? device->families[queue->family].timestampValidBits
               : 0;
}
