#include "hud_rows.h"

#include "analysis/statistics.h"

#define STATISTIC_OF(of, member, key, budget, label, ...)                                          \
    {key, label, METRIC_##of, offsetof(struct distribution, member)},
#define STATISTIC_ROW(id, ...) STATISTIC_OF(__VA_ARGS__, 0)
const struct ps_statistic ps_statistics[] = {METRICS_AND_FIGURES(NO_ROW, STATISTIC_ROW, NO_ROW)};

const char *ps_row_name(enum ps_row_id id)
{
    static const char *const own[PS_FIRST_METRIC_ROW] = {
        [PS_ROW_DISPLAYED_FPS] = "displayed_fps",
        [PS_ROW_FPS] = "fps",
        [PS_ROW_RENDERED_FPS] = "rendered_fps",
        [PS_ROW_LOW_1] = "low_1_fps",
        [PS_ROW_RESPONSE] = "last_response",
        [PS_ROW_SAVED] = "saved_ms",
        [PS_ROW_MISSED] = "missed_refreshes",
        [PS_ROW_GRAPH] = "graph",
        [PS_ROW_REFRESH] = "refresh",
        [PS_ROW_BOTTLENECK] = "bottleneck",
        [PS_ROW_HITCH] = "last_hitch",
        [PS_ROW_WATTS] = "watts",
        [PS_ROW_THROTTLING] = "throttling",
    };

    if (id >= PS_FIRST_SENSOR_ROW)
        return ps_value_keys[id - PS_FIRST_SENSOR_ROW + PS_FIRST_SENSOR];
    if (id >= PS_FIRST_STATISTIC_ROW)
        return ps_statistics[id - PS_FIRST_STATISTIC_ROW].key;
    return id >= PS_FIRST_METRIC_ROW ? metrics[id - PS_FIRST_METRIC_ROW].key : own[id];
}

struct ps_row_choice ps_choose_rows(const char *text, void (*reject)(const char *name, int length))
{
    static const char gaps[] = ", \t";
    struct ps_row_choice choice = {0};
    bool is_chosen[PS_ROW_COUNT] = {0};

    for (size_t length; *(text += strspn(text, gaps)); text += length) {
        enum ps_row_id id = 0;

        length = strcspn(text, gaps);
        while (id < PS_ROW_COUNT && !ps_names_match(ps_row_name(id), text, length))
            id++;
        if (id == PS_ROW_COUNT && reject)
            reject(text, (int)length);
        if (id < PS_ROW_COUNT && !is_chosen[id]) {
            is_chosen[id] = true;
            choice.ids[choice.count++] = id;
        }
    }
    return choice;
}

static enum ps_setting_id metric_needs(enum metric_id id)
{
    if (metrics[id].needs & FIELD_BIT(GPU_BUSY))
        return PS_SETTING_GPU;
    return metrics[id].needs & FIELD_BIT(INPUT) ? PS_SETTING_INPUT : PS_SETTING_COUNT;
}

enum ps_setting_id ps_row_needs(enum ps_row_id id)
{
    switch ((int)id) {
    /* NVIDIA's driver has no other way to these. */
    case PS_ROW_WATTS:
    case PS_ROW_THROTTLING:
    case PS_SENSOR_ROW(PS_GPU_MHZ):
    case PS_SENSOR_ROW(PS_VRAM_MHZ):
    case PS_SENSOR_ROW(PS_GPU_CELSIUS):
    case PS_SENSOR_ROW(PS_GPU_WATTS):
    case PS_SENSOR_ROW(PS_GPU_HEAT_LIMIT):
    case PS_SENSOR_ROW(PS_GPU_POWER_LIMIT):
        return PS_SETTING_SLOW_SENSORS;
    default:
        break;
    }
    if (id >= PS_FIRST_SENSOR_ROW)
        return PS_SETTING_SENSORS;
    if (id >= PS_FIRST_STATISTIC_ROW)
        return metric_needs(ps_statistics[id - PS_FIRST_STATISTIC_ROW].metric);
    return id >= PS_FIRST_METRIC_ROW ? metric_needs(id - PS_FIRST_METRIC_ROW) : PS_SETTING_COUNT;
}
