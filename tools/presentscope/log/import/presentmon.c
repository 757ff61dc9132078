/*
 * PresentMon's tables, which FrameView, OCAT and CapFrameX write too. They come in two kinds: one
 * measures from the present, and the other, of PresentMon 2.0 to 2.2, from the frame's start.
 */
#include "log/import/tools.h"

#include <string.h>

enum column {
    BETWEEN_PRESENTS,
    FRAME_TIME,
    IN_PRESENT,
    CPU_BUSY,
    CPU_WAIT,
    UNTIL_READY,
    UNTIL_GPU_BEGIN,
    GPU_LATENCY,
    GPU_TIME,
    GPU_ACTIVE,
    UNTIL_DISPLAYED,
    DISPLAY_LATENCY,
    DISPLAY_CHANGE,
    MARKED_LATENCY,
    DROPPED,
    SYNC_INTERVAL,
    PROCESS,
    APPLICATION,
    ADDRESS,
    MODE,
    FRAME_TYPE,
    /* The first of these that a table has is its time column. */
    SECONDS,
    MILLISECONDS,
    TICKS,
    START_SECONDS,
    START_MILLISECONDS,
    START_TICKS,
    COLUMN_COUNT,
};

static const char *const names[COLUMN_COUNT + 1] = {
    [BETWEEN_PRESENTS] = "MsBetweenPresents",
    [FRAME_TIME] = "FrameTime|MsBetweenAppStart",
    [IN_PRESENT] = "MsInPresentAPI",
    [CPU_BUSY] = "MsCPUBusy|CPUBusy",
    [CPU_WAIT] = "MsCPUWait|CPUWait",
    [UNTIL_READY] = "MsUntilRenderComplete|MsRenderPresentLatency",
    [UNTIL_GPU_BEGIN] = "MsUntilRenderStart",
    [GPU_LATENCY] = "MsGPULatency|GPULatency",
    [GPU_TIME] = "MsGPUTime|GPUTime",
    [GPU_ACTIVE] = "MsGPUBusy|GPUBusy|MsGPUActive",
    [UNTIL_DISPLAYED] = "MsUntilDisplayed",
    [DISPLAY_LATENCY] = "DisplayLatency",
    [DISPLAY_CHANGE] = "MsBetweenDisplayChange",
    [MARKED_LATENCY] = "MsInstrumentedLatency",
    [DROPPED] = "Dropped",
    [SYNC_INTERVAL] = "SyncInterval",
    [PROCESS] = "ProcessID",
    [APPLICATION] = "Application",
    [ADDRESS] = "SwapChainAddress",
    [MODE] = "PresentMode",
    [FRAME_TYPE] = "FrameType",
    [SECONDS] = "TimeInSeconds",
    [MILLISECONDS] = "TimeInMs",
    [TICKS] = "TimeInQPC",
    [START_SECONDS] = "CPUStartTimeInSeconds",
    [START_MILLISECONDS] = "CPUStartTime|CPUStartTimeInMs|CPUStartQPCTime|CPUStartQPCTimeInMs",
    [START_TICKS] = "CPUStartQPC",
};

static bool recognises(const int *columns)
{
    return columns[BETWEEN_PRESENTS] >= 0 ||
           (columns[FRAME_TIME] >= 0 && (columns[APPLICATION] >= 0 || columns[CPU_BUSY] >= 0));
}

static bool has(const struct capture *capture, enum column column)
{
    return capture->columns[column] >= 0;
}

/* COLUMN_COUNT if there is none. */
static enum column time_column(const struct capture *capture)
{
    enum column column = SECONDS;

    while (column < COLUMN_COUNT && !has(capture, column))
        column++;
    return column;
}

static void start(struct capture *capture, const struct row *row)
{
    static const double units[COLUMN_COUNT + 1] = {
        [SECONDS] = NS_PER_S,       [MILLISECONDS] = NS_PER_MS,       [TICKS] = 100,
        [START_SECONDS] = NS_PER_S, [START_MILLISECONDS] = NS_PER_MS, [START_TICKS] = 100,
    };
    enum column time = time_column(capture);
    enum capture_kind *kind = &capture->intake->log->kind;

    capture->presents.time_unit = units[time];
    capture->presents.has_ticks = time == TICKS || time == START_TICKS;
    if (*kind == CAPTURE_CAPFRAMEX || find_column(row, "MsActualPresent") >= 0)
        *kind = CAPTURE_CAPFRAMEX;
    else if (find_column(row, "Resolution") >= 0 && find_column(row, "CPU") >= 0)
        *kind = CAPTURE_FRAMEVIEW;
    else
        *kind = find_column(row, "Motherboard") >= 0 ? CAPTURE_OCAT : CAPTURE_PRESENTMON;
}

static double duration(struct capture *capture, const struct row *row, enum column column)
{
    return has(capture, column) ? capture_duration(capture, row, column, NS_PER_MS) : NAN;
}

