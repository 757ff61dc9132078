#include "driver/chain.h"

#include "check.h"

#define TIMING VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT
#define ID2 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR
#define WAIT VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR
#define UNKNOWN ((VkStructureType)1999999999)

/* Constant, so that a write to any of them crashes. */
static const VkPhysicalDevicePresentWaitFeaturesKHR wait = {WAIT, NULL, VK_TRUE};
static const VkBaseInStructure unknown = {UNKNOWN, (const void *)&wait};
static const VkPhysicalDevicePresentTimingFeaturesEXT timing = {TIMING, (void *)&unknown, 0, 1, 0};
static const VkPhysicalDevicePresentId2FeaturesKHR id2 = {ID2, (void *)&timing, VK_TRUE};

static VkDeviceCreateInfo root;
static uint64_t storage[32];

static struct ps_chain fresh(const void *first, size_t bytes)
{
    root = (VkDeviceCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = first};
    return ps_chain_begin(&root, storage, bytes);
}

static void editing_copies_what_comes_before_and_shares_the_rest(void)
{
    struct ps_chain chain = fresh(&id2, sizeof(storage));
    VkPhysicalDevicePresentTimingFeaturesEXT *ours = ps_chain_edit(&chain, TIMING);
    CHECK(ours && ours != &timing && ours->presentAtAbsoluteTime && ours->pNext == &unknown);
    CHECK(ps_chain_find(&root, TIMING) == ours && ps_chain_edit(&chain, TIMING) == ours);
    const VkPhysicalDevicePresentId2FeaturesKHR *copy = ps_chain_find(&root, ID2);
    CHECK(copy && copy != &id2 && copy->presentId2);
}

static void a_missing_structure_goes_first(void)
{
    struct ps_chain chain = fresh(&unknown, sizeof(storage));
    VkPhysicalDevicePresentId2FeaturesKHR *ours = ps_chain_edit(&chain, ID2);
    CHECK(ours && root.pNext == ours && ours->pNext == &unknown && !ours->presentId2);
}

static void an_unknown_structure_blocks_an_edit_unless_it_is_forced(void)
{
    struct ps_chain chain = fresh(&id2, sizeof(storage));
    CHECK(!ps_chain_edit(&chain, WAIT));
    CHECK(ps_chain_find(&root, UNKNOWN) == &unknown && ps_chain_find(&root, WAIT) == &wait);
    CHECK(ps_chain_force_edit(&chain, WAIT));
    CHECK(!ps_chain_find(&root, UNKNOWN) && ps_chain_find(&root, TIMING));
}

static void full_storage_leaves_the_chain_whole(void)
{
    struct ps_chain chain = fresh(&id2, sizeof(id2) + 4);
    CHECK(!ps_chain_edit(&chain, TIMING));
    CHECK(ps_chain_find(&root, ID2) && ps_chain_find(&root, TIMING) == &timing);
}

int main(void)
{
    editing_copies_what_comes_before_and_shares_the_rest();
    a_missing_structure_goes_first();
    an_unknown_structure_blocks_an_edit_unless_it_is_forced();
    full_storage_leaves_the_chain_whole();
}
