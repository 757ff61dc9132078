/* The settings in a log's header, in words. */
#ifndef PRESENTSCOPE_WRITERS_SETTINGS_H
#define PRESENTSCOPE_WRITERS_SETTINGS_H

#include "writers/words.h"

/* As in "max_queued=1"; empty if it is at its default, or does not tell one run from another. */
struct sentence describe_setting(const struct log *log, enum ps_setting_id id);

/* All of them, with commas. */
struct sentence describe_settings(const struct log *log);

#endif
