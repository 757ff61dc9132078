/* The words and numbers of the HUD's rows of text. Plain functions. */
#ifndef PS_HUD_ROWS_H
#define PS_HUD_ROWS_H

#include "hud/canvas.h"
#include "hud/history.h"
#include "hud_rows.h"

#define PS_HITCH_ROWS 4

struct ps_row {
    const char *label;
    char value[40]; /* empty if it was not measured */
    enum ps_ink ink;
};

struct ps_number {
    char text[16];
};

/* With one decimal below 1,000. The app's locale may have another decimal point than ours. */
struct ps_number ps_number_of(double value);

/*
 * Fills in zeroed rows from an analysed history that is not empty, and returns how many: one, or up
 * to PS_HITCH_ROWS for the last hitch. The heading and the graph are no rows of text.
 */
int ps_write_rows(struct ps_row *rows, enum ps_row_id id, const struct ps_history *history);

#endif
