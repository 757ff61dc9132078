/* The names that PRESENTSCOPE_HUD_ROWS takes. Plain functions; any thread. */
#ifndef PRESENTSCOPE_HUD_ROWS_H
#define PRESENTSCOPE_HUD_ROWS_H

#include "analysis/table.h"

#include <presentscope/samples.h>
#include <presentscope/settings.h>

/* One number of a metric's distribution, at this offset in it. */
struct ps_statistic {
    const char *key, *label;
    enum metric_id metric;
    size_t offset;
};

#define PS_STATISTIC_ID(id, ...) PS_STATISTIC_##id,
enum {
    METRICS_AND_FIGURES(NO_ROW, PS_STATISTIC_ID, NO_ROW) PS_STATISTIC_COUNT
};

extern const struct ps_statistic ps_statistics[PS_STATISTIC_COUNT];

/* The HUD's own rows, and then one for each metric, statistic and sensor, under its key in JSON. */
enum ps_row_id {
    PS_ROW_DISPLAYED_FPS,
    PS_ROW_FPS,
    PS_ROW_RENDERED_FPS,
    PS_ROW_LOW_1,
    PS_ROW_RESPONSE,
    PS_ROW_SAVED,
    PS_ROW_MISSED,
    PS_ROW_GRAPH,
    PS_ROW_REFRESH,
    PS_ROW_BOTTLENECK,
    PS_ROW_HITCH,
    PS_ROW_WATTS,
    PS_ROW_THROTTLING,
    PS_FIRST_METRIC_ROW,
    PS_FIRST_STATISTIC_ROW = PS_FIRST_METRIC_ROW + METRIC_COUNT,
    PS_FIRST_SENSOR_ROW = PS_FIRST_STATISTIC_ROW + PS_STATISTIC_COUNT,
    PS_ROW_COUNT = PS_FIRST_SENSOR_ROW + PS_VALUE_COUNT - PS_FIRST_SENSOR,
};

#define PS_METRIC_ROW(metric) (PS_FIRST_METRIC_ROW + (metric))
#define PS_SENSOR_ROW(sensor) (PS_FIRST_SENSOR_ROW + (sensor)-PS_FIRST_SENSOR)

struct ps_row_choice {
    int count;
    enum ps_row_id ids[PS_ROW_COUNT]; /* in order, and each once */
};

const char *ps_row_name(enum ps_row_id id);

/* Commas or spaces part the names. One that is unknown is left out, and `reject` may be told. */
struct ps_row_choice ps_choose_rows(const char *text, void (*reject)(const char *name, int length));

/* The switch without which the row may have nothing to show, or PS_SETTING_COUNT. */
enum ps_setting_id ps_row_needs(enum ps_row_id id);

#endif
