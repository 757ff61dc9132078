#include "base/support.h"
#include "writers/export.h"
#include "writers/sensor_exports.h"
#include "writers/words.h"

#include <string.h>

#define FLIGHTLESS_MOST_ROWS 500000
#define CAPFRAMEX_LEAST_ROWS 20
#define KIB_PER_GB (1 << 20)

/* A frame as PresentMon defines its columns. */
struct presentmon_row {
    double between_presents, between_display_change, in_present, render_present_latency;
    double until_displayed, cpu_start, between_app_start, cpu_busy, cpu_wait;
    double gpu_latency, gpu_time, gpu_busy, gpu_wait, animation_error;
};

/* Unlike fmax(value, 0), this keeps a missing value missing. */
static double at_least_zero(double value)
{
    return value < 0 ? 0 : value;
}

/*
 * On Windows an app waits for the display inside Present. A Vulkan app may do so in acquire or in a
 * present wait instead, so that time goes to MsCPUWait too.
 */
static struct presentmon_row presentmon_row(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double begin = frame->present_begin, end = frame_get(frame, PRESENT_END);
    double last_end = index && frame->follows ? frame_get(frame - 1, PRESENT_END) : NAN;
    double waited =
        isnan(last_end) ? 0 : blocked_time(span, index) - (last_end - frame[-1].present_begin);
    double start = cpu_start(span, index), ready = ready_time(span, index);
    double gpu_begin = frame_get(frame, GPU_BEGIN), busy = gpu_busy(span, index);
    double gpu_wait = at_least_zero(ready - gpu_begin - busy);

    return (struct presentmon_row){
        .between_presents = frame_time(span, index),
        .between_display_change = display_interval(span, index),
        .in_present = end - begin,
        .render_present_latency = ready - begin,
        .until_displayed = display_time(span, index) - begin,
        .cpu_start = start,
        .between_app_start = end - last_end,
        .cpu_busy = at_least_zero(begin - last_end - held_time(span, index) - waited),
        .cpu_wait = end - begin + waited,
        .gpu_latency = at_least_zero(gpu_begin - start),
        .gpu_time = busy + gpu_wait,
        .gpu_busy = busy,
        .gpu_wait = gpu_wait,
        .animation_error = animation_error(span, index),
    };
}

/*
 * The tools that read these files split at commas and know no quoting, so separators become
 * spaces. An apostrophe keeps a spreadsheet from running the name as a formula.
 */
static struct sentence cell(const char *name)
{
    struct sentence plain = {""}, safe = {""};

    SAY(plain, "%s", name ? name : "");
    for (char *at = plain.text; (at = strpbrk(at, ",;\""));)
        *at = ' ';
    const char *start = plain.text + strspn(plain.text, " ");
    SAY(safe, "%s%s", *start && strchr("=+-@", *start) ? "'" : "", start);
    return safe;
}

/* These formats have no place for marks, so a log that has any gets one more column. */
static void end_headings(FILE *out, const struct log *log)
{
    fputs(log->mark_count ? ",Marks\n" : "\n", out);
}

/* A row has the marks since the row before, and the last row all that are left. */
static void end_row(FILE *out, const struct log *log, struct span span, size_t index,
                    size_t *next_mark)
{
    double until = index + 1 < span.count ? span.frames[index].present_begin : INFINITY;
    const char *separator = "";

    fputs(log->mark_count ? "," : "", out);
    for (; *next_mark < log->mark_count && log->marks[*next_mark].time <= until; ++*next_mark) {
        if (!log_keeps_mark(log, &log->marks[*next_mark]))
            continue;
        struct sentence text = cell(log->marks[*next_mark].text);
        fprintf(out, "%s%s", separator, text.text);
        separator = " | ";
    }
    fputc('\n', out);
}

static void write_numbers(FILE *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            fputs(",NA", out);
        else
            fprintf(out, ",%.4f", values[i] / NS_PER_MS);
    }
}

/* The eight columns that PresentMon's formats begin with. Its present modes are Windows's own. */
static void write_identity(FILE *out, const struct log *log, const struct swapchain *swapchain,
                           enum ps_present_mode mode)
{
    struct sentence app = cell(swapchain->app ? swapchain->app : app_name(log));
    double pid = swapchain->app ? swapchain->pid : log->pid;
    bool tears = mode == PS_MODE_IMMEDIATE || mode == PS_MODE_FIFO_RELAXED;
    bool waits = mode == PS_MODE_FIFO || mode == PS_MODE_FIFO_RELAXED;

    fprintf(out, "%s,", app.text);
    if (isnan(pid))
        fputs("NA", out);
    else
        fprintf(out, "%.0f", pid);
    fprintf(out, ",0x%llX,Other,%d,0,%d,Other", (unsigned long long)swapchain->id,
            mode == PS_MODE_UNKNOWN ? -1 : waits, tears);
}

