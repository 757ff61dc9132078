/* Decides what the HUD says. Plain functions. */
#ifndef PS_HUD_VIEW_H
#define PS_HUD_VIEW_H

#include "hud/rows.h"
#include "runtime/sign.h"

#include <presentscope/settings.h>

#define PS_GRAPH_SLICES 160

#define PS_MOST_ROWS (PS_ROW_COUNT + PS_HITCH_ROWS)

/* What the HUD knows beside its history. */
struct ps_hud_facts {
    enum ps_hud_size size;
    bool is_recording;
    enum ps_sign_kind sign;
    double cap; /* the setting */
    /* These stay when they were not measured, and say so. Without any, the size chooses. */
    struct ps_row_choice rows;
};

struct ps_graph {
    const char *title; /* NULL without a graph */
    char longest[24];
    uint8_t heights[PS_GRAPH_SLICES]; /* in 255ths, oldest first */
    bool is_hitch[PS_GRAPH_SLICES];
};

/* Two views that look alike have the same bytes. */
struct ps_view {
    char rate[16];
    const char *rate_label; /* NULL without the heading */
    bool is_recording;
    struct ps_row rows[PS_MOST_ROWS];
    int row_count, rows_above_heading, rows_above_graph;
    bool is_graph_above_heading;
    struct ps_graph graph;
    char sign[24];
    enum ps_ink sign_ink;
};

/* The history has been analysed. */
void ps_view_init(struct ps_view *view, const struct ps_history *history,
                  const struct ps_hud_facts *facts);

#endif
