#include "image/colour.h"

#include "base/memory.h"

#include <math.h>

#define WHITE_NITS 203.0

typedef double matrix[3][3];

/* From linear BT.709, which has sRGB's primaries. */
static const matrix to_bt709 = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static const matrix to_bt2020 = {
    {0.6274, 0.3293, 0.0433}, {0.0691, 0.9195, 0.0114}, {0.0164, 0.0880, 0.8956}};
static const matrix to_p3 = {{0.8225, 0.1775, 0}, {0.0332, 0.9668, 0}, {0.0171, 0.0724, 0.9105}};
static const matrix to_adobe = {{0.7152, 0.2848, 0}, {0, 1, 0}, {0, 0.0412, 0.9588}};

static double from_srgb(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

/* Each of these takes linear light in which 1 is our white. */
static double linear(double light)
{
    return light;
}

static double srgb(double light)
{
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static double adobe(double light)
{
    return pow(light, 256.0 / 563);
}

static double scrgb(double light)
{
    return light * WHITE_NITS / 80;
}

static double pq(double light)
{
    double power = pow(light * WHITE_NITS / 10000, 2610.0 / 16384);
    return pow((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power), 2523.0 / 32);
}

/* For the nominal display of 1,000 cd/m², whose gamma is 1.2. */
static double hlg(double light)
{
    double scene = pow(light * WHITE_NITS / 1000, 1 / 1.2);
    return scene <= 1.0 / 12 ? sqrt(3 * scene)
                             : 0.17883277 * log(12 * scene - 0.28466892) + 0.55991073;
}

static const struct {
    VkColorSpaceKHR name;
    const matrix *primaries;
    double (*encode)(double light);
} spaces[] = {
    {VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT, &to_bt709, scrgb},
    {VK_COLOR_SPACE_HDR10_ST2084_EXT, &to_bt2020, pq},
    {VK_COLOR_SPACE_HDR10_HLG_EXT, &to_bt2020, hlg},
    {VK_COLOR_SPACE_BT709_LINEAR_EXT, &to_bt709, linear},
    {VK_COLOR_SPACE_BT2020_LINEAR_EXT, &to_bt2020, linear},
    {VK_COLOR_SPACE_DISPLAY_P3_NONLINEAR_EXT, &to_p3, srgb},
    {VK_COLOR_SPACE_DISPLAY_P3_LINEAR_EXT, &to_p3, linear},
    {VK_COLOR_SPACE_ADOBERGB_NONLINEAR_EXT, &to_adobe, adobe},
    {VK_COLOR_SPACE_ADOBERGB_LINEAR_EXT, &to_adobe, linear},
};

void ps_convert_colour(VkColorSpaceKHR space, double colour[3])
{
    for (size_t i = 0; i < PS_COUNT(spaces); i++) {
        if (spaces[i].name != space)
            continue;
        double light[3] = {from_srgb(colour[0]), from_srgb(colour[1]), from_srgb(colour[2])};
        for (int channel = 0; channel < 3; channel++) {
            const double *row = (*spaces[i].primaries)[channel];
            colour[channel] =
                spaces[i].encode(row[0] * light[0] + row[1] * light[1] + row[2] * light[2]);
        }
    }
}
