/* The names and sentences that the terminal, the JSON and the report share. */
#ifndef PRESENTSCOPE_WRITERS_WORDS_H
#define PRESENTSCOPE_WRITERS_WORDS_H

#include "base/support.h"
#include "judging/comparison.h"

/* `key` is for programs and never changes; `label` is for people. */
struct name {
    const char *key, *label;
};

extern const struct name budget_names[BUDGET_PART_COUNT];
extern const struct name refresh_bin_names[REFRESH_BINS];
extern const struct name outcome_names[OUTCOME_COUNT];
extern const struct name finding_names[FINDING_COUNT];
extern const char *const bound_keys[PS_BOUND_COUNT];
extern const char *const stage_labels[PS_STAGE_COUNT + 1];
extern const char *const run_end_labels[RUN_END_COUNT];
extern const char simulated_notice[], sampled_notice[];

/* Returned by value, so that nothing needs freeing. */
struct sentence {
    char text[1024];
};

#define SAY(sentence, ...) append((sentence).text, sizeof((sentence).text), __VA_ARGS__)

/*
 * A setting as this log's user would give it: as a flag after `run`, and else as a variable. The
 * value may be NULL, and "1" turns a switch on.
 */
struct sentence name_setting(const struct log *log, const char *key, const char *value);

struct sentence describe_verdict(const struct summary *summary);

struct notes {
    struct sentence items[16];
    size_t count;
    bool is_brief;                     /* for a summary that shows only the main figures */
    const struct sentence *of_unknown; /* the item that quotes why_unknown(), or NULL */
};

/* Why frames have no display time, as one of the notes quotes it; NULL if there is no need. */
const char *why_unknown(const struct log *log, const struct window *window,
                        const struct summary *summary);

/* Ends it with a full stop. */
PRINTF(2) void add_note(struct notes *notes, const char *format, ...);

/* What a reader must know to judge the figures, and why some are missing. */
void gather_notes(struct notes *notes, const struct log *log, const struct window *window,
                  const struct summary *summary, bool is_brief);

const char *app_name(const struct log *log);
const char *series_name(bool displayed);

/* For a count above 0. One decimal must not make "100%" of nearly all, or "0%" of a few. */
double printed_percent(size_t count, size_t total);

/* Seconds from the log's first present to the hitch's start. */
double hitch_second(const struct log *log, const struct hitch *hitch);

#endif
