/*
 * Tells whoever asked for a log what became of it. The log and its writer fill it in, and any
 * thread may hold and read it. Every call but ps_receipt_path takes NULL.
 */
#ifndef PS_LOG_RECEIPT_H
#define PS_LOG_RECEIPT_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define PS_LOG_PATH_SIZE (PATH_MAX + 256)

struct ps_receipt {
    atomic_uint holders;
    atomic_bool has_begun; /* its first lines are in a file */
    atomic_bool is_final;  /* the log is whole and closed, unless `fault` says why not */
    const char *fault;
    _Atomic(const char *) shortfall; /* a constant: which frames it lacks for want of room */

    pthread_mutex_t lock;
    char path[PS_LOG_PATH_SIZE];
};

/* Its one holder is the caller. Returns NULL when out of memory. */
struct ps_receipt *ps_receipt_create(void);
struct ps_receipt *ps_receipt_share(struct ps_receipt *receipt);
void ps_receipt_drop(struct ps_receipt *receipt);

/* The path changes if the log has to go on in another file. It is empty until there is one. */
void ps_receipt_name(struct ps_receipt *receipt, const char *path);
const char *ps_receipt_path(struct ps_receipt *receipt, char copy[PS_LOG_PATH_SIZE]);

/* Once. It also drops the caller's hold. `fault` is NULL or a constant. */
void ps_receipt_settle(struct ps_receipt *receipt, const char *fault);

#endif
