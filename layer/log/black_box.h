/*
 * The app's side of its black box; see presentscope/black_box.h. Once it is made it is only memory:
 * keeping it takes no descriptor and no system call. The worker only, unless noted.
 */
#ifndef PS_LOG_BLACK_BOX_H
#define PS_LOG_BLACK_BOX_H

#include <presentscope/black_box.h>
#include <presentscope/settings.h>

#include <stdbool.h>

struct ps_black_box {
    struct ps_box *mapped; /* NULL if there is none. It is never unmapped */
    char path[PATH_MAX];
    uint64_t begun_at; /* where in the text a log could last begin */
};

/* On the app's thread, since it reads the environment. It warns if it finds no place for the box.
 */
void ps_black_box_create(struct ps_black_box *box, const struct ps_settings *settings);

/* Whether the next lines should begin afresh, with a header. */
bool ps_black_box_wants_recap(const struct ps_black_box *box);
void ps_black_box_append(struct ps_black_box *box, const char *lines, size_t size, bool begins_log);

/* Names the automatic save, from that instant on, which the box is to complete; or with 0, none. */
void ps_black_box_name_save(struct ps_black_box *box, const char *path, int64_t from_ns);

/* At exit, on any thread, even in a signal handler. */
void ps_black_box_remove(const struct ps_black_box *box);

#endif
