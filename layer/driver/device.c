#include "driver/device.h"

#include "base/memory.h"
#include "base/say.h"

#include <stdio.h>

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

void ps_identify_driver(struct ps_device *device, const struct ps_extensions *has)
{
    const struct ps_instance_calls *vk = &device->instance->vk;
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    VkPhysicalDevicePCIBusInfoPropertiesEXT bus = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    driver.pNext = has->name_bus ? &bus : NULL;
    if (has->name_driver)
        vk->GetPhysicalDeviceProperties2KHR(device->physical, &all);
    else
        vk->GetPhysicalDeviceProperties(device->physical, &all.properties);

    char name[sizeof(driver.driverName) + sizeof(driver.driverInfo)];
    snprintf(name, sizeof(name), "%s%s%s", driver.driverName, driver.driverInfo[0] ? " " : "",
             driver.driverInfo);
    ps_copy_utf8(device->driver_name, PS_NAME_SIZE, name);
    ps_copy_utf8(device->gpu_name, PS_NAME_SIZE, all.properties.deviceName);
    if (has->name_driver && has->name_bus)
        snprintf(device->pci, sizeof(device->pci), "%04hx:%02hhx:%02hhx.%hhx",
                 (uint16_t)bus.pciDomain, (uint8_t)bus.pciBus, (uint8_t)bus.pciDevice,
                 (uint8_t)bus.pciFunction);
    device->quirks = ps_quirks_of(driver.driverID, all.properties.driverVersion, device->instance);
    device->calibrator.ns_per_tick = all.properties.limits.timestampPeriod;
}