static double between_simulations(struct span span, size_t index)
{
    return index && span.frames[index].follows
               ? marked_start(span, index) - marked_start(span, index - 1)
               : NAN;
}

static double instrumented_latency(struct span span, size_t index)
{
    return display_time(span, index) - marked_start(span, index);
}

static double displayed_response_latency(struct span span, size_t index)
{
    return display_time(span, index) - response_time(span, index);
}

/* Only a frame that was held after its start needs it. */
static double since_held_start(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];

    return frame_get(frame, LATE_HELD) > 0 || frame_get(frame, WAIT_HELD) > 0
               ? frame->present_begin - cpu_start(span, index)
               : NAN;
}

static double held_before_present(struct span span, size_t index)
{
    return frame_get(&span.frames[index], LATE_HELD);
}

/*
 * Columns that only a log with such figures gets. PresentMon's default CSV has the last two anyway,
 * and tells a frame's start in its own way.
 */
static const struct {
    const char *heading;
    frame_metric *metric;
} optional_columns[] = {
    {"MsInstrumentedLatency", instrumented_latency},
    {"MsResponseLatency", displayed_response_latency},
    {"MsHeldBeforePresent", held_before_present},
    {"MsSinceFrameStart", since_held_start},
    {"MsAllInputToPhotonLatency", all_input_to_photon},
    {"MsClickToPhotonLatency", click_to_photon},
};
#define OPTIONAL_IN_PRESENTMON 3

static bool has_any(const struct window *windows, size_t count, frame_metric *metric)
{
    for (const struct window *window = windows; count--; window++) {
        for (size_t i = 0; i < window->span.count; i++) {
            if (!isnan(metric(window->span, i)))
                return true;
        }
    }
    return false;
}

/* Returns a bit for each of the first `most` optional columns that the windows need. */
static unsigned write_optional_headings(FILE *out, const struct window *windows, size_t count,
                                        size_t most)
{
    unsigned chosen = 0;

    for (size_t i = 0; i < most; i++) {
        if (!has_any(windows, count, optional_columns[i].metric))
            continue;
        chosen |= 1u << i;
        fprintf(out, ",%s", optional_columns[i].heading);
    }
    return chosen;
}

static void write_optional_cells(FILE *out, unsigned chosen, struct span span, size_t index)
{
    for (size_t i = 0; i < LENGTH(optional_columns); i++) {
        if (chosen >> i & 1)
            write_numbers(out, &(double){optional_columns[i].metric(span, index)}, 1);
    }
}

static bool is_unmeasured(struct span span, size_t index)
{
    return span.frames[index].status != PS_DISCARDED && isnan(display_time(span, index));
}

/*
 * In PresentMon's default columns, a frame without a display time was dropped. This has a value
 * where that is untrue, or where no later frame can bear it out.
 */
static double needs_dropped_column(struct span span, size_t index)
{
    bool ends_unseen = index + 1 == span.count && isnan(display_time(span, index));

    return is_unmeasured(span, index) || ends_unseen ? 1 : NAN;
}

void write_presentmon_csv(FILE *out, const struct log *log, const struct window *windows,
                          size_t count)
{
    fputs("Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,"
          "AllowsTearing,PresentMode,TimeInMs,MsBetweenSimulationStart,MsBetweenPresents,"
          "MsBetweenDisplayChange,MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,"
          "CPUStartTimeInMs,MsBetweenAppStart,MsCPUBusy,MsCPUWait,MsGPULatency,MsGPUTime,"
          "MsGPUBusy,MsGPUWait,MsAnimationError,AnimationTime,MsFlipDelay,"
          "MsAllInputToPhotonLatency,MsClickToPhotonLatency",
          out);
    unsigned optional = write_optional_headings(out, windows, count, OPTIONAL_IN_PRESENTMON);
    bool has_dropped = has_any(windows, count, needs_dropped_column);
    fputs(has_dropped ? ",Dropped" : "", out);
    end_headings(out, log);
    for (const struct window *window = windows; count--; window++) {
        for (size_t i = 0, next_mark = 0; i < window->span.count; i++) {
            const struct frame *frame = &window->span.frames[i];
            struct presentmon_row row = presentmon_row(window->span, i);
            double start = row.cpu_start - log->origin;
            double marked = marked_start(window->span, i) - log->origin;
            // clang-format off
            const double values[] = {
                frame->present_begin - log->origin, between_simulations(window->span, i),
                row.between_presents,
                row.between_display_change, row.in_present, row.render_present_latency,
                row.until_displayed, start, row.between_app_start, row.cpu_busy, row.cpu_wait,
                row.gpu_latency, row.gpu_time, row.gpu_busy, row.gpu_wait, row.animation_error,
                isnan(row.until_displayed) ? NAN : isnan(marked) ? start : marked, NAN,
                all_input_to_photon(window->span, i), click_to_photon(window->span, i),
            };
            // clang-format on

            write_identity(out, log, &log->swapchains[frame->swapchain], frame->present_mode);
            write_numbers(out, values, LENGTH(values));
            write_optional_cells(out, optional, window->span, i);
            if (has_dropped)
                fprintf(out, ",%d", frame->status == PS_DISCARDED);
            end_row(out, log, window->span, i, &next_mark);
        }
    }
}

