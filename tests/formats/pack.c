/* What the report unpacks equals what was packed. */
#include "base/support.h"
#include "check.h"
#include "reading.h"
#include "report/report.h"

#include <sys/mman.h>
#include <unistd.h>

#define PATH "/home/someone/run.jsonl"

static bool is_address(uintptr_t word)
{
    unsigned char is_resident;
    char *page = (char *)word - word % sysconf(_SC_PAGESIZE);

    return word && mincore(page, 1, &is_resident) == 0;
}

/* By their bytes, so that this needs no list of members. Only pointers may differ. */
static void check_same(const void *packed, const void *unpacked, size_t size, const char *what)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uintptr_t)) {
        uintptr_t a, b;

        memcpy(&a, (const char *)packed + offset, sizeof(a));
        memcpy(&b, (const char *)unpacked + offset, sizeof(b));
        if (a != b && !(is_address(a) && is_address(b)))
            fail("%s differs at byte %zu", what, offset);
    }
}

#define CHECK_SAME(member, count)                                                                  \
    check_same(packed->member, unpacked->member, (count) * sizeof(*packed->member), #member)

static void check_same_log(const struct log *packed, const struct log *unpacked)
{
    struct log named = *unpacked;

    CHECK(!unpacked->name);
    named.name = packed->name;
    named.marks = packed->mark_count ? named.marks : NULL;
    check_same(packed, &named, sizeof(named), "the log");
    CHECK_SAME(frames, packed->frame_count);
    CHECK_SAME(swapchains, packed->swapchain_count);
    CHECK_SAME(windows, packed->window_count);
    for (size_t i = 0; i < packed->mark_count; i++) {
        const struct mark *a = &packed->marks[i], *b = &unpacked->marks[i];

        CHECK(a->time == b->time && a->order == b->order && a->setting == b->setting);
        CHECK_TEXT(b->text, a->text);
    }
    for (int kind = 0; kind < PS_SAMPLE_KINDS; kind++)
        CHECK_SAME(machine->samples[kind].items, packed->machine->samples[kind].count);
    for (size_t i = 0; i < packed->frame_count; i++) {
        for (int field = 0; field < FIELD_COUNT; field++) {
            double wanted = frame_get(&packed->frames[i], field);

            CHECK(isnan(wanted) || frame_get(&unpacked->frames[i], field) == wanted);
        }
    }
}

static void make_run(struct report_run *run, struct random *random)
{
    struct log *log = &run->log;

    read_random_log(log, random, 1 + random_below(random, one_in(random, 4) ? 2500 : 200), NULL);
    free(log->name);
    log->name = format_text(PATH);
    log->ended = random_below(random, RUN_END_COUNT);
    log->last_sign_of_life = log->last + (double)random_below(random, 20000) * NS_PER_MS + 0.5;
    log->simulated = one_in(random, 2);
    log->watched = one_in(random, 2);
    log->missing = (double)random_below(random, 3);
}

/* As the page does. */
static char *view_of_range(struct report *report, double from, double to)
{
    for (struct report_run *run = report->runs; run < report->runs + report->count; run++) {
        summary_finish(&run->summary);
        log_arrange(&run->log, from, to);
        summarise_log(&run->summary, &run->log, run->window, report->low_method);
    }
    cJSON *view = report_view(report);
    char *text = cJSON_PrintUnformatted(view);

    cJSON_Delete(view);
    return text;
}

static void check_same_view(struct report *packed, struct report *unpacked, double from, double to)
{
    char *wanted = view_of_range(packed, from, to), *found = view_of_range(unpacked, from, to);

    CHECK_TEXT(found, wanted);
    free(wanted);
    free(found);
}

static struct report pack_and_unpack(struct report *report)
{
    struct report unpacked;
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);

    pack_report(file, report);
    CHECK(fclose(file) == 0 && !memmem(bytes, size, PATH, strlen(PATH)));
    file = fmemopen(bytes, size, "r");
    unpack_report(file, &unpacked);
    CHECK(!feof(file) && getc(file) == EOF);
    fclose(file);
    free(bytes);
    return unpacked;
}

/* A run is one window of its log, and only its frames are packed. */
static void check_report(struct random *random, bool is_one_window)
{
    struct report report = {.count = 1 + random_below(random, 3)};

    report.group_count = report.count;
    report.tolerance = 0.013;
    report.low_method = random_below(random, 2);
    report.runs = allocate(report.count, sizeof(*report.runs));
    for (size_t i = 0; i < report.count; i++) {
        struct report_run *run = &report.runs[i];

        make_run(run, random);
        for (size_t k = 0; is_one_window && k < run->log.swapchain_count; k++)
            run->log.swapchains[k].window = 0;
        run->log.window_count = is_one_window ? 1 : run->log.window_count;
        run->group = i;
    }

    for (struct report_run *run = report.runs; run < report.runs + report.count; run++) {
        log_arrange(&run->log, 0, INFINITY);
        run->window = log_main_window(&run->log);
        summarise_log(&run->summary, &run->log, run->window, report.low_method);
    }

    struct report unpacked = pack_and_unpack(&report);
    check_same(&report, &unpacked, sizeof(report), "the report");
    check_same_view(&report, &unpacked, 0, INFINITY);
    for (size_t i = 0; is_one_window && i < report.count; i++)
        check_same_log(&report.runs[i].log, &unpacked.runs[i].log);
    double from = (double)random_below(random, 2000) / 1000;
    check_same_view(&report, &unpacked, from, from + (double)random_below(random, 4000) / 1000);
    report_finish(&report);
    report_finish(&unpacked);
}

int main(void)
{
    for (uint64_t seed = 0; seed < 40; seed++)
        check_report(&(struct random){seed}, seed % 2);
    return 0;
}
