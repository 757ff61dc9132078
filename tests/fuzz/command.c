/* The command's readers, and all that it does with what they accept. */
#include "fuzz.h"

#include "base/support.h"
#include "formats/random_log.h"
#include "judging/comparison.h"
#include "log/reader.h"
#include "report/report.h"
#include "writers/export.h"
#include "writers/json.h"
#include "writers/text.h"

#include <locale.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

/* Now and then two are joined, as by cat. */
static void write_logs(FILE *file, struct random *random)
{
    for (int left = one_in(random, 8) ? 2 : 1; left; left--)
        write_random_log(file, random, random_below(random, one_in(random, 2) ? 10 : 60), NULL);
}

/* One slow frame, with a close-up and a random tree of calls. */
static void write_stacks(FILE *file, struct random *random)
{
    int calls = 1 + (int)random_below(random, 30);

    fputs("{\"type\":\"header\",\"format\":1}\n{\"type\":\"swapchain\",\"swapchain\":1}\n", file);
    for (int i = 0; i < 40; i++) {
        int ms = 1000 + 10 * i + (i >= 20 ? 50 : 0);

        fprintf(file,
                "{\"type\":\"frame\",\"swapchain\":1,\"frame\":%d,\"status\":\"unknown\","
                "\"present_begin_ns\":%de6,\"present_end_ns\":%de6}\n",
                i, ms, ms + 1);
    }
    fputs("{\"type\":\"system\",\"time_ns\":1251e6,\"span_ns\":61e6,\"frozen_ns\":0,"
          "\"present_begin_ns\":1250e6,\"frame_ns\":60e6,\"usual_frame_ns\":10e6,\"threads\":[{"
          "\"tid\":1,\"presents\":true,\"running_ns\":60e6,\"states\":\"RRQW.S\"}]}\n"
          "{\"type\":\"stacks\",\"time_ns\":1250e6,\"frame_ns\":60e6,\"usual_frame_ns\":10e6,"
          "\"from_ns\":1180e6,\"usual_span_ns\":40e6,\"period_ns\":2e6,"
          "\"modules\":[{\"path\":\"game\"},{\"path\":\"libc.so.6\"}],\"calls\":[",
          file);
    for (int i = 0; i < calls; i++)
        fprintf(file, "%s[%d,%d,%d,9]", i ? "," : "", (int)random_below(random, i + 2) - 2,
                (int)random_below(random, 2), (int)random_below(random, 4));
    fputs("],\"slices\":[", file);
    for (int i = 0; i < 10; i++)
        fprintf(file, "%s[1,%d,7000,%d,0]", i ? "," : "", 7000 * i,
                (int)random_below(random, calls));
    fprintf(file, "],\"usual\":[[1,30000,%d]]}\n", (int)random_below(random, calls));
}

static void write_presentmon(FILE *file, struct random *random)
{
    bool is_from_start = random_below(random, 2);
    double now[2] = {0};

    fprintf(file, "%sApplication,ProcessID,SwapChainAddress,PresentMode,FrameType,%s\r\n",
            random_below(random, 2) ? "//GPU=a, b\n" : "",
            is_from_start
                ? "CPUStartQPC,FrameTime,CPUBusy,CPUWait,GPULatency,GPUTime,DisplayLatency"
                : "TimeInQPC,MsBetweenPresents,MsCPUBusy,MsInPresentAPI,"
                  "MsBetweenDisplayChange,MsRenderPresentLatency,MsUntilDisplayed");
    for (int row = 0; row < 60; row++) {
        size_t process = random_below(random, 2);
        double time = random_below(random, 12) ? 16.5 : 80.5;

        now[process] += random_below(random, 30) ? time : 2 * time;
        fprintf(file, "%s,%zu,0x%d,%s,%s,%.0f,%g,%g,0.5,%g,4.25,%s\r\n",
                process ? "dwm.exe" : "\"a game\"", process, row / 40,
                random_below(random, 2) ? "Other" : "Flip",
                random_below(random, 20) ? "Application" : "AMD AFMF",
                1e4 * (now[process] - (is_from_start ? time : 0)), time, time - 0.5, time,
                random_below(random, 6) ? "90.5" : "NA");
    }
}

static void write_mangohud(FILE *file, struct random *random)
{
    bool is_sampled = random_below(random, 3) == 0;
    double now = 0;

    fprintf(file, "os,cpu,gpu,ram,kernel\nLinux,CPU,a, b,1024,6\nfps,frametime,elapsed\n");
    for (int row = 0; row < 60; row++) {
        double time = random_below(random, 12) ? 16.5 : 80.5;

        now += is_sampled ? 100 : time;
        fprintf(file, "%g,%g,%.0f\n", 1000 / time, time, now * NS_PER_MS);
    }
}

static void write_capframex(FILE *file, struct random *random)
{
    static const char *const columns[] = {"MsBetweenPresents", "MsInPresentAPI", "MsUntilDisplayed",
                                          "CpuActive",         "GpuActive",      "Dropped"};

    fprintf(file, "{\"Info\":{\"SystemRam\":\"8 GB\"},\"Runs\":[{\"CaptureData\":{\n");
    for (size_t i = 0; i < LENGTH(columns); i++) {
        fprintf(file, "\"%s\":[", columns[i]);
        for (int row = 0; row < 40; row++)
            fprintf(file, "%s%d", row ? "," : "", random_below(random, 12) ? (i < 3) * 16 : 80);
        fprintf(file, "],\n");
    }
    fprintf(file, "\"PcLatency\":null}}]}\n");
}

