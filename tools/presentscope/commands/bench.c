#include "arguments/grouping.h"
#include "base/output.h"
#include "bench/series.h"
#include "log/publishing.h"
#include "report/saving.h"
#include "run/interrupt.h"
#include "run/setting_flags.h"
#include "writers/comparison_tables.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define LONGEST_LABEL 100

/* How many bytes all the commands share at their start, or at their end, in whole words. */
static size_t shared_words(struct operands commands, bool at_end)
{
    size_t shared = 0;

    for (size_t length = 0;; length++) {
        bool all_break = true, all_same = true;
        int first = 0;

        for (int i = 0; i < commands.count; i++) {
            const char *command = commands.items[i];
            size_t size = strlen(command);
            int byte = length == size ? 0 : command[at_end ? size - 1 - length : length];

            first = i ? first : byte;
            all_break &= byte == ' ' || byte == 0;
            all_same &= byte == first && byte != 0;
        }
        shared = all_break ? length : shared;
        if (!all_same)
            return shared;
    }
}

/* A label goes into the logs and the report. A path is a word, or a value as in A='/path'. */
static char *without_private_paths(const char *begin, const char *end)
{
    char label[LONGEST_LABEL + 1] = "";

    while (begin < end) {
        int length = (int)strcspn(begin, begin[0] == '/' ? " " : " ='\"");
        char *word = format_text("%.*s", length, begin), *shown = publishable_path(word);

        append(label, sizeof(label), "%s%.*s", shown, begin + length < end, begin + length);
        begin += length + (begin + length < end);
        free(shown);
        free(word);
    }
    return format_text("%s", label);
}

/* The words in which a command differs from the others. */
static char *label_of(struct operands commands, int index)
{
    const char *command = commands.items[index];
    const char *end = command + strlen(command) - shared_words(commands, true);
    const char *begin = command + shared_words(commands, false);

    begin += strspn(begin, " ");
    while (end > begin && end[-1] == ' ')
        end--;
    return begin < end ? without_private_paths(begin, end) : format_text("default");
}

static void name_variants(struct series *series, struct operands commands,
                          const struct repeats *labels)
{
    struct ps_settings settings;

    if (labels->count && labels->count != series->count)
        fail("--label was given %zu time%s for %zu command%s; give one for each", labels->count,
             plural(labels->count), series->count, plural(series->count));
    for (size_t i = 0; i < series->count; i++) {
        char *label = make_printable(labels->count ? format_text("%s", labels->items[i].text)
                                                   : label_of(commands, (int)i));
        bool is_taken = false;

        for (size_t k = 0; k < i; k++)
            is_taken |= strcmp(label, series->variants[k].label) == 0;
        series->variants[i] = (struct variant){
            commands.items[i],
            .label = is_taken ? format_text("%s %zu", label, i + 1) : format_text("%s", label)};
        free(label);
        ps_settings_init(&settings);
        if (!ps_settings_parse(&settings, PS_SETTING_LABEL, series->variants[i].label) ||
            !settings.label[0])
            fail("--label takes %s", ps_setting_table[PS_SETTING_LABEL].allowed);
    }
}

