/* What the rows of a table mean, for each family of tools. */
#ifndef PRESENTSCOPE_LOG_IMPORT_TOOLS_H
#define PRESENTSCOPE_LOG_IMPORT_TOOLS_H

#include "log/import/cells.h"
#include "log/import/presents.h"

#define MOST_COLUMNS_READ 32

/* One capture in a file: a row of names, and the rows under it. */
struct capture {
    struct intake *intake;
    struct presents presents;
    struct notation notation;
    const char *const *names;       /* the tool's, of the columns that it reads */
    int columns[MOST_COLUMNS_READ]; /* where each of them is, or -1 */
    size_t rows_in_us;              /* MangoHud: those whose frametime is in microseconds */
};

struct tool {
    const char *const *names; /* each is one name, or several with | between; NULL ends them */
    bool (*recognises)(const int *columns);
    void (*start)(struct capture *capture, const struct row *names);
    void (*take)(struct capture *capture, const struct row *row); /* may refuse the intake */
    bool (*end)(struct capture *capture);
    size_t numbers; /* how many of `names`, from the first, every row has to reach */
    int key;        /* a column that is never empty, except in a row that somebody added */
};

extern const struct tool presentmon_tool; /* and those built on it: FrameView, OCAT, CapFrameX */
extern const struct tool mangohud_tool;

/* The number in the column that the tool calls `which`, or NAN. Other text refuses the intake. */
struct number capture_number(struct capture *capture, const struct row *row, int which);

/* Likewise, in nanoseconds, for a cell in `unit`. */
double capture_duration(struct capture *capture, const struct row *row, int which, double unit);

/* Takes a fact about the system, under the name that any of the tools gives it. */
void take_fact(struct capture *capture, const char *name, const char *value);

/* Takes the row under MangoHud's "os,cpu,gpu,ram,...". */
void take_mangohud_system(struct capture *capture, const struct row *row);

#endif
