/*
 * A picture of one byte for each pixel: an ink, and how much of it covers the background. A palette
 * turns that into any swapchain's pixels. Plain functions on the caller's memory, which they never
 * overrun, whatever the coordinates.
 */
#ifndef PS_HUD_CANVAS_H
#define PS_HUD_CANVAS_H

#include "hud/font.h"
#include "image/blender.h"

enum ps_ink {
    PS_INK_WHITE,
    PS_INK_GREY,
    PS_INK_GREEN,
    PS_INK_AMBER,
    PS_INK_RED,
    PS_INKS,
};

#define PS_INK_LEVELS 16
#define PS_SHADE(ink, level) ((uint8_t)((ink)*PS_INK_LEVELS + (level)))
#define PS_SOLID(ink) PS_SHADE(ink, PS_INK_LEVELS - 1)
#define PS_BACKGROUND 0

struct ps_canvas {
    uint8_t *shades;
    int width, height;
};

struct ps_palette {
    uint64_t pixels[PS_INKS * PS_INK_LEVELS];
    size_t pixel_bytes;
};

void ps_fill_rectangle(const struct ps_canvas *canvas, int x, int y, int width, int height,
                       uint8_t shade);
void ps_draw_disc(const struct ps_canvas *canvas, int x, int y, int diameter, enum ps_ink ink);

/* Text is UTF-8, in which all but printable ASCII and "°" shows as "?". Returns the pen's end. */
int ps_draw_text(const struct ps_canvas *canvas, int x, int baseline, const struct ps_font *font,
                 enum ps_ink ink, const char *text);
int ps_text_width(const struct ps_font *font, const char *text);

/* Copies the canvas's top left corner to `shades` as an image holds it, and returns that canvas. */
struct ps_canvas ps_canvas_turn(const struct ps_canvas *canvas, VkExtent2D extent,
                                VkSurfaceTransformFlagBitsKHR transform, uint8_t *shades);

void ps_palette_init(struct ps_palette *palette, const struct ps_pixel_format *format,
                     VkColorSpaceKHR space);

/* What makes that palette's background see-through. */
void ps_background_veil_init(struct ps_veil *veil, const struct ps_pixel_format *format,
                             VkColorSpaceKHR space);

/* Writes the top left corner of the canvas, in rows without gaps. It never reads `pixels`. */
void ps_canvas_export(const struct ps_canvas *canvas, VkExtent2D extent,
                      const struct ps_palette *palette, void *pixels);

#endif