/* CapFrameX takes these from the first row. */
static void write_system(FILE *out, const struct log *log, const struct swapchain *swapchain)
{
    struct sentence os = cell(log->os), cpu = cell(log->cpu), gpu = cell(swapchain->gpu);

    fprintf(out, ",%s,%s,", os.text, cpu.text);
    if (!isnan(log->ram_kib))
        fprintf(out, "%.0f GB", log->ram_kib / KIB_PER_GB);
    fprintf(out, ",%s", gpu.text);
}

/*
 * CapFrameX reads NA as 0, so a frame without a frame time is left out. It takes NaN as it is, and
 * keeps that out of its input lag, so that is the latency of a frame that has no display time. It
 * keeps only the busiest swapchain, so a window's swapchains share one address.
 */
void write_capframex_csv(FILE *out, const struct log *log, const struct window *windows,
                         size_t count)
{
    size_t rows = 0;

    fputs("Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,"
          "PresentMode,Dropped,TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange,"
          "MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed,MsCPUBusy,MsGPUBusy,"
          "MsAnimationError,OS,Processor,System RAM,GPU,MsCPUWait",
          out);
    unsigned optional = write_optional_headings(out, windows, count, LENGTH(optional_columns));
    end_headings(out, log);
    for (size_t i = 0, next_mark = 0; count && i < windows->span.count; i++) {
        const struct frame *frame = &windows->span.frames[i];
        struct presentmon_row row = presentmon_row(windows->span, i);
        const double before[] = {row.between_presents, row.between_display_change, row.in_present,
                                 row.render_present_latency};
        const double after[] = {row.cpu_busy, row.gpu_busy, row.animation_error};

        if (isnan(row.between_presents))
            continue;
        write_identity(out, log, &log->swapchains[windows->first], frame->present_mode);
        fprintf(out, ",%d,%.7f", frame->status == PS_DISCARDED,
                (frame->present_begin - log->origin) / NS_PER_S);
        write_numbers(out, before, LENGTH(before));
        if (is_unmeasured(windows->span, i))
            fputs(",NaN", out);
        else
            write_numbers(out, &row.until_displayed, 1);
        write_numbers(out, after, LENGTH(after));
        if (rows++ == 0)
            write_system(out, log, &log->swapchains[windows->last]);
        else
            fputs(",,,,", out);
        write_numbers(out, &row.cpu_wait, 1);
        write_optional_cells(out, optional, windows->span, i);
        end_row(out, log, windows->span, i, &next_mark);
    }
    if (rows < CAPFRAMEX_LEAST_ROWS)
        warn("CapFrameX takes no fewer than %d rows, and this has %zu", CAPFRAMEX_LEAST_ROWS, rows);
}

void write_mangohud_csv(FILE *out, const struct log *log, const struct window *windows,
                        size_t count)
{
    const struct swapchain *swapchain = count ? &log->swapchains[windows->last] : NULL;
    const char *names[] = {log->os, log->cpu,    swapchain ? swapchain->gpu : NULL,
                           NULL,    log->kernel, swapchain ? swapchain->driver : NULL};
    char ram[32] = "";

    if (!isnan(log->ram_kib))
        append(ram, sizeof(ram), "%.0f", log->ram_kib);
    names[3] = ram;
    fputs("os,cpu,gpu,ram,kernel,driver,cpuscheduler\n", out);
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct sentence name = cell(names[i]);
        fprintf(out, "%s,", name.text);
    }
    fputs("\nfps,frametime,", out);
    struct mangohud_columns sensors =
        write_mangohud_headings(out, count ? windows->span : (struct span){0});
    fputs("elapsed", out);
    end_headings(out, log);

    size_t rows = 0;
    for (size_t i = 0, next_mark = 0; count && i < windows->span.count; i++) {
        double time = frame_time(windows->span, i);

        if (!(time > 0))
            continue;
        fprintf(out, "%.4f,%.6f,", NS_PER_S / time, time / NS_PER_MS);
        write_mangohud_cells(out, sensors, windows->span.frames[i].present_begin);
        fprintf(out, "%.0f", windows->span.frames[i].present_begin - log->origin);
        end_row(out, log, windows->span, i, &next_mark);
        rows++;
    }
    if (rows > FLIGHTLESS_MOST_ROWS)
        warn("FlightlessSomething takes at most %d rows, and this has %zu; use --from and --to",
             FLIGHTLESS_MOST_ROWS, rows);
}
