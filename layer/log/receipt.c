#include "log/receipt.h"

#include <stdio.h>
#include <stdlib.h>

struct ps_receipt *ps_receipt_create(void)
{
    return ps_receipt_share(calloc(1, sizeof(struct ps_receipt)));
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
    if (!receipt || atomic_load(&receipt->has_path))
        return;
    snprintf(receipt->path, sizeof(receipt->path), "%s", path);
    atomic_store(&receipt->has_path, true);
}

void ps_receipt_settle(struct ps_receipt *receipt, const char *fault)
{
    if (!receipt)
        return;
    receipt->fault = fault;
    atomic_store(&receipt->is_final, true);
    ps_receipt_drop(receipt);
}