/* Returns its absolute path, which the caller frees. */
static char *prepare_folder(const char *path)
{
    struct paths older = {0};
    char dated[64];

    strftime(dated, sizeof(dated), "bench-%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    path = path ? path : dated;
    if (!make_folders(path, 0777))
        fail("cannot make the directory %s: %s", path, strerror(errno));
    paths_add_matches(&older, path, LOG_PATTERN);
    if (older.count)
        warn("%s has logs already; they stay, and are not part of this benchmark", path);
    paths_finish(&older);

    char *absolute = realpath(path, NULL);
    if (!absolute)
        fail("%s: %s", path, strerror(errno));
    return absolute;
}

/* What `compare` and `report` give for the accepted runs. */
static void publish(const struct series *series)
{
    struct grouping grouping = {.tolerance = series->tolerance};
    char *report = format_text("%s/report.html", series->folder);
    struct paths logs = {0};

    for (const struct variant *variant = series->variants;
         variant < series->variants + series->count; variant++) {
        if (variant->logs.count && logs.count)
            add_repeat(&grouping.splits, NULL, (int)logs.count);
        if (variant->logs.count)
            add_repeat(&grouping.labels, variant->label, (int)logs.count);
        for (size_t i = 0; i < variant->logs.count; i++)
            paths_add(&logs, variant->logs.items[i]);
    }
    grouping.is_one_group = grouping.labels.count == 1;
    if (logs.count) {
        struct logs kept = {0};
        struct comparison comparison =
            load_comparison((struct operands){logs.items, (int)logs.count}, &grouping, EVERYTHING,
                            series->method, &kept);

        warn_of_incomparable(&comparison);
        print_comparison(&comparison, TABLE_TEXT);
        putchar('\n');
        save_report(report, &comparison, &kept, EVERYTHING);
        comparison_finish(&comparison);
    }
    paths_finish(&logs);
    free(report);
}

/* The layer follows the focus only while it listens. */
static void listen_unless_told_not_to(void)
{
    struct ps_settings settings;

    ps_settings_from_environment(&settings, NULL);
    if (!settings.is_given[PS_SETTING_HOTKEYS])
        setenv(ps_setting_table[PS_SETTING_HOTKEYS].variable, "1", 1);
}

static void check_count(const char *flag, double count, double least)
{
    if (count < least || count > floor(count))
        fail("--%s takes a whole number, %g or more", flag, least);
}

static int bench(int argc, char **argv)
{
    struct series series = {
        .plan = {.duration = 30, .patience = 120},
        .warm_ups = 1,
        .runs = NAN,
        .most_runs = USUAL_MOST_RUNS,
        .tolerance = USUAL_TOLERANCE_PERCENT,
        .most_load = 20,
    };
    const char *values[PS_SETTING_COUNT] = {0}, *folder = NULL;
    struct repeats labels = {0};
    int method = LOW_PERCENTILE;
    struct flag flags[] = {
        [PS_SETTING_COUNT] = {"runs", "N",
                              "Runs of each command (default: until the comparison is settled)",
                              .number = &series.runs},
        {"max-runs", "N", "Without --runs, the most runs of each command (default: 12)",
         .number = &series.most_runs},
        {"warmup", "N", "Runs of each command that fill caches and do not count (default: 1)",
         .number = &series.warm_ups},
        {"timeout", "SECONDS",
         "The longest wait for a frame, for steady play or for the mark (default: 120)",
         .number = &series.plan.patience},
        {"max-load", "PERCENT",
         "Reject a run if other programs use this much more of the CPUs than in the quietest "
         "(default: 20)",
         .number = &series.most_load},
        {"ignore-failure", NULL, "Accept a game that ends with an exit status other than 0",
         .is_set = &series.plan.ignores_failure},
        TOLERANCE_FLAG(series.tolerance),
        LOWS_FLAG(method),
    };

    /* The layer logs all, and these choose the part that counts. */
    describe_setting_flags(flags, values);
    flags[PS_SETTING_DIR] = (struct flag){
        "dir", "DIRECTORY", "Where the logs and the report go (default: bench-DATE-TIME)",
        .text = &folder};
    flags[PS_SETTING_LABEL] = (struct flag){
        "label", "NAME", "Names a command; give it once for each, in order", .repeats = &labels};
    flags[PS_SETTING_DELAY] = (struct flag){
        "delay", "SECONDS", "Start no sooner than this after the first present, or the mark",
        .number = &series.plan.delay};
    flags[PS_SETTING_DURATION] =
        (struct flag){"duration", "SECONDS", "How long to measure each run (default: 30)",
                      .number = &series.plan.duration};
    flags[PS_SETTING_CAPTURE] =
        (struct flag){"from", "MARK", "Start at this mark, not when the game is steady",
                      .text = &series.plan.mark};

    struct operands commands = parse_flags(&bench_command, flags, LENGTH(flags), argc, argv, false);
    if (commands.count == 0 || commands.count > MOST_REPORT_GROUPS)
        fail("give from 1 to %d commands, each in quotes, as in "
             "\"presentscope bench './game --low' './game --high'\"",
             MOST_REPORT_GROUPS);
    check_count("runs", series.runs, 1);
    check_count("max-runs", series.most_runs, 1);
    check_count("warmup", series.warm_ups, 0);
    if (series.plan.duration == 0 || series.plan.patience == 0)
        fail("--duration and --timeout take more than 0 seconds");
    series.method = method;
    series.count = commands.count;
    series.variants = allocate(series.count, sizeof(*series.variants));
    name_variants(&series, commands, &labels);

    values[PS_SETTING_CAPTURE] = "always";
    values[PS_SETTING_DELAY] = values[PS_SETTING_DURATION] = "0";
    listen_unless_told_not_to();
    char *absolute = prepare_folder(folder);
    values[PS_SETTING_DIR] = series.folder = absolute;
    prepare_launch(flags, values, commands);

    enum series_end end = run_series(&series);
    publish(&series);
    series_finish(&series);
    free(labels.items);
    free(absolute);
    if (end == SERIES_INTERRUPTED) {
        fflush(stdout);
        die_of_interrupt();
    }
    return end == SERIES_DONE ? EXIT_FINE : EXIT_BAD_INPUT;
}

const struct command bench_command = {
    "bench",
    "Benchmark a game, or several variants of it in turn",
    "[OPTION...] 'COMMAND'...",
    "Each COMMAND is one variant, and a shell runs it. After a warm-up they take turns until the "
    "comparison is settled. A run is measured from when the game is steady, and the game is then "
    "ended. One that crashed, was loading, lost the focus or met a busy machine is repeated. It "
    "prints compare's tables, and leaves a log for each run and a report. Ctrl-C keeps what is "
    "done.",
    "presentscope bench './game --quality low' './game --quality high'\n"
    "presentscope bench --runs 5 --duration 60 ./game 'PRESENTSCOPE_MAX_QUEUED=1 ./game'",
    bench,
};
