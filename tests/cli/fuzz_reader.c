/*
 * Damages logs and other tools' captures at random, and runs the reader, the analysis and the
 * writers on it.
 *
 * usage: fuzz-reader ROUNDS SEED
 *
 * Compiled with -DWITH_LIBFUZZER -fsanitize=fuzzer, it is a libFuzzer target instead.
 */
#include "base/support.h"
#include "judging/comparison.h"
#include "log/reader.h"
#include "writers/export.h"
#include "writers/json.h"
#include "writers/text.h"

#include <check.h>
#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

static size_t accepted;

static void use_log(const struct log *log)
{
    static exporter *const exporters[] = {write_presentmon_csv, write_capframex_csv,
                                          write_mangohud_csv, write_perfetto_trace};
    const struct window *window = log_main_window(log);
    struct difference differences[FIGURE_COUNT];
    struct group side = {0};
    struct summary summary;
    size_t frames = 0;

    for (size_t i = 0; i < log->window_count; i++)
        frames += log->windows[i].span.count;
    CHECK_EQUAL(frames, log->frame_count);

    summarise_window(&summary, window, log->frame_count % LOW_METHOD_COUNT);
    CHECK(
        !(summary.latency.min > summary.latency.p50 || summary.latency.p50 > summary.latency.p99));
    group_add(&side, &summary);
    compare_groups(&side, &side, (struct rules){5, 1, false}, differences);
    for (int id = 0; id < FIGURE_COUNT; id++)
        CHECK(differences[id].outcome <= OUTCOME_UNCLEAR);
    free(side.runs);
    summary_finish(&summary);

    print_summary(log, window, LOW_PERCENTILE, USUAL_HITCHES_LISTED);
    print_log_json(log, window, LOW_PERCENTILE, true);
    exporters[accepted % LENGTH(exporters)](stdout, log, log->windows, log->window_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    static bool prepared;
    int file = memfd_create("log", 0);
    struct reader reader;
    enum read_result result;
    struct log log;

    if (!prepared) {
        setlocale(LC_CTYPE, "C.UTF-8");
        CHECK(freopen("/dev/null", "w", stdout));
        prepared = true;
    }
    CHECK(pwrite(file, bytes, count, 0) == (ssize_t)count);
    reader_init(&reader, &log, file, "fuzz");
    while ((result = reader_step(&reader)) == READ_MORE)
        continue;
    if (result == READ_NOTHING && reader_end(&reader)) {
        struct logs *logs = &reader.intake.earlier;

        logs_add(logs, &log);
        for (size_t i = 0; i < logs->count; i++) {
            log_arrange(&logs->items[i], count % 4 ? 0 : 0.1, INFINITY);
            use_log(&logs->items[i]);
        }
        accepted++;
    } else {
        CHECK(strncmp(reader.intake.error, "fuzz:", 5) == 0);
    }
    reader_finish(&reader);
    log_finish(&log);
    close(file);
    return 0;
}

#ifndef WITH_LIBFUZZER
#define ROOM 32768

static size_t below(size_t limit)
{
    return (size_t)lrand48() % limit;
}

static void write_log(char *text)
{
    static const char *const statuses[] = {"displayed", "displayed", "displayed", "displayed",
                                           "displayed", "discarded", "displayed", "unknown"};
    long long now = 1000000000;

    append(text, ROOM,
           "{\"type\":\"header\",\"format\":1,\"app\":\"caf\\u00e9\",\"settings\":{\"fps\":30}}\n");
    for (int chain = 1; chain <= 3; chain++) {
        append(
            text, ROOM,
            "{\"type\":\"swapchain\",\"swapchain\":%d,\"replaces\":%zu,\"present_mode\":\"fifo\","
            "\"stages\":[\"pixel_out\"],\"create_begin_ns\":5,\"create_end_ns\":9}\n"
            "{\"type\":\"refresh\",\"swapchain\":%d,\"duration_ns\":16000000}\n"
            "{\"type\":\"pacing\",\"swapchain\":%d,\"method\":\"%s\",\"period_ns\":16000000}\n",
            chain, below(chain), chain, chain, below(2) ? "sleep" : "absolute");
    }
    for (int frame = 0; frame < 48; frame++) {
        now += below(12) ? 16000000 : 80000000;
        append(text, ROOM,
               "{\"type\":\"frame\",\"swapchain\":%d,\"frame\":%d,\"status\":\"%s\","
               "\"present_begin_ns\":%lld,\"present_end_ns\":%lld,\"gpu_end_ns\":%lld,"
               "\"pixel_out_ns\":%lld,\"target_ns\":%lld,\"compile_ns\":%zu,\"held_ns\":1000}\n",
               1 + frame / 16, frame % 16, statuses[below(LENGTH(statuses))], now, now + 1000,
               now + 4000000, now + 20000000, now + 19000000, below(9000000));
        if (below(40) == 0)
            append(text, ROOM, "{\"type\":\"lost\",\"swapchain\":1,\"count\":2}\n");
    }
    append(text, ROOM, "{\"type\":\"end\"}\n");
}

static void write_presentmon(char *text)
{
    bool is_from_start = below(2);
    double now[2] = {0};

    append(text, ROOM, "%sApplication,ProcessID,SwapChainAddress,PresentMode,FrameType,%s\r\n",
           below(2) ? "//GPU=a, b\n" : "",
           is_from_start ? "CPUStartQPC,FrameTime,CPUBusy,CPUWait,GPULatency,GPUTime,DisplayLatency"
                         : "TimeInQPC,MsBetweenPresents,MsCPUBusy,MsInPresentAPI,"
                           "MsBetweenDisplayChange,MsRenderPresentLatency,MsUntilDisplayed");
    for (int row = 0; row < 60; row++) {
        size_t process = below(2);
        double time = below(12) ? 16.5 : 80.5;

        now[process] += below(30) ? time : 2 * time;
        append(text, ROOM, "%s,%zu,0x%d,%s,%s,%.0f,%g,%g,0.5,%g,4.25,%s\r\n",
               process ? "dwm.exe" : "\"a game\"", process, row / 40, below(2) ? "Other" : "Flip",
               below(20) ? "Application" : "AMD AFMF",
               1e4 * (now[process] - (is_from_start ? time : 0)), time, time - 0.5, time,
               below(6) ? "90.5" : "NA");
    }
}

static void write_mangohud(char *text)
{
    bool is_sampled = below(3) == 0;
    double now = 0;

    append(text, ROOM, "os,cpu,gpu,ram,kernel\nLinux,CPU,a, b,1024,6\nfps,frametime,elapsed\n");
    for (int row = 0; row < 60; row++) {
        double time = below(12) ? 16.5 : 80.5;

        now += is_sampled ? 100 : time;
        append(text, ROOM, "%g,%g,%.0f\n", 1000 / time, time, now * NS_PER_MS);
    }
}

static void write_capframex(char *text)
{
    static const char *const columns[] = {"MsBetweenPresents", "MsInPresentAPI", "MsUntilDisplayed",
                                          "CpuActive",         "GpuActive",      "Dropped"};

    append(text, ROOM, "{\"Info\":{\"SystemRam\":\"8 GB\"},\"Runs\":[{\"CaptureData\":{\n");
    for (size_t i = 0; i < LENGTH(columns); i++) {
        append(text, ROOM, "\"%s\":[", columns[i]);
        for (int row = 0; row < 40; row++)
            append(text, ROOM, "%s%d", row ? "," : "", below(12) ? (i < 3) * 16 : 80);
        append(text, ROOM, "],\n");
    }
    append(text, ROOM, "\"PcLatency\":null}}]}\n");
}

static void splice(char *text, size_t at, size_t removed, const char *inserted)
{
    char *rest = format_text("%s", text + at + removed);

    snprintf(text + at, ROOM - at, "%s%s", inserted, rest);
    free(rest);
}

/* Most damage keeps the syntax whole, since that is what reaches the analysis. */
static void damage(char *text, bool is_log)
{
    static const char *const values[] = {
        "0",      "1",          "-1", "0.5", "2305843009213693952", "[]",  "null", "1e99",
        "\"\"",   "1073741824", "2",  "3",   "\"\\u001b\xff\"",     "1e8", "NA",   "",
        "\"1,5\""};
    size_t length = strlen(text), at = below(length);
    size_t value = at + strcspn(text + at, is_log ? ":" : ","),
           line = at + strcspn(text + at, "\n");
    size_t kind = below(12);

    if (kind == 0)
        text[at] = (char)(1 + below(255));
    else if (kind == 1)
        text[at + 1] = '\0';
    else if (kind < 5 && line < length)
        splice(text, line + 1, strcspn(text + line + 1, "\n"), "");
    else if (value < length)
        splice(text, value + 1, strcspn(text + value + 1, ",]}\n"), values[below(LENGTH(values))]);
}

/* Now and then it is compressed, and then damaged again. */
static void feed(const char *text)
{
    static uint8_t packed[2 * ROOM];
    size_t size = strlen(text), kind = below(16);

    if (kind == 0) {
        size = ZSTD_compress(packed, sizeof(packed), text, size, 1);
    } else if (kind == 1) {
        z_stream gzip = {.next_in = (Bytef *)text,
                         .avail_in = size,
                         .next_out = packed,
                         .avail_out = sizeof(packed)};

        CHECK(deflateInit2(&gzip, 1, Z_DEFLATED, 16 + MAX_WBITS, 1, Z_DEFAULT_STRATEGY) == Z_OK);
        CHECK(deflate(&gzip, Z_FINISH) == Z_STREAM_END);
        size = gzip.total_out;
        deflateEnd(&gzip);
    } else {
        memcpy(packed, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
    }
    if (kind < 2 && below(3) == 0)
        packed[below(size)] ^= 1 << below(8);
    LLVMFuzzerTestOneInput(packed, kind < 2 && below(3) == 0 ? below(size) : size);
}

int main(int argc, char **argv)
{
    static void (*const writers[])(char *) = {write_log, write_presentmon, write_mangohud,
                                              write_capframex};
    static char text[ROOM];

    CHECK(argc == 3);
    size_t rounds = strtoul(argv[1], NULL, 10) / LENGTH(writers);
    srand48(strtol(argv[2], NULL, 10));
    for (size_t kind = 0; kind < LENGTH(writers); kind++) {
        accepted = 0;
        for (size_t round = 0; round < rounds; round++) {
            text[0] = '\0';
            for (size_t joined = below(8) ? 1 : 2; joined > 0; joined--)
                writers[kind](text);
            for (size_t i = below(4); i > 0; i--)
                damage(text, writers[kind] == write_log);
            feed(text);
        }
        fprintf(stderr, "%zu of %zu files were accepted\n", accepted, rounds);
        CHECK(accepted > rounds / 4 && accepted < rounds);
    }
    return 0;
}
#endif