static void write_capture(FILE *file, struct random *random)
{
    static void (*const writers[])(FILE *, struct random *) = {write_presentmon, write_mangohud,
                                                               write_capframex};
    size_t kind = random_below(random, LENGTH(writers));

    for (int left = one_in(random, 8) ? 2 : 1; left; left--)
        writers[kind](file, random);
}

static void check_figures(const struct summary *summary)
{
    struct difference differences[FIGURE_COUNT];
    struct group side = {0};

    CHECK(!(summary->latency.min > summary->latency.p50 ||
            summary->latency.p50 > summary->latency.p99));
    group_add(&side, summary);
    compare_groups(&side, &side, (struct rules){5, 1}, differences);
    for (int id = 0; id < FIGURE_COUNT; id++)
        CHECK(differences[id].outcome <= OUTCOME_UNCLEAR);
    free(side.runs);
}

/* What a report's page does with the run. */
static void view_packed(struct report *report, struct random *random)
{
    struct report unpacked;
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);

    pack_report(file, report);
    CHECK(fclose(file) == 0);
    file = fmemopen(bytes, size, "r");
    unpack_report(file, &unpacked);
    CHECK(!feof(file) && getc(file) == EOF);
    fclose(file);
    free(bytes);

    struct report_run *run = unpacked.runs;
    log_arrange(&run->log, 0, one_in(random, 2) ? INFINITY : 0.3);
    summarise_log(&run->summary, &run->log, run->window, unpacked.low_method);
    cJSON_Delete(report_view(&unpacked));
    report_finish(&unpacked);
}

static void use_log(struct log *log, struct random *random)
{
    static exporter *const exporters[] = {write_presentmon_csv, write_capframex_csv,
                                          write_mangohud_csv, write_perfetto_trace};
    size_t frames = 0;

    log_arrange(log, one_in(random, 4) ? 0.1 : 0, INFINITY);
    for (size_t i = 0; i < log->window_count; i++)
        frames += with_frames_around(log->windows[i].span, &log->windows[i].surroundings).count;
    CHECK_EQUAL(frames, log->frame_count);

    struct report_run run = {.log = *log, .window = log_main_window(log)};
    struct report report = {.runs = &run, .count = 1, .group_count = 1};
    report.low_method = random_below(random, LOW_METHOD_COUNT);
    summarise_log(&run.summary, log, run.window, report.low_method);
    check_figures(&run.summary);
    print_summary(log, run.window, report.low_method, (struct layout){true, NAN});
    print_log_json(log, run.window, report.low_method, true);
    PICK(random, exporters)(stdout, log, log->windows, log->window_count);
    view_packed(&report, random);
    summary_finish(&run.summary);
}

static size_t gzip(char *packed, char *bytes, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)bytes,
                       .avail_in = size,
                       .next_out = (Bytef *)packed,
                       .avail_out = MOST_INPUT};

    CHECK(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 1, Z_DEFAULT_STRATEGY) == Z_OK);
    CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static size_t widen_to_utf16(char *wide, const char *bytes, size_t size)
{
    size = size < MOST_INPUT / 2 - 1 ? size : MOST_INPUT / 2 - 1;
    memset(wide, 0, 2 * size + 2);
    wide[0] = '\xff';
    wide[1] = '\xfe';
    for (size_t i = 0; i < size; i++)
        wide[2 + 2 * i] = bytes[i];
    return 2 * size + 2;
}

/* Now and then it is compressed or encoded, and perhaps damaged again. */
static int save(char *bytes, size_t size, struct random *random)
{
    static char saved[MOST_INPUT];
    uint64_t way = random_below(random, 20);

    if (way > 2)
        return file_of(bytes, size);
    size = way == 0   ? ZSTD_compress(saved, sizeof(saved), bytes, size, 1)
           : way == 1 ? gzip(saved, bytes, size)
                      : widen_to_utf16(saved, bytes, size);
    if (one_in(random, 2))
        size = damage(saved, size, &(struct target){0}, random);
    return file_of(saved, size);
}

static bool take(char *bytes, size_t size, struct random *random)
{
    int file = save(bytes, size, random);
    struct reader reader;
    enum read_result result;
    struct log log;

    reader_init(&reader, &log, file, "fuzz");
    while ((result = reader_step(&reader)) == READ_MORE)
        continue;
    bool is_accepted = result == READ_NOTHING && reader_end(&reader);
    if (is_accepted) {
        struct logs *logs = &reader.intake.earlier;

        logs_add(logs, &log);
        for (size_t i = 0; i < logs->count; i++)
            use_log(&logs->items[i], random);
    } else {
        CHECK(strncmp(reader.intake.error, "fuzz:", 5) == 0);
    }
    reader_finish(&reader);
    log_finish(&log);
    close(file);
    return is_accepted;
}

int main(int argc, char **argv)
{
    static const struct target targets[] = {
        {"logs", 2000, write_logs, take, ":", ",]}\n"},
        {"stacks", 500, write_stacks, take, ":,", ",]}\n"},
        {"captures", 2000, write_capture, take, ",", ",]}\r\n"},
    };

    setlocale(LC_CTYPE, "C.UTF-8");
    CHECK(freopen("/dev/null", "w", stdout));
    return fuzz(targets, LENGTH(targets), argc, argv);
}
