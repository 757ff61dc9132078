/*
 * Builds one JSON object with cJSON, and prints it as a line. The layer has a copy of cJSON to
 * itself, whose memory comes from one arena that each line uses afresh. So there is one line at a
 * time, and only the worker may use cJSON. Keys and texts are borrowed until the line is printed.
 */
#ifndef PS_LOG_JSON_LINE_H
#define PS_LOG_JSON_LINE_H

#include <cJSON.h>

#include <stdbool.h>
#include <stdint.h>

/* Returns the line's object. The functions below add a member to it, or to one that it holds. */
cJSON *ps_json_begin(const char *type);

cJSON *ps_json_object(cJSON *parent, const char *key);
cJSON *ps_json_array(cJSON *parent, const char *key);

/* Adds nothing for NULL or "". The text must be UTF-8. In an array, the key is NULL. */
void ps_json_text(cJSON *parent, const char *key, const char *text);

/* cJSON's own numbers are doubles, which would round large integers; these are exact. */
void ps_json_integer(cJSON *parent, const char *key, int64_t value);
void ps_json_unsigned(cJSON *parent, const char *key, uint64_t value);
void ps_json_nonzero(cJSON *parent, const char *key, int64_t value);

/* For values from 0 to 1e9, to nine places. */
void ps_json_decimal(cJSON *parent, const char *key, double value);
void ps_json_bool(cJSON *parent, const char *key, bool value);

/* Returns the length with the newline, or 0 if the line did not fit the arena or the buffer. */
size_t ps_json_print(cJSON *line, char *buffer, size_t size);

#endif
