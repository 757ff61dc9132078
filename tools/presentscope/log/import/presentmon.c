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
    GPU_WAIT,
    UNTIL_DISPLAYED,
    DISPLAY_LATENCY,
    DISPLAY_CHANGE,
    MARKED_LATENCY,
    PC_LATENCY,
    INPUT_LATENCY,
    CLICK_LATENCY,
    SINCE_INPUT,
    RESPONSE_LATENCY, /* this and the next are our own exports' */
    SINCE_START,
    LATE_HOLD,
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
    [GPU_WAIT] = "GPUWait",
    [UNTIL_DISPLAYED] = "MsUntilDisplayed",
    [DISPLAY_LATENCY] = "DisplayLatency",
    [DISPLAY_CHANGE] = "MsBetweenDisplayChange",
    [MARKED_LATENCY] = "MsInstrumentedLatency",
    [PC_LATENCY] = "MsPCLatency|PCLatency",
    [INPUT_LATENCY] = "MsAllInputToPhotonLatency|AllInputToPhotonLatency",
    [CLICK_LATENCY] = "MsClickToPhotonLatency|ClickToPhotonLatency",
    [SINCE_INPUT] = "MsSinceInput",
    [RESPONSE_LATENCY] = "MsResponseLatency",
    [SINCE_START] = "MsSinceFrameStart",
    [LATE_HOLD] = "MsHeldBeforePresent",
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
    return columns[BETWEEN_PRESENTS] >= 0 || (columns[CPU_BUSY] >= 0 && columns[CPU_WAIT] >= 0) ||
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
    /* The GPU may be done before the present. */
    bool is_signed = column == UNTIL_READY || column == UNTIL_GPU_BEGIN || column == SINCE_START;

    if (!has(capture, column))
        return NAN;
    return checked_duration(capture, row->line, column,
                            capture_number(capture, row, column).value * NS_PER_MS,
                            is_signed ? -INFINITY : 0);
}

/* How long before the present it was, for a column that runs from there to the display. */
static double before_present(struct capture *capture, const struct row *row, enum column column,
                             const struct present *present)
{
    return unless_zero(duration(capture, row, column)) - present->until_displayed;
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
    size_t bad_cells = capture->bad_cells.count;

    present->interval = duration(capture, row, BETWEEN_PRESENTS);
    present->has_bad_interval = capture->bad_cells.count > bad_cells;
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
    present->since_marked_start = before_present(capture, row, MARKED_LATENCY, present);
    present->late_held = duration(capture, row, LATE_HOLD);
    present->since_start = duration(capture, row, SINCE_START);
    if (time_column(capture) == MILLISECONDS && has(capture, START_MILLISECONDS))
        present->since_start =
            (present->time - capture_number(capture, row, START_MILLISECONDS).value) * NS_PER_MS;
}

/* FrameTime runs from the end of one present to the end of the next; ours, between their starts. */
static void measure_from_start(struct capture *capture, const struct row *row,
                               struct present *present)
{
    double busy = present->cpu_busy, interval = present->series->last_in_present + busy;
    /* 2.0 has only the parts of GPUTime and FrameTime. */
    double gpu_time = has(capture, GPU_TIME) ? unless_zero(duration(capture, row, GPU_TIME))
                                             : present->gpu_busy + duration(capture, row, GPU_WAIT);

    present->in_present = duration(capture, row, CPU_WAIT);
    if (isnan(interval))
        interval = has(capture, FRAME_TIME) ? duration(capture, row, FRAME_TIME)
                                            : busy + present->in_present;
    present->interval = interval;
    present->until_gpu_begin = isnan(gpu_time) ? NAN : duration(capture, row, GPU_LATENCY) - busy;
    present->until_ready = present->until_gpu_begin + gpu_time;
    present->until_displayed = unless_zero(duration(capture, row, DISPLAY_LATENCY)) - busy;
    if (!present->is_generated)
        present->series->last_in_present = present->in_present;
}

static void read_input(struct capture *capture, const struct row *row, struct present *present)
{
    present->since_marked_input = before_present(capture, row, PC_LATENCY, present);
    present->since_answered_press = before_present(capture, row, RESPONSE_LATENCY, present);
    present->since_click = before_present(capture, row, CLICK_LATENCY, present);
    if (has(capture, INPUT_LATENCY))
        present->since_input = before_present(capture, row, INPUT_LATENCY, present);
    else if (has(capture, SINCE_INPUT))
        present->since_input = unless_zero(duration(capture, row, SINCE_INPUT));
    else
        present->since_input = present->since_click;
}

/* Without a Dropped column, PresentMon leaves out the display time of a dropped frame. */
static bool is_dropped(struct capture *capture, const struct row *row)
{
    const char *dropped = cell_text(row, capture->columns[DROPPED]);
    const char *mode = cell_text(row, capture->columns[MODE]);
    enum column shown = has(capture, BETWEEN_PRESENTS) ? UNTIL_DISPLAYED : DISPLAY_LATENCY;
    struct number time;

    if (strcasecmp(dropped, "true") == 0 || strcasecmp(dropped, "false") == 0)
        return strcasecmp(dropped, "true") == 0;
    if (has(capture, DROPPED))
        return capture_number(capture, row, DROPPED).value > 0;
    /* A bad cell says nothing either way. */
    return has(capture, shown) && *mode && !has_other_mode(capture, row) &&
           !read_number(&capture->notation, cell_text(row, capture->columns[shown]), &time) &&
           isnan(unless_zero(time.value));
}

static void take(struct capture *capture, const struct row *row)
{
    const char *type = cell_text(row, capture->columns[FRAME_TYPE]);
    size_t bad_cells = capture->bad_cells.count;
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
    present->is_dropped = is_dropped(capture, row);
    if (present->is_dropped)
        present->until_displayed = NAN;
    read_input(capture, row, present);
    present->has_bad_cell = capture->bad_cells.count > bad_cells;
}

static bool end(struct capture *capture)
{
    return presents_to_log(&capture->presents, capture->intake);
}

const struct tool presentmon_tool = {names, recognises,  start,   take,
                                     end,   DROPPED + 1, ADDRESS, NULL};
