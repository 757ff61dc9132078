#include "hud/panel.h"

#include <stdio.h>

#define EMS_IN_IMAGE 60 /* along its shorter side */
#define EMS_IN_WIDTH 18

struct pen {
    const struct ps_canvas *canvas;
    const struct ps_typeface *face;
    int em, left, right, y;
};

static int margin(int em)
{
    return em * 2 / 3;
}

static int line_height(int em)
{
    return em * 4 / 3;
}

static int heading_height(int em)
{
    return em * 7 / 4;
}

static int graph_height(int em)
{
    return em * 3;
}

struct ps_panel ps_panel_for(VkExtent2D image)
{
    int64_t wanted = ps_min(image.width, image.height) / EMS_IN_IMAGE;
    const struct ps_typeface *face = ps_typefaces;
    while (face + 1 < ps_typefaces + ps_typeface_count && face[1].text.em <= wanted)
        face++;
    int em = face->text.em;
    /* Beside the rows, there are the graph's title, the space around the graph and the sign. */
    int height = 2 * margin(em) + heading_height(em) + graph_height(em) +
                 (PS_MOST_ROWS + 3) * line_height(em);
    return (struct ps_panel){
        face, image, {em, em}, {(uint32_t)(EMS_IN_WIDTH * em), (uint32_t)height}};
}

/* Returns the top of the new strip. */
static int clear_strip(struct pen *pen, int height)
{
    ps_fill_rectangle(pen->canvas, 0, pen->y, pen->canvas->width, height, PS_BACKGROUND);
    pen->y += height;
    return pen->y - height;
}

/* Returns its baseline. */
static int start_line(struct pen *pen)
{
    return clear_strip(pen, line_height(pen->em)) + pen->em;
}

/* A disc as high as a capital, and a space. Returns where the text may begin. */
static int draw_light(const struct pen *pen, int x, int baseline, enum ps_ink ink)
{
    int diameter = pen->em * 3 / 4;
    ps_draw_disc(pen->canvas, x, baseline - diameter, diameter, ink);
    return x + pen->em;
}

static void draw_heading(struct pen *pen, const struct ps_view *view)
{
    const struct ps_font *text = &pen->face->text;
    int baseline = clear_strip(pen, heading_height(pen->em)) + pen->em * 11 / 8;
    int x = ps_draw_text(pen->canvas, pen->left, baseline, &pen->face->numerals, PS_INK_WHITE,
                         view->rate);
    ps_draw_text(pen->canvas, x + pen->em / 3, baseline, text, PS_INK_GREY, view->rate_label);
    if (view->is_recording) {
        x = draw_light(pen, pen->right - ps_text_width(text, "REC") - pen->em, baseline,
                       PS_INK_RED);
        ps_draw_text(pen->canvas, x, baseline, text, PS_INK_RED, "REC");
    }
}

static void draw_row(struct pen *pen, const char *label, const char *value, enum ps_ink ink)
{
    const struct ps_font *font = &pen->face->text;
    int baseline = start_line(pen);
    int width = pen->right - pen->left;
    int room = width - ps_text_width(font, label) - pen->em / 2;
    /* A long value says more without its label than cut short. */
    if (ps_text_width(font, value) <= room || ps_text_width(font, value) > width)
        ps_draw_text(pen->canvas, pen->left, baseline, font, PS_INK_GREY, label);
    else
        room = width;

    char fitted[sizeof(((struct ps_row *)NULL)->value)];
    snprintf(fitted, sizeof(fitted), "%s", value);
    for (size_t length = strlen(fitted); length > 3 && ps_text_width(font, fitted) > room; length--)
        memcpy(&fitted[length - 4], "...", 4);
    ps_draw_text(pen->canvas, pen->right - ps_text_width(font, fitted), baseline, font, ink,
                 fitted);
}

static void draw_graph(struct pen *pen, const struct ps_graph *graph)
{
    draw_row(pen, graph->title, graph->longest, PS_INK_WHITE);
    int gap = pen->em / 4, height = graph_height(pen->em), width = pen->right - pen->left;
    int top = clear_strip(pen, height + 2 * gap) + gap, stroke = (pen->em + 6) / 12;

    /* Neighbours of one height make one bar. A hitch has a stripe too, for those who see no hue. */
    for (int from = 0, to = 1; from < PS_GRAPH_SLICES; from = to++) {
        int bar = (graph->heights[from] * height + 254) / 255;
        bool is_hitch = graph->is_hitch[from];
        while (to < PS_GRAPH_SLICES && graph->is_hitch[to] == is_hitch &&
               (graph->heights[to] * height + 254) / 255 == bar)
            to++;
        int x = pen->left + from * width / PS_GRAPH_SLICES;
        int breadth = pen->left + to * width / PS_GRAPH_SLICES - x;
        enum ps_ink ink = is_hitch ? PS_INK_AMBER : PS_INK_GREEN;
        ps_fill_rectangle(pen->canvas, x, top, breadth, height - bar,
                          is_hitch ? PS_SHADE(ink, 4) : PS_SHADE(PS_INK_GREY, 1));
        ps_fill_rectangle(pen->canvas, x, top + height - bar, breadth, bar,
                          is_hitch ? PS_SOLID(ink) : PS_SHADE(ink, 5));
        ps_fill_rectangle(pen->canvas, x, top + height - bar, breadth, bar < stroke ? bar : stroke,
                          PS_SOLID(ink));
    }
}

static void draw_rows(struct pen *pen, const struct ps_row *row, const struct ps_row *end)
{
    for (; row < end; row++)
        draw_row(pen, row->label, row->value, row->ink);
}

/* Returns where its text ends. */
static int draw_sign(struct pen *pen, const struct ps_view *view)
{
    int baseline = start_line(pen);
    return ps_draw_text(pen->canvas, draw_light(pen, pen->left, baseline, view->sign_ink), baseline,
                        &pen->face->text, PS_INK_WHITE, view->sign);
}

VkRect2D ps_panel_draw(const struct ps_panel *panel, const struct ps_view *view,
                       const struct ps_canvas *canvas)
{
    if (!view->rate_label && !view->sign)
        return (VkRect2D){0};
    int em = panel->face->text.em, width = (int)panel->largest.width;
    struct pen pen = {canvas, panel->face, em, margin(em), width - margin(em), 0};

    clear_strip(&pen, view->rate_label ? margin(em) : em / 2);
    if (view->rate_label)
        draw_heading(&pen, view);
    draw_rows(&pen, view->rows, view->rows + view->rows_above_graph);
    if (view->graph.title)
        draw_graph(&pen, &view->graph);
    draw_rows(&pen, view->rows + view->rows_above_graph, view->rows + view->row_count);
    int sign_end = view->sign ? draw_sign(&pen, view) : 0;
    if (!view->rate_label)
        width = sign_end + margin(em);
    clear_strip(&pen, em / 2);

    int64_t right = (int64_t)panel->image.width - panel->corner.x;
    int64_t below = (int64_t)panel->image.height - panel->corner.y;
    if (right <= 0 || below <= 0)
        return (VkRect2D){0};
    return (VkRect2D){panel->corner,
                      {(uint32_t)ps_min(width, right), (uint32_t)ps_min(pen.y, below)}};
}
