#include "driver/words.h"

enum ps_present_mode ps_present_mode_of(VkPresentModeKHR mode)
{
    switch (mode) {
    case VK_PRESENT_MODE_IMMEDIATE_KHR:
        return PS_MODE_IMMEDIATE;
    case VK_PRESENT_MODE_MAILBOX_KHR:
        return PS_MODE_MAILBOX;
    case VK_PRESENT_MODE_FIFO_KHR:
        return PS_MODE_FIFO;
    case VK_PRESENT_MODE_FIFO_RELAXED_KHR:
        return PS_MODE_FIFO_RELAXED;
    case VK_PRESENT_MODE_FIFO_LATEST_READY_KHR:
        return PS_MODE_FIFO_LATEST_READY;
    case VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR:
        return PS_MODE_SHARED_DEMAND_REFRESH;
    case VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR:
        return PS_MODE_SHARED_CONTINUOUS_REFRESH;
    default:
        return PS_MODE_UNKNOWN;
    }
}

struct ps_domain ps_domain_of(VkTimeDomainKHR kind, uint64_t id)
{
    switch (kind) {
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR:
        return PS_MONOTONIC;
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR:
        return (struct ps_domain){PS_DOMAIN_HOST, CLOCK_MONOTONIC_RAW};
    case VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT:
        return (struct ps_domain){PS_DOMAIN_STAGE, id};
    case VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT:
        return (struct ps_domain){PS_DOMAIN_SWAPCHAIN, id};
    case VK_TIME_DOMAIN_DEVICE_KHR:
        return (struct ps_domain){PS_DOMAIN_DEVICE, id};
    default:
        return (struct ps_domain){PS_DOMAIN_UNKNOWN, id};
    }
}
