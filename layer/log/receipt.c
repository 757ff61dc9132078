#include "log/receipt.h"

#include <stdio.h>
#include <stdlib.h>

struct ps_receipt *ps_receipt_create(void)
{
    struct ps_receipt *receipt = calloc(1, sizeof(*receipt));
    if (receipt)
        pthread_mutex_init(&receipt->lock, NULL);
    return ps_receipt_share(receipt);
}

struct ps_receipt *ps_receipt_share(struct ps_receipt *receipt)
{
    if (receipt)
        atomic_fetch_add(&receipt->holders, 1);
    return receipt;
}

void ps_receipt_drop(struct ps_receipt *receipt)
{
    if (receipt && atomic_fetch_sub(&receipt->holders, 1) == 1)
        free(receipt);
}

void ps_receipt_name(struct ps_receipt *receipt, const char *path)
{
    if (!receipt)
        return;
    pthread_mutex_lock(&receipt->lock);
    snprintf(receipt->path, sizeof(receipt->path), "%s", path);
    pthread_mutex_unlock(&receipt->lock);
}

const char *ps_receipt_path(struct ps_receipt *receipt, char copy[PS_LOG_PATH_SIZE])
{
    pthread_mutex_lock(&receipt->lock);
    snprintf(copy, PS_LOG_PATH_SIZE, "%s", receipt->path);
    pthread_mutex_unlock(&receipt->lock);
    return copy;
}

void ps_receipt_settle(struct ps_receipt *receipt, const char *fault)
{
    if (!receipt)
        return;
    receipt->fault = fault;
    atomic_store(&receipt->is_final, true);
    ps_receipt_drop(receipt);
}
