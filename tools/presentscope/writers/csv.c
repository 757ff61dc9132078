#include "analysis/metrics.h"
#include "support.h"
#include "writers/export.h"
#include "writers/words.h"

#include <string.h>

#define FLIGHTLESS_MOST_ROWS 500000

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

static void write_numbers(FILE *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            fputs(",NA", out);
        else
            fprintf(out, ",%.4f", values[i] / NS_PER_MS);
    }
    fputc('\n', out);
}

/* The eight columns that PresentMon's formats begin with. Its present modes are Windows's own. */
static void write_identity(FILE *out, const char *app, double pid, double address,
                           enum ps_present_mode mode)
{
    bool tears = mode == PS_MODE_IMMEDIATE || mode == PS_MODE_FIFO_RELAXED;
    bool waits = mode == PS_MODE_FIFO || mode == PS_MODE_FIFO_RELAXED;

    fprintf(out, "%s,", app);
    if (isnan(pid))
        fputs("NA", out);
    else
        fprintf(out, "%.0f", pid);
    fprintf(out, ",0x%llX,Other,%d,0,%d,Other", (unsigned long long)address,
            mode == PS_MODE_UNKNOWN ? -1 : waits, tears);
}

void write_presentmon_csv(FILE *out, const struct log *log, const struct window *windows,
                          size_t count)
{
    struct sentence app = cell(app_name(log));

    fputs("Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,"
          "AllowsTearing,PresentMode,TimeInMs,MsBetweenSimulationStart,MsBetweenPresents,"
          "MsBetweenDisplayChange,MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,"
          "CPUStartTimeInMs,MsBetweenAppStart,MsCPUBusy,MsCPUWait,MsGPULatency,MsGPUTime,"
          "MsGPUBusy,MsGPUWait,MsAnimationError,AnimationTime,MsFlipDelay,"
          "MsAllInputToPhotonLatency,MsClickToPhotonLatency\n",
          out);
    for (const struct window *window = windows; count--; window++) {
        for (size_t i = 0; i < window->span.count; i++) {
            const struct frame *frame = &window->span.frames[i];
            struct presentmon_row row = presentmon_row(window->span, i);
            double start = row.cpu_start - log->origin;
            // clang-format off
            const double values[] = {
                frame->present_begin - log->origin, NAN, row.between_presents,
                row.between_display_change, row.in_present, row.render_present_latency,
                row.until_displayed, start, row.between_app_start, row.cpu_busy, row.in_present,
                row.gpu_latency, row.gpu_time, row.gpu_busy, row.gpu_wait, row.animation_error,
                isnan(row.until_displayed) ? NAN : start, NAN, NAN, NAN,
            };
            // clang-format on

            write_identity(out, app.text, log->pid, log->swapchains[frame->swapchain].id,
                           frame->present_mode);
            write_numbers(out, values, LENGTH(values));
        }
    }
}

/*
 * CapFrameX reads NA as 0, so a frame without a frame time is left out. It keeps only the busiest
 * swapchain, so a window's swapchains share one address.
 */
void write_capframex_csv(FILE *out, const struct log *log, const struct window *windows,
                         size_t count)
{
    struct sentence app = cell(app_name(log));

    fputs("Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,"
          "PresentMode,Dropped,TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange,"
          "MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed,MsCPUBusy,MsGPUBusy,"
          "MsAnimationError\n",
          out);
    for (size_t i = 0; count && i < windows->span.count; i++) {
        const struct frame *frame = &windows->span.frames[i];
        struct presentmon_row row = presentmon_row(windows->span, i);
        const double values[] = {row.between_presents, row.between_display_change,
                                 row.in_present,       row.render_present_latency,
                                 row.until_displayed,  row.cpu_busy,
                                 row.gpu_busy,         row.animation_error};

        if (isnan(row.between_presents))
            continue;
        write_identity(out, app.text, log->pid, log->swapchains[windows->first].id,
                       frame->present_mode);
        fprintf(out, ",%d,%.7f", frame->status == PS_DISCARDED,
                (frame->present_begin - log->origin) / NS_PER_S);
        write_numbers(out, values, LENGTH(values));
    }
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
    fputs("\nfps,frametime,elapsed\n", out);

    size_t rows = 0;
    for (size_t i = 0; count && i < windows->span.count; i++) {
        double time = frame_time(windows->span, i);

        if (!(time > 0))
            continue;
        fprintf(out, "%.4f,%.6f,%.0f\n", NS_PER_S / time, time / NS_PER_MS,
                windows->span.frames[i].present_begin - log->origin);
        rows++;
    }
    if (rows > FLIGHTLESS_MOST_ROWS)
        warn("FlightlessSomething takes at most %d rows, and this has %zu; use --from and --to",
             FLIGHTLESS_MOST_ROWS, rows);
}
