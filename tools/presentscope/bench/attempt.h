/* One launch of a benchmark's command: following its frames, and ending it when there are enough.
 */
#ifndef PRESENTSCOPE_BENCH_ATTEMPT_H
#define PRESENTSCOPE_BENCH_ATTEMPT_H

#include "log/files.h"
#include "writers/words.h"

/* Times are in seconds. */
struct plan {
    double delay, duration;
    double patience;      /* for a frame, for steady play, and for the mark */
    const char *mark;     /* at which to start, or NULL */
    bool ignores_failure; /* an exit status that is not 0 is no crash */
};

/* Its holder calls attempt_finish(). */
struct attempt {
    struct sentence fault;  /* a clause; empty if the run can be used */
    struct sentence remark; /* likewise, of what is worth knowing about a run that can */
    bool was_interrupted;

    struct paths logs; /* all that the launch wrote */
    char *excerpt;     /* the measured part of the game's, unless there is a fault */
    size_t frames;
    double loading, seconds; /* from the first present to the start, and from there to the end */
    double load;             /* other programs' share of all cores meanwhile, in percent; or NAN */
};

/*
 * The logs are written in `folder`, and what the command prints in `output`. `title` heads the
 * line of progress, which only a terminal gets.
 */
struct attempt make_attempt(const char *command, const struct plan *plan, const char *folder,
                            const char *output, const char *title);
void attempt_finish(struct attempt *attempt);

#endif
