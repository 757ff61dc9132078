/* What the readers of all formats share: the logs that one file gives, and what to say of it. */
#ifndef PRESENTSCOPE_LOG_INTAKE_H
#define PRESENTSCOPE_LOG_INTAKE_H

#include "base/support.h"
#include "log/log.h"

#define LONGEST_LINE (1 << 20)
#define LONGEST_TEXT 400
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* For the main thread only. */
struct intake {
    char *name;          /* the file's, for messages */
    struct log *log;     /* the one being filled, which is the caller's */
    struct logs earlier; /* those before it in the same file */
    char *error;         /* "file:line: cause", once reading has failed */
    char **warnings;
    size_t warning_count;
    bool is_cut_short;   /* known from the compression, by the time a format is told the end */
    size_t most_records; /* likewise, for the text so far */
};

/* One kind of file. Its reader is given the text in pieces, cut anywhere. */
struct format {
    /* `head` is the start of the text: enough to tell, or all there is. */
    bool (*recognises)(const char *head, size_t size);
    void *(*start)(struct intake *intake, const char *head, size_t size);
    bool (*take)(void *state, const char *text, size_t size);
    bool (*catch_up)(void *state); /* adds all that was taken to the log; NULL if only `end` can */
    bool (*end)(void *state);
    void (*finish)(void *state);
};

void intake_init(struct intake *intake, struct log *log, const char *name);
void intake_finish(struct intake *intake);

/* Sets the log aside among the earlier ones, and starts it afresh. Too many are refused. */
void intake_next_log(struct intake *intake);

/* Refuses a compressed file that holds more of `what`, such as lines, than its size allows. */
bool intake_admits(struct intake *intake, size_t count, const char *what);

/* `line` is 0 for the file as a whole. The first refusal is kept, and each returns false. */
PRINTF(3) bool intake_refuse(struct intake *intake, size_t line, const char *format, ...);
PRINTF(3) void intake_warn(struct intake *intake, size_t line, const char *format, ...);

/* A printable copy of a file's text, of bounded length; NULL for NULL or "". */
char *keep_text(const char *text);

/* Adds a swapchain that has nothing but its id, in a new window unless it replaces another. */
struct swapchain *add_swapchain(struct log *log, double id, const struct swapchain *replaced);

/* Takes over `frame`, which comes next on that swapchain. */
void add_frame(struct log *log, struct swapchain *swapchain, const struct frame *frame);

#endif
