#include "arguments/selection.h"
#include "base/support.h"
#include "writers/json.h"
#include "writers/text.h"

#include <stdlib.h>

static int summary(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    struct layout layout = BRIEF;
    int method = LOW_PERCENTILE;
    bool json = false, all = false;
    const struct flag flags[] = {
        {"json", NULL, "Print JSON, with every window, swapchain and hitch", .is_set = &json},
        {"verbose", NULL, "Show every metric, the threads, and the source of the times", 'v',
         .is_set = &layout.is_verbose},
        ALL_FLAG(all),
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
        SYMBOL_FLAGS,
        {"hitches", "N", "List this many of the worst hitches, not the costliest culprits",
         .number = &layout.hitches},
    };
    struct operands operands =
        parse_flags(&summary_command, flags, LENGTH(flags), argc, argv, false);
    struct paths paths = choose_logs(operands, all);

    for (size_t i = 0; i < paths.count; i++) {
        struct logs logs = {0};

        load_selections(&logs, paths.items[i], selection);
        bool is_alone = paths.count == 1 && logs.count == 1;
        for (size_t k = 0; k < logs.count; k++) {
            struct log *log = &logs.items[k];
            const struct window *window = chosen_window(log, selection);

            name_functions(log);
            if (!json && !is_alone)
                printf("%s%s\n", i + k ? "\n" : "", log->name);
            if (json)
                print_log_json(log, window, method, is_alone);
            else
                print_summary(log, window, method, layout);
        }
        logs_finish(&logs);
    }
    paths_finish(&paths);
    return EXIT_FINE;
}

const struct command summary_command = {
    "summary",
    "Show a log's verdict, latency, frame rate and hitches",
    "[OPTION...] [LOG...]",
    "Shows what limits the frame rate, how long frames take to reach the screen, and what caused "
    "each hitch. LOG is a file, a directory, or - for standard input. Without it, the newest log "
    "is read. With several, --json prints one line for each.",
    "presentscope summary\n"
    "presentscope summary --from 10 --to 70 --lows mangohud game.jsonl\n"
    "presentscope summary --json game.jsonl | jq '.swapchains[0].latency_ms.p99'",
    summary,
};
