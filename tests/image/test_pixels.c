/* Pixel formats and colour spaces, against values that their standards publish. */
#include "check.h"
#include "driver/present.h"
#include "image/colour.h"
#include "image/format.h"

static uint64_t packed(VkFormat format, double red, double green, double blue)
{
    return ps_pack_pixel(ps_pixel_format_of(format), (double[]){red, green, blue});
}

static void check_layouts(void)
{
    CHECK_EQUAL(packed(VK_FORMAT_B8G8R8A8_UNORM, 1, 0.2, 0), 0xffff3300);
    CHECK_EQUAL(packed(VK_FORMAT_B8G8R8A8_SRGB, 1, 0.2, 0), 0xffff3300);
    CHECK_EQUAL(packed(VK_FORMAT_R8G8B8A8_SRGB, 7, 0.2, -1), 0xff0033ff);
    CHECK_EQUAL(packed(VK_FORMAT_A2R10G10B10_UNORM_PACK32, 1, 0, 0), 0xfff00000);
    CHECK_EQUAL(packed(VK_FORMAT_A2B10G10R10_UNORM_PACK32, 1, 0, 0), 0xc00003ff);
    CHECK_EQUAL(packed(VK_FORMAT_R5G6B5_UNORM_PACK16, 1, 0, 0), 0xf800);
    CHECK_EQUAL(packed(VK_FORMAT_B5G6R5_UNORM_PACK16, 1, 1, 0), 0x07ff);
    CHECK_EQUAL(packed(VK_FORMAT_A1R5G5B5_UNORM_PACK16, 1, 0, 0), 0xfc00);
    CHECK_EQUAL(packed(VK_FORMAT_R16G16B16A16_UNORM, 1, 0.2, 0), 0xffff00003333ffff);
    CHECK_EQUAL(packed(VK_FORMAT_R16G16B16A16_SFLOAT, 2.5, 0x1p-24, 1e9), 0x3c007bff00014100);
    CHECK(!ps_pixel_format_of(VK_FORMAT_UNDEFINED));
    CHECK(!ps_pixel_format_of(VK_FORMAT_B10G11R11_UFLOAT_PACK32));
}

static void check_halves(void)
{
    for (uint32_t half = 0; half < 0x7c00; half++)
        CHECK_EQUAL(packed(VK_FORMAT_R16G16B16A16_SFLOAT, ps_half_value(half), 0, 0) & 0xffff,
                    half);
    CHECK_EQUAL(packed(VK_FORMAT_R16G16B16A16_SFLOAT, 1.9999, 0, 0) & 0xffff, 0x4000);
    for (uint32_t half = 0x7c00; half <= 0xffff; half++)
        CHECK_EQUAL(ps_half_value(half), 0);
}

static double converted(VkColorSpaceKHR space, double red, double others, enum ps_channel channel)
{
    double colour[3] = {red, others, others};
    ps_convert_colour(space, colour);
    return colour[channel];
}

static void check_colour_spaces(void)
{
    CHECK_EQUAL(converted(VK_COLOR_SPACE_SRGB_NONLINEAR_KHR, 0.5, 0, PS_RED), 0.5);
    CHECK_EQUAL(converted(VK_COLOR_SPACE_PASS_THROUGH_EXT, 0.5, 0, PS_RED), 0.5);
    CHECK_NEAR(converted(VK_COLOR_SPACE_BT709_LINEAR_EXT, 0.5, 0, PS_RED), 0.2140, 1e-4);
    /* ITU-R BT.2408 puts graphics white at 58% of PQ and 75% of HLG. In scRGB, 1 is 80 cd/m². */
    for (int channel = PS_RED; channel <= PS_BLUE; channel++) {
        CHECK_NEAR(converted(VK_COLOR_SPACE_HDR10_ST2084_EXT, 1, 1, channel), 0.58, 1e-3);
        CHECK_NEAR(converted(VK_COLOR_SPACE_HDR10_HLG_EXT, 1, 1, channel), 0.75, 1e-3);
        CHECK_NEAR(converted(VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT, 1, 1, channel), 2.5375, 1e-6);
        CHECK_NEAR(converted(VK_COLOR_SPACE_ADOBERGB_NONLINEAR_EXT, 1, 1, channel), 1, 1e-6);
    }
    CHECK_NEAR(converted(VK_COLOR_SPACE_HDR10_ST2084_EXT, 0, 0, PS_RED), 0, 1e-5);
    /* The red of sRGB is less pure than theirs. */
    CHECK_NEAR(converted(VK_COLOR_SPACE_DISPLAY_P3_NONLINEAR_EXT, 1, 0, PS_RED), 0.9175, 1e-3);
    CHECK_NEAR(converted(VK_COLOR_SPACE_DISPLAY_P3_NONLINEAR_EXT, 1, 0, PS_GREEN), 0.2003, 1e-3);
    CHECK_NEAR(converted(VK_COLOR_SPACE_BT2020_LINEAR_EXT, 1, 0, PS_GREEN), 0.0691, 1e-4);
}

static VkSubmitInfo submitted;

static VkResult note_submission(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                VkFence fence)
{
    CHECK(queue && count == 1 && !fence);
    submitted = *batches;
    return VK_SUCCESS;
}

static struct ps_device device = {.vk.QueueSubmit = note_submission};

static void end_call(const VkPresentInfoKHR *ours, const VkPresentInfoKHR *app, VkResult result)
{
    extern const struct ps_feature ps_image_feature;
    struct ps_present_call call = {.device = &device,
                                   .queue = (VkQueue)&device,
                                   .info = *ours,
                                   .app_info = app,
                                   .result = result};
    ps_image_feature.end_call(NULL, &call);
}

static void check_present_that_can_be_repeated(void)
{
    VkSemaphore semaphores[3];
    VkPresentInfoKHR app = {.waitSemaphoreCount = 2, .pWaitSemaphores = semaphores};
    VkPresentInfoKHR ours = {.waitSemaphoreCount = 1, .pWaitSemaphores = semaphores + 2};

    end_call(&ours, &app, VK_ERROR_OUT_OF_DATE_KHR);
    end_call(&app, &app, VK_ERROR_OUT_OF_HOST_MEMORY);
    CHECK(!submitted.sType);
    end_call(&ours, &app, VK_ERROR_OUT_OF_HOST_MEMORY);
    CHECK(submitted.waitSemaphoreCount == 1 && submitted.pWaitSemaphores == semaphores + 2);
    CHECK(submitted.signalSemaphoreCount == 2 && submitted.pSignalSemaphores == semaphores);
}

int main(void)
{
    check_layouts();
    check_halves();
    check_colour_spaces();
    check_present_that_can_be_repeated();
}