/* A date, which --date_time writes in its place, counts as no time. */
static void read_time(struct capture *capture, const struct row *row, struct present *present)
{
    enum column column = time_column(capture);

    if (column == COLUMN_COUNT || strchr(cell_text(row, capture->columns[column]), ':'))
        return;
    struct number time = capture_number(capture, row, column);
    present->time = time.value;
    present->time_step = time.step;
    present->lead = column >= START_SECONDS && !isnan(present->cpu_busy) ? present->cpu_busy : 0;
}

/* "Other" is a present that PresentMon could not follow, and is what our own exports write. */
static bool has_other_mode(const struct capture *capture, const struct row *row)
{
    return strcasecmp(cell_text(row, capture->columns[MODE]), "Other") == 0;
}

static void measure_from_present(struct capture *capture, const struct row *row,
                                 struct present *present)
{
    present->interval = duration(capture, row, BETWEEN_PRESENTS);
    present->in_present = duration(capture, row, IN_PRESENT);
    present->until_ready = unless_zero(duration(capture, row, UNTIL_READY));
    present->until_gpu_begin =
        has(capture, UNTIL_GPU_BEGIN)
            ? unless_zero(duration(capture, row, UNTIL_GPU_BEGIN))
            : present->until_ready - unless_zero(duration(capture, row, GPU_TIME));
    present->until_displayed = unless_zero(duration(capture, row, UNTIL_DISPLAYED));
    present->display_change = duration(capture, row, DISPLAY_CHANGE);
    if (!has_other_mode(capture, row))
        return;
    present->waited = duration(capture, row, CPU_WAIT) - present->in_present;
    present->since_marked_start =
        unless_zero(duration(capture, row, MARKED_LATENCY)) - present->until_displayed;
    if (time_column(capture) == MILLISECONDS && has(capture, START_MILLISECONDS))
        present->since_start =
            (present->time - capture_number(capture, row, START_MILLISECONDS).value) * NS_PER_MS;
}

/* FrameTime runs from the end of one present to the end of the next; ours, between their starts. */
static void measure_from_start(struct capture *capture, const struct row *row,
                               struct present *present)
{
    double busy = present->cpu_busy, gpu_time = unless_zero(duration(capture, row, GPU_TIME));
    double interval = present->series->last_in_present + busy;

    present->interval = isnan(interval) ? duration(capture, row, FRAME_TIME) : interval;
    present->in_present = duration(capture, row, CPU_WAIT);
    present->until_gpu_begin = isnan(gpu_time) ? NAN : duration(capture, row, GPU_LATENCY) - busy;
    present->until_ready = present->until_gpu_begin + gpu_time;
    present->until_displayed = unless_zero(duration(capture, row, DISPLAY_LATENCY)) - busy;
    if (!present->is_generated)
        present->series->last_in_present = present->in_present;
}

/* Without a Dropped column, PresentMon leaves out the display time of a dropped frame. */
static bool is_dropped(struct capture *capture, const struct row *row,
                       const struct present *present)
{
    const char *dropped = cell_text(row, capture->columns[DROPPED]);
    const char *mode = cell_text(row, capture->columns[MODE]);

    if (strcasecmp(dropped, "true") == 0 || strcasecmp(dropped, "false") == 0)
        return strcasecmp(dropped, "true") == 0;
    if (has(capture, DROPPED))
        return capture_number(capture, row, DROPPED).value > 0;
    return isnan(present->until_displayed) && *mode && !has_other_mode(capture, row) &&
           (has(capture, UNTIL_DISPLAYED) ||
            (has(capture, DISPLAY_LATENCY) && has(capture, CPU_BUSY)));
}

static void take(struct capture *capture, const struct row *row)
{
    const char *type = cell_text(row, capture->columns[FRAME_TYPE]);
    struct present *present = presents_add(
        &capture->presents, row->line, cell_text(row, capture->columns[APPLICATION]),
        capture_number(capture, row, PROCESS).value, cell_text(row, capture->columns[ADDRESS]));

    present->is_generated =
        strcasestr(type, "XeSS") || strcasestr(type, "XEFG") || strcasestr(type, "AFMF");
    present->cpu_busy = duration(capture, row, CPU_BUSY);
    present->gpu_busy = unless_zero(duration(capture, row, GPU_ACTIVE));
    present->waits_for_refresh = capture_number(capture, row, SYNC_INTERVAL).value > 0;
    read_time(capture, row, present);
    if (has(capture, BETWEEN_PRESENTS))
        measure_from_present(capture, row, present);
    else
        measure_from_start(capture, row, present);
    present->is_dropped = is_dropped(capture, row, present);
    if (present->is_dropped)
        present->until_displayed = NAN;
    if (present->interval < 0 || present->in_present < 0)
        intake_refuse(capture->intake, row->line,
                      "the frame time or the time in present is negative");
}

static bool end(struct capture *capture)
{
    return presents_to_log(&capture->presents, capture->intake);
}

const struct tool presentmon_tool = {names, recognises, start, take, end, DROPPED + 1, ADDRESS};
