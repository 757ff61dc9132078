#include "hud/rows.h"

#include "analysis/low_latency.h"

#include <stdarg.h>
#include <stdio.h>

#define RESPONSE_SHOWN_NS (10 * NS_PER_S)
/* Below about this rate, a variable display shows each frame more than once. */
#define LONGEST_VARIABLE_REFRESH_NS (NS_PER_S / 48)
#define MIB_PER_GIB 1024

enum unit {
    PLAIN,
    PERCENT,
    MEGAHERTZ,
    CELSIUS,
    WATTS,
    MEBIBYTES,
    MINUTES,
    YES_OR_NO,
};

static const struct {
    const char *label;
    enum unit unit;
} sensors[PS_VALUE_COUNT] = {
    [PS_CPU_PERCENT] = {"CPU load", PERCENT},
    [PS_CPU_MHZ] = {"CPU clock", MEGAHERTZ},
    [PS_CPU_CELSIUS] = {"CPU temperature", CELSIUS},
    [PS_CPU_WATTS] = {"CPU power", WATTS},
    [PS_CPU_HEAT_LIMIT] = {"CPU at heat limit", YES_OR_NO},
    [PS_RAM_MIB] = {"Memory", MEBIBYTES},
    [PS_APP_RAM_MIB] = {"App's memory", MEBIBYTES},
    [PS_GPU_PERCENT] = {"GPU load", PERCENT},
    [PS_APP_GPU_PERCENT] = {"App's GPU load", PERCENT},
    [PS_GPU_MHZ] = {"GPU clock", MEGAHERTZ},
    [PS_VRAM_MHZ] = {"VRAM clock", MEGAHERTZ},
    [PS_GPU_CELSIUS] = {"GPU temperature", CELSIUS},
    [PS_GPU_WATTS] = {"GPU power", WATTS},
    [PS_GPU_HEAT_LIMIT] = {"GPU at heat limit", YES_OR_NO},
    [PS_GPU_POWER_LIMIT] = {"GPU at power limit", YES_OR_NO},
    [PS_VRAM_MIB] = {"VRAM", MEBIBYTES},
    [PS_APP_VRAM_MIB] = {"App's VRAM", MEBIBYTES},
    [PS_SOCKET_WATTS] = {"Chip power", WATTS},
    [PS_BATTERY_WATTS] = {"Battery drain", WATTS},
    [PS_BATTERY_MINUTES] = {"Battery time left", MINUTES},
    [PS_BATTERY_PERCENT] = {"Battery", PERCENT},
};

struct ps_number ps_number_of(double value)
{
    struct ps_number number;
    unsigned tenths = (unsigned)fmin(round(10 * fabs(value)), 999990);
    const char *sign = value < 0 && tenths ? "-" : "";

    if (tenths < 10000)
        snprintf(number.text, sizeof(number.text), "%s%u.%u", sign, tenths / 10, tenths % 10);
    else
        snprintf(number.text, sizeof(number.text), "%s%u", sign, (tenths + 5) / 10);
    return number;
}

__attribute__((format(printf, 2, 3))) static void say(struct ps_row *row, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(row->value, sizeof(row->value), format, values);
    va_end(values);
}

static void write_rate(struct ps_row *row, const char *label, double rate)
{
    row->label = label;
    if (!isnan(rate))
        say(row, "%s fps", ps_number_of(rate).text);
}

static void write_value(struct ps_row *row, const struct summary *summary, enum metric_id id,
                        double value)
{
    if (!isnan(value))
        say(row, "%s%s%s%s", is_lower_bound(summary, id) ? "> " : "",
            is_estimate(summary, id) ? "~" : "",
            ps_number_of(metrics[id].is_count ? value : value / NS_PER_MS).text,
            metrics[id].is_count ? "" : " ms");
}

static void write_metric(struct ps_row *row, const struct ps_history *history, enum metric_id id)
{
    /* What only some frames have is averaged for longer. */
    const struct summary *summary = metrics[id].needs ? &history->all : &history->last_second;

    row->label = metrics[id].in_hud ? metrics[id].in_hud : metrics[id].label;
    if (summary->of[id].count)
        write_value(row, summary, id, summary->of[id].mean);
}

