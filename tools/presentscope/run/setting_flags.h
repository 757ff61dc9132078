/* The layer's settings as flags of the commands that start an app. */
#ifndef PRESENTSCOPE_RUN_SETTING_FLAGS_H
#define PRESENTSCOPE_RUN_SETTING_FLAGS_H

#include "arguments/options.h"

/* Fills in a flag for each setting, by its id, which stores its text in `values`. */
void describe_setting_flags(struct flag *flags, const char **values);

/* Fails if a list of the HUD's rows has a name that is unknown. */
void check_rows(const char *rows);

/* Turns the layer on in our environment, with these values. Fails if one is not allowed. */
void prepare_launch(const struct flag *flags, const char *const *values, struct operands app);

#endif
