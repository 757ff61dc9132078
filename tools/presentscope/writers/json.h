/* A summary as JSON, for programs. What was not measured is left out. The caller deletes results.
 */
#ifndef PRESENTSCOPE_WRITERS_JSON_H
#define PRESENTSCOPE_WRITERS_JSON_H

#include "writers/words.h"

#include <cJSON.h>
#include <stdio.h>

/* These add nothing for NAN or NULL. Numbers keep six decimals: a nanosecond, in milliseconds. */
void json_add_number(cJSON *object, const char *key, double value);
void json_add_text(cJSON *object, const char *key, const char *text);
cJSON *json_append_object(cJSON *array);
void json_add_notes(cJSON *object, const struct notes *notes);

/* The header's facts. */
cJSON *json_of_header(const struct log *log);

/* What swapchains, windows and segments share. */
void json_add_figures(cJSON *object, const struct swapchain *swapchain,
                      const struct summary *summary);

/* A window's facts, figures, verdict and notes, without the list of its hitches. */
cJSON *json_of_window(const struct log *log, const struct window *window,
                      const struct summary *summary);

cJSON *json_of_hitch(const struct log *log, const struct summary *summary,
                     const struct hitch *hitch);

/* Prints what `summary --json` does; for one log of several, on one line and with its path. */
void print_log_json(const struct log *log, const struct window *chosen, enum low_method method,
                    bool is_alone);

/* Prints it on stdout and deletes it. */
void json_print(cJSON *json);

#endif
