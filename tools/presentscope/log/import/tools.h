/* What the rows of a table mean, for each family of tools. */
#ifndef PRESENTSCOPE_LOG_IMPORT_TOOLS_H
#define PRESENTSCOPE_LOG_IMPORT_TOOLS_H

#include "log/import/cells.h"
#include "log/import/presents.h"

#define MOST_COLUMNS_READ 40

/* The rates of a log that was sampled at intervals, so far. */
struct rate_sums {
    double weight, weighted_fps;
    double last_time, last_pid; /* the time is NAN after a row without a rate */
};

/* One capture in a file: a row of names, and the rows under it. */
struct capture {
    struct intake *intake;
    struct presents presents;
    struct notation notation;
    const char *const *names;       /* the tool's, of the columns that it reads */
    int columns[MOST_COLUMNS_READ]; /* where each of them is, or -1 */
    size_t rows_in_us;              /* MangoHud: those whose frametime is in microseconds */
    struct rate_sums rates;
    struct flaw bad_cells;
    const char *first_bad_column; /* among `names` */
};

struct tool {
    const char *const *names; /* each is one name, or several with | between; NULL ends them */
    bool (*recognises)(const int *columns);
    void (*start)(struct capture *capture, const struct row *names);
    void (*take)(struct capture *capture, const struct row *row); /* may refuse the intake */
    bool (*end)(struct capture *capture);
    size_t numbers; /* how many of `names`, from the first, every row has to reach */
    int key;        /* a column that is never empty, except in a row that somebody added */
    bool (*is_data)(const struct capture *capture, struct row *row); /* optional; may trim it */
};

extern const struct tool presentmon_tool; /* and those built on it: FrameView, OCAT, CapFrameX */
extern const struct tool mangohud_tool;
extern const struct tool afterburner_tool, nvidia_app_tool, mesa_overlay_tool;

/*
 * The number in the column that the tool calls `which`, or NAN. A failure that the tool wrote in
 * its place is a bad cell, and other text refuses the intake.
 */
struct number capture_number(struct capture *capture, const struct row *row, int which);

/* Returns `duration`, or NAN after counting a bad cell if it is below `least` or beyond belief. */
double checked_duration(struct capture *capture, size_t line, int which, double duration,
                        double least);

void warn_of_bad_cells(struct capture *capture);

/* Takes a fact about the system, under the name that any of the tools gives it. */
void take_fact(struct capture *capture, const char *name, const char *value);

/* Takes the row under MangoHud's "os,cpu,gpu,ram,...". */
void take_mangohud_system(struct capture *capture, const struct row *row);

#endif
