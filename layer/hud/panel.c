#include "hud/panel.h"

#include "base/memory.h"

#include <stdio.h>

#define EMS_IN_IMAGE 60 /* along its shorter side */
#define EMS_IN_WIDTH 18
#define ROWS_IN_STEP 8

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

static const struct ps_typeface *face_for(VkExtent2D image, double scale)
{
    static const int unscaled_ems[] = {13, 15, 18, 21, 24, 30, 36};
    double wanted = unscaled_ems[0];
    for (size_t i = 0; i < PS_COUNT(unscaled_ems); i++) {
        if (unscaled_ems[i] <= ps_min(image.width, image.height) / EMS_IN_IMAGE)
            wanted = unscaled_ems[i];
    }
    wanted *= scale > 0 ? scale : 1;

    const struct ps_typeface *face = ps_typefaces;
    while (face + 1 < ps_typefaces + ps_typeface_count &&
           face[1].text.em - wanted < wanted - face->text.em)
        face++;
    return face;
}

struct ps_panel ps_panel_for(VkExtent2D image, const struct ps_settings *settings, int row_count)
{
    const struct ps_typeface *face = face_for(image, settings->value[PS_SETTING_HUD_SCALE]);
    int em = face->text.em, rows = (row_count / ROWS_IN_STEP + 1) * ROWS_IN_STEP;
    /* Beside the rows, there are the graph's title, the space around the graph and the sign. */
    int height =
        2 * margin(em) + heading_height(em) + graph_height(em) + (rows + 3) * line_height(em);
    return (struct ps_panel){face,
                             image,
                             ps_choice(settings, PS_SETTING_HUD_POSITION),
                             {(uint32_t)(EMS_IN_WIDTH * em), (uint32_t)height}};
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

static void draw_figures(struct pen *pen, const struct ps_view *view)
{
    for (int i = 0; i <= view->row_count; i++) {
        bool has_graph = view->graph.title && i == view->rows_above_graph;
        if (has_graph && view->is_graph_above_heading)
            draw_graph(pen, &view->graph);
        if (view->rate_label && i == view->rows_above_heading)
            draw_heading(pen, view);
        if (has_graph && !view->is_graph_above_heading)
            draw_graph(pen, &view->graph);
        if (i < view->row_count)
            draw_row(pen, view->rows[i].label, view->rows[i].value, view->rows[i].ink);
    }
}

/* Returns where its text ends. */
static int draw_sign(struct pen *pen, const struct ps_view *view)
{
    int baseline = start_line(pen);
    return ps_draw_text(pen->canvas, draw_light(pen, pen->left, baseline, view->sign_ink), baseline,
                        &pen->face->text, PS_INK_WHITE, view->sign);
}

/* An em from the edges. A small image cuts off the panel's right and bottom, wherever it stands. */
static VkRect2D place(const struct ps_panel *panel, int width, int height)
{
    /* In halves of the room that is left over. */
    static const VkOffset2D shares[] = {
        [PS_HUD_TOP_LEFT] = {0, 0},    [PS_HUD_TOP] = {1, 0},    [PS_HUD_TOP_RIGHT] = {2, 0},
        [PS_HUD_BOTTOM_LEFT] = {0, 2}, [PS_HUD_BOTTOM] = {1, 2}, [PS_HUD_BOTTOM_RIGHT] = {2, 2},
    };
    int em = panel->face->text.em;
    int64_t across = (int64_t)panel->image.width - em, down = (int64_t)panel->image.height - em;
    if (across <= 0 || down <= 0)
        return (VkRect2D){0};

    VkOffset2D share = shares[panel->position];
    return (VkRect2D){{em + (int32_t)(ps_max(across - em - width, 0) * share.x / 2),
                       em + (int32_t)(ps_max(down - em - height, 0) * share.y / 2)},
                      {(uint32_t)ps_min(width, across), (uint32_t)ps_min(height, down)}};
}

VkRect2D ps_panel_draw(const struct ps_panel *panel, const struct ps_view *view,
                       const struct ps_canvas *canvas)
{
    bool has_figures = view->rate_label || view->row_count || view->graph.title;
    if (!has_figures && !view->sign[0])
        return (VkRect2D){0};
    int em = panel->face->text.em, width = (int)panel->largest.width;
    struct pen pen = {canvas, panel->face, em, margin(em), width - margin(em), 0};

    clear_strip(&pen, view->rate_label ? margin(em) : em / 2);
    draw_figures(&pen, view);
    int sign_end = view->sign[0] ? draw_sign(&pen, view) : 0;
    clear_strip(&pen, em / 2);
    return place(panel, has_figures ? width : sign_end + margin(em), pen.y);
}
