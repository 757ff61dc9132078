/* Lays a view out and draws it. Every length follows the size of the letters. Plain functions. */
#ifndef PS_HUD_PANEL_H
#define PS_HUD_PANEL_H

#include "hud/view.h"

struct ps_panel {
    const struct ps_typeface *face;
    VkExtent2D image; /* as the viewer sees it */
    enum ps_hud_position position;
    VkExtent2D largest; /* that a canvas must hold; it grows in steps with the rows */
};

struct ps_panel ps_panel_for(VkExtent2D image, const struct ps_settings *settings, int row_count);

/* Returns the part of the image that the canvas's top left corner is to cover. It may be empty. */
VkRect2D ps_panel_draw(const struct ps_panel *panel, const struct ps_view *view,
                       const struct ps_canvas *canvas);

#endif
