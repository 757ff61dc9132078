#include "hud/canvas.h"

#include "base/time.h"
#include "image/colour.h"
#include "image/turn.h"

#include <math.h>

/* Over white, grey letters still have a contrast of 3.5 to 1. */
#define SCENE_SHARE 0.3

static const uint8_t background[3] = {16, 18, 24};
static const uint8_t inks[PS_INKS][3] = {
    [PS_INK_WHITE] = {255, 255, 255}, [PS_INK_GREY] = {176, 184, 196},
    [PS_INK_GREEN] = {72, 200, 160},  [PS_INK_AMBER] = {255, 176, 48},
    [PS_INK_RED] = {255, 80, 80},
};

void ps_fill_rectangle(const struct ps_canvas *canvas, int x, int y, int width, int height,
                       uint8_t shade)
{
    int left = (int)ps_max(x, 0), right = (int)ps_min(x + width, canvas->width);
    int bottom = (int)ps_min(y + height, canvas->height);
    for (int row = (int)ps_max(y, 0); row < bottom && left < right; row++)
        memset(&canvas->shades[row * canvas->width + left], shade, (size_t)(right - left));
}

static void plot(const struct ps_canvas *canvas, int x, int y, enum ps_ink ink, int level)
{
    if (level > 0 && x >= 0 && x < canvas->width && y >= 0 && y < canvas->height)
        canvas->shades[y * canvas->width + x] = PS_SHADE(ink, level);
}

void ps_draw_disc(const struct ps_canvas *canvas, int x, int y, int diameter, enum ps_ink ink)
{
    double radius = diameter / 2.0;
    for (int row = 0; row < diameter; row++) {
        for (int column = 0; column < diameter; column++) {
            double inside = radius + 0.5 - hypot(column + 0.5 - radius, row + 0.5 - radius);
            plot(canvas, x + column, y + row, ink, (int)(fmin(inside, 1) * (PS_INK_LEVELS - 1)));
        }
    }
}

static const struct ps_glyph *next_glyph(const struct ps_font *font, const char **text)
{
    bool is_degree = strncmp(*text, "°", strlen("°")) == 0;
    unsigned char first = (unsigned char)*(*text)++;
    while (first >= 0x80 && (**text & 0xc0) == 0x80)
        ++*text;
    if (is_degree)
        return &font->glyphs[PS_DEGREE_GLYPH];
    return &font->glyphs[(first >= ' ' && first <= '~' ? first : '?') - ' '];
}

int ps_draw_text(const struct ps_canvas *canvas, int x, int baseline, const struct ps_font *font,
                 enum ps_ink ink, const char *text)
{
    while (*text) {
        const struct ps_glyph *glyph = next_glyph(font, &text);
        uint32_t at = glyph->first;
        for (int row = 0; row < glyph->height; row++) {
            for (int column = 0; column < glyph->width; column++, at++)
                plot(canvas, x + glyph->left + column, baseline + glyph->top + row, ink,
                     ps_glyph_coverage[at / 2] >> at % 2 * 4 & 15);
        }
        x += glyph->advance;
    }
    return x;
}

int ps_text_width(const struct ps_font *font, const char *text)
{
    int width = 0;
    while (*text)
        width += next_glyph(font, &text)->advance;
    return width;
}

struct ps_canvas ps_canvas_turn(const struct ps_canvas *canvas, VkExtent2D extent,
                                VkSurfaceTransformFlagBitsKHR transform, uint8_t *shades)
{
    VkExtent2D size = ps_turn_extent(transform, extent);
    struct ps_canvas turned = {shades, (int)size.width, (int)size.height};

    for (int y = 0; y < (int)extent.height; y++) {
        VkOffset2D first = ps_turn_pixel(transform, extent, (VkOffset2D){0, y});
        VkOffset2D second = ps_turn_pixel(transform, extent, (VkOffset2D){1, y});
        int at = first.y * turned.width + first.x, step = second.y * turned.width + second.x - at;

        for (int x = 0; x < (int)extent.width; x++)
            shades[at + x * step] = canvas->shades[y * canvas->width + x];
    }
    return turned;
}

void ps_palette_init(struct ps_palette *palette, const struct ps_pixel_format *format,
                     VkColorSpaceKHR space)
{
    palette->pixel_bytes = format->bytes;
    for (int shade = 0; shade < PS_INKS * PS_INK_LEVELS; shade++) {
        const uint8_t *ink = inks[shade / PS_INK_LEVELS];
        double share = (double)(shade % PS_INK_LEVELS) / (PS_INK_LEVELS - 1), colour[3];
        for (int i = 0; i < 3; i++)
            colour[i] = (share * ink[i] + (1 - share) * background[i]) / 255;
        ps_convert_colour(space, colour);
        palette->pixels[shade] = ps_pack_pixel(format, colour);
    }
}

void ps_background_veil_init(struct ps_veil *veil, const struct ps_pixel_format *format,
                             VkColorSpaceKHR space)
{
    const double colour[3] = {background[0] / 255.0, background[1] / 255.0, background[2] / 255.0};
    ps_veil_init(veil, format, space, colour, SCENE_SHARE);
}

/* Inlined, so that `bytes` is a constant. Most of a panel is background, which goes in runs. */
static inline void export_row(const uint8_t *shades, uint32_t count, const uint64_t *palette,
                              size_t bytes, char *pixels)
{
    uint64_t run, blank[sizeof(run)];
    for (size_t i = 0; i < sizeof(run); i++)
        memcpy((char *)blank + i * bytes, &palette[PS_BACKGROUND], bytes);

    size_t at = 0;
    for (; at + sizeof(run) <= count; at += sizeof(run)) {
        memcpy(&run, &shades[at], sizeof(run));
        if (run == PS_BACKGROUND) {
            memcpy(&pixels[at * bytes], blank, sizeof(run) * bytes);
            continue;
        }
        for (size_t i = at; i < at + sizeof(run); i++)
            memcpy(&pixels[i * bytes], &palette[shades[i]], bytes);
    }
    for (; at < count; at++)
        memcpy(&pixels[at * bytes], &palette[shades[at]], bytes);
}

void ps_canvas_export(const struct ps_canvas *canvas, VkExtent2D extent,
                      const struct ps_palette *palette, void *pixels)
{
    for (size_t row = 0; row < extent.height; row++) {
        const uint8_t *shades = &canvas->shades[row * (size_t)canvas->width];
        char *line = (char *)pixels + row * extent.width * palette->pixel_bytes;
        if (palette->pixel_bytes == 4)
            export_row(shades, extent.width, palette->pixels, 4, line);
        else if (palette->pixel_bytes == 8)
            export_row(shades, extent.width, palette->pixels, 8, line);
        else
            export_row(shades, extent.width, palette->pixels, 2, line);
    }
}
