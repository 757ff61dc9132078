/* DejaVu Sans, as tools/render_letters rendered it. Constant; any thread. */
#ifndef PS_HUD_FONT_H
#define PS_HUD_FONT_H

#include <stddef.h>
#include <stdint.h>

struct ps_glyph {
    uint32_t first;   /* its first pixel in ps_glyph_coverage; the rest follow row by row */
    int8_t left, top; /* from the pen, which is on the baseline */
    uint8_t width, height, advance;
};

#define PS_DEGREE_GLYPH ('~' - ' ' + 1) /* it follows printable ASCII */

struct ps_font {
    int em;
    struct ps_glyph glyphs[PS_DEGREE_GLYPH + 1];
};

/* `numerals` is larger and bold, and has only digits, the point and the hyphen. */
struct ps_typeface {
    struct ps_font text, numerals;
};

/* Smallest first. */
extern const struct ps_typeface ps_typefaces[];
extern const size_t ps_typeface_count;

/* Four bits for each pixel, the low ones first. */
extern const uint8_t ps_glyph_coverage[];

#endif
