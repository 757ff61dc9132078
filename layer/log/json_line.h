/*
 * Writes one JSON object as a line. The layer may link nothing but the C library, and distributions
 * ship their JSON libraries only as shared ones. There is one line at a time, so only the worker
 * may call these. Members are written as they come: one for a parent closes whatever that parent
 * holds.
 */
#ifndef PS_LOG_JSON_LINE_H
#define PS_LOG_JSON_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An object or array that is still open. */
struct ps_json;

/* Returns the line's object. The functions below add a member to it, or to one that it holds. */
struct ps_json *ps_json_begin(const char *type);

/* A key must need no escaping. In an array, it is NULL. */
struct ps_json *ps_json_object(struct ps_json *parent, const char *key);
struct ps_json *ps_json_array(struct ps_json *parent, const char *key);

/* Adds nothing for NULL or "". The text must be UTF-8. */
void ps_json_text(struct ps_json *parent, const char *key, const char *text);

void ps_json_integer(struct ps_json *parent, const char *key, int64_t value);
void ps_json_unsigned(struct ps_json *parent, const char *key, uint64_t value);

/* For values from 0 to 1e9, to nine places. */
void ps_json_decimal(struct ps_json *parent, const char *key, double value);
void ps_json_bool(struct ps_json *parent, const char *key, bool value);

/* Returns the length with the newline, or 0 if the line is too long or too deep. */
size_t ps_json_print(struct ps_json *line, char *buffer, size_t size);

#endif
