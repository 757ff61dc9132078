/*
 * Builds one JSON object and prints it with cJSON. The nodes live in this structure, so nothing is
 * allocated and allocation hooks that the app gave cJSON never run. Keys and texts are borrowed
 * until the line is printed. One thread at a time.
 */
#ifndef PS_LOG_JSON_LINE_H
#define PS_LOG_JSON_LINE_H

#include <cJSON.h>

#include <stdbool.h>
#include <stdint.h>

#define PS_JSON_NODES 48

struct ps_json {
    cJSON nodes[PS_JSON_NODES];
    char digits[PS_JSON_NODES][32];
    int count;
    cJSON *parent, *last; /* where the next member goes */
};

void ps_json_begin(struct ps_json *json, const char *type);

/* Adds nothing for NULL or "". The text must be UTF-8. */
void ps_json_text(struct ps_json *json, const char *key, const char *text);

/* cJSON's own numbers are doubles, which would round large integers; these are exact. */
void ps_json_integer(struct ps_json *json, const char *key, int64_t value);
void ps_json_unsigned(struct ps_json *json, const char *key, uint64_t value);
void ps_json_nonzero(struct ps_json *json, const char *key, int64_t value);

/* For values from 0 to 1e9, to nine places. */
void ps_json_decimal(struct ps_json *json, const char *key, double value);
void ps_json_bool(struct ps_json *json, const char *key, bool value);

/* Members go into this cJSON_Object or cJSON_Array until it is closed. These do not nest. */
void ps_json_open(struct ps_json *json, const char *key, int type);
void ps_json_close(struct ps_json *json);

/* Returns the length with the newline, or 0 if the line does not fit. */
size_t ps_json_print(struct ps_json *json, char *buffer, size_t size);

#endif
