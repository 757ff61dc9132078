/*
 * Which logs come from one launch of a game, and which of them is the game's. A launcher writes a
 * log of its own, and one process can write several. docs/games.md has the rule.
 */
#ifndef PRESENTSCOPE_LOG_LAUNCHES_H
#define PRESENTSCOPE_LOG_LAUNCHES_H

#include "log/files.h"

/* Of all its frames. Of two programs that run together, the game has more. */
double pixels_drawn(const struct log *log);

/* It presents the game's frames again, for longer and often in a larger window. */
bool is_compositor(const struct log *log);

/* The logs of launchers and helpers. The caller finishes the result. */
struct paths launchers_among(const struct paths *paths);

/* What to keep of the logs that a game wrote in one launch. */
enum captures_kept {
    KEEP_ALL,
    KEEP_LONGEST_IF_LABELLED,
    KEEP_LONGEST,
};

/* Takes out the logs of launchers, and those that `kept` does not keep. It names each. */
void keep_games(struct paths *paths, enum captures_kept kept);

/* Among logs with the newest first, the last that the game of the first one's launch wrote. */
const char *game_of_newest(const struct paths *paths);

/* Oldest first, by the time in each header, or else by the file's. */
void sort_by_age(struct paths *paths);

#endif