static void write_statistic(struct ps_row *row, const struct summary *summary,
                            const struct ps_statistic *statistic)
{
    const struct distribution *values = &summary->of[statistic->metric];
    double value;

    memcpy(&value, (const char *)values + statistic->offset, sizeof(value));
    row->label = statistic->label;
    if (values->count)
        write_value(row, summary, statistic->metric, value);
}

static void write_reading(struct ps_row *row, enum unit unit, double value)
{
    if (isnan(value))
        return;
    switch (unit) {
    case PLAIN:
    case WATTS:
        say(row, "%s%s", ps_number_of(value).text, unit == WATTS ? " W" : "");
        break;
    case PERCENT:
    case MEGAHERTZ:
    case CELSIUS:
        say(row, "%.0f%s", value, unit == PERCENT ? "%" : unit == CELSIUS ? " °C" : " MHz");
        break;
    case MEBIBYTES:
        if (value < MIB_PER_GIB)
            say(row, "%.0f MiB", value);
        else
            say(row, "%s GiB", ps_number_of(value / MIB_PER_GIB).text);
        break;
    case MINUTES:
        say(row, "%.0f h %02.0f min", floor(round(value) / 60), fmod(round(value), 60));
        break;
    case YES_OR_NO:
        say(row, "%s", value > 0 ? "yes" : "no");
        row->ink = value > 0 ? PS_INK_AMBER : PS_INK_WHITE;
        break;
    }
}

static void write_sensor(struct ps_row *row, const double *latest, enum ps_value sensor)
{
    /* Intel's drivers tell only the app's own part, which then goes by its own name. */
    if (sensor == PS_GPU_PERCENT && isnan(latest[sensor]) && !isnan(latest[PS_APP_GPU_PERCENT]))
        sensor = PS_APP_GPU_PERCENT;
    if (sensor == PS_VRAM_MIB && isnan(latest[sensor]) && !isnan(latest[PS_APP_VRAM_MIB]))
        sensor = PS_APP_VRAM_MIB;
    row->label = sensors[sensor].label ? sensors[sensor].label : ps_value_keys[sensor];
    write_reading(row, sensors[sensor].unit, latest[sensor]);
}

/* The label tells which parts the figure covers. */
static void write_watts(struct ps_row *row, const double *latest)
{
    struct usage now = {0};
    bool has_cpu = !isnan(latest[PS_CPU_WATTS]), has_gpu = !isnan(latest[PS_GPU_WATTS]);

    memcpy(now.means, latest, sizeof(now.means));
    row->label = !isnan(latest[PS_SOCKET_WATTS]) ? sensors[PS_SOCKET_WATTS].label
                 : has_cpu != has_gpu ? sensors[has_cpu ? PS_CPU_WATTS : PS_GPU_WATTS].label
                 : has_cpu            ? "CPU and GPU power"
                                      : "Power";
    write_reading(row, WATTS, usage_watts(&now));
}

static void write_throttling(struct ps_row *row, const double *latest)
{
    bool is_hot = latest[PS_GPU_HEAT_LIMIT] > 0, lacks_power = latest[PS_GPU_POWER_LIMIT] > 0;
    bool knows_gpu = !isnan(latest[PS_GPU_HEAT_LIMIT]) || !isnan(latest[PS_GPU_POWER_LIMIT]);
    bool knows_cpu = !isnan(latest[PS_CPU_HEAT_LIMIT]);
    const char *cpu = latest[PS_CPU_HEAT_LIMIT] > 0 ? "CPU heat" : "";
    const char *gpu = is_hot ? "GPU heat" : lacks_power ? "GPU power" : "";

    row->label = knows_cpu == knows_gpu ? "Throttling"
                 : knows_cpu            ? "CPU throttling"
                                        : "GPU throttling";
    if (cpu[0] || gpu[0]) {
        say(row, "%s%s%s", gpu, cpu[0] && gpu[0] ? ", " : "", cpu);
        row->ink = PS_INK_AMBER;
    } else if (knows_cpu || knows_gpu) {
        say(row, "none");
    }
}

