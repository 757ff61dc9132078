#include "selection.h"
#include "support.h"
#include "writers/json.h"
#include "writers/text.h"

#include <stdlib.h>

static int summary(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    double hitches = USUAL_HITCHES_LISTED;
    int method = LOW_PERCENTILE;
    bool json = false;
    const struct flag flags[] = {
        {"json", NULL, "Print JSON, with every window, swapchain and hitch", .is_set = &json},
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
        {"hitches", "N", "List this many of the worst hitches (default: 3)", .number = &hitches},
    };
    char *path = choose_log(parse_flags(&summary_command, flags, LENGTH(flags), argc, argv, false));
    struct log log;
    const struct window *window = load_selection(&log, path, selection);

    if (json)
        json_print(json_of_log(&log, window, method));
    else
        print_summary(&log, window, method, (size_t)fmin(hitches, log.frame_count));
    log_finish(&log);
    free(path);
    return EXIT_FINE;
}

const struct command summary_command = {
    "summary",
    "Show a log's verdict, latency, frame rate and hitches",
    "[OPTION...] [LOG]",
    "Shows what limits the frame rate, how long frames take to reach the screen, and what caused "
    "each hitch. LOG is a file, a folder, or - for standard input. Without it, the newest log is "
    "read.",
    "presentscope summary\n"
    "presentscope summary --from 10 --to 70 --lows mangohud game.jsonl\n"
    "presentscope summary --json game.jsonl | jq '.swapchains[0].latency_ms.p99'",
    summary,
};
