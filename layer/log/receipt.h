/*
 * Tells whoever asked for a log what became of it. The log's writer fills it in, and any thread may
 * hold and read it. Every call takes NULL.
 */
#ifndef PS_LOG_RECEIPT_H
#define PS_LOG_RECEIPT_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

#define PS_LOG_PATH_SIZE (PATH_MAX + 256)

struct ps_receipt {
    atomic_uint holders;
    atomic_bool has_path; /* `path` is set, and constant from now on */
    atomic_bool is_final; /* the log is whole and closed, unless `fault` says why not */
    const char *fault;
    char path[PS_LOG_PATH_SIZE];
};

/* Its one holder is the caller. Returns NULL when out of memory. */
struct ps_receipt *ps_receipt_create(void);
struct ps_receipt *ps_receipt_share(struct ps_receipt *receipt);
void ps_receipt_drop(struct ps_receipt *receipt);

/* Only the first path counts. */
void ps_receipt_name(struct ps_receipt *receipt, const char *path);

/* Once. It also drops the caller's hold. `fault` is NULL or a constant. */
void ps_receipt_settle(struct ps_receipt *receipt, const char *fault);

#endif