static int write_hitch(struct ps_row *rows, const struct ps_last_hitch *hitch, double now)
{
    double age = floor(fmax(now - hitch->end, 0) / NS_PER_S);

    rows[0].label = "Last hitch";
    if (!(hitch->duration > 0))
        return 1;
    say(&rows[0], "%.0f ms, %.0f %s ago", hitch->duration / NS_PER_MS,
        age < 100 ? age : floor(age / 60), age < 100 ? "s" : "min");
    rows[1].label = "Cause";
    say(&rows[1], "%s", ps_cause_names[hitch->culprit.cause].label);

    int count = 2;
    if (hitch->thread[0]) {
        rows[count].label = "Thread";
        say(&rows[count++], "%s", hitch->thread);
    }
    if (hitch->culprit.kind > CULPRIT_THREAD) {
        rows[count].label = culprit_kind_names[hitch->culprit.kind].label;
        say(&rows[count++], "%s", hitch->culprit.name);
    }
    for (int i = 0; i < count; i++)
        rows[i].ink = PS_INK_AMBER;
    return count;
}

static void write_refresh(struct ps_row *row, const struct summary *summary)
{
    double rate = NS_PER_S / summary->refresh;

    row->label = "Refresh";
    if (!(summary->refresh > 0))
        return;
    if (summary->refresh_mode != PS_REFRESH_VARIABLE)
        say(row, "%s Hz%s", ps_number_of(rate).text,
            summary->refresh_mode == PS_REFRESH_FIXED ? ", fixed" : "");
    else if (summary->display_interval.mean <= LONGEST_VARIABLE_REFRESH_NS)
        say(row, "%.0f of %.0f Hz, variable", fmin(summary->displayed.mean, rate), rate);
    else
        say(row, "up to %.0f Hz, variable", rate);
}

static void write_saved(struct ps_row *row, struct low_latency_effect effect)
{
    row->label = "Low latency saves";
    if (effect.frames)
        say(row, "~%s ms", ps_number_of((effect.unheld - effect.latency) / NS_PER_MS).text);
}

static void write_missed(struct ps_row *row, struct low_latency_effect effect)
{
    row->label = "Missed refreshes";
    if (!isnan(effect.missed))
        say(row, "%.0f of %.0f", effect.missed, effect.refreshes);
}

int ps_write_rows(struct ps_row *rows, enum ps_row_id id, const struct ps_history *history)
{
    const struct summary *all = &history->all, *second = &history->last_second;
    double now = history->frames[history->count - 1].present_begin;

    switch (id) {
    case PS_ROW_FPS:
        write_rate(rows, "Presented", second->presented.mean);
        break;
    case PS_ROW_RENDERED_FPS:
        write_rate(rows, "Rendered", second->rendered);
        break;
    case PS_ROW_LOW_1:
        write_rate(rows, "1% low",
                   low_intervals(all) >= FRAMES_FOR_LOW_1 ? followed_rates(all)->low_1 : NAN);
        break;
    case PS_ROW_RESPONSE:
        rows->label = "Last response";
        if (history->response > 0 && now - history->response_end < RESPONSE_SHOWN_NS)
            write_value(rows, all, METRIC_RESPONSE_LATENCY, history->response);
        break;
    case PS_ROW_SAVED:
        write_saved(rows, low_latency_effect(second->span));
        break;
    case PS_ROW_MISSED:
        write_missed(rows, low_latency_effect(ps_history_span(history)));
        break;
    case PS_ROW_REFRESH:
        write_refresh(rows, second);
        break;
    case PS_ROW_BOTTLENECK:
        rows->label = "Bottleneck";
        if (all->bound != PS_BOUND_UNKNOWN)
            say(rows, "%s", ps_bound_labels[all->bound]);
        break;
    case PS_ROW_HITCH:
        return write_hitch(rows, &history->last_hitch, now);
    case PS_ROW_WATTS:
        write_watts(rows, all->usage.latest);
        break;
    case PS_ROW_THROTTLING:
        write_throttling(rows, all->usage.latest);
        break;
    default:
        if (id >= PS_FIRST_SENSOR_ROW)
            write_sensor(rows, all->usage.latest, id - PS_FIRST_SENSOR_ROW + PS_FIRST_SENSOR);
        else if (id >= PS_FIRST_STATISTIC_ROW)
            write_statistic(rows, all, &ps_statistics[id - PS_FIRST_STATISTIC_ROW]);
        else
            write_metric(rows, history, id - PS_FIRST_METRIC_ROW);
    }
    return 1;
}
