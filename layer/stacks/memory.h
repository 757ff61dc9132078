/*
 * Reads this process's memory through /proc, so that an address that is not mapped, or no longer,
 * is a failure and never a fault. A new seccomp filter could kill for process_vm_readv. One thread.
 */
#ifndef PS_STACKS_MEMORY_H
#define PS_STACKS_MEMORY_H

#include "system/files.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PS_MEMORY_BLOCK 1024
#define PS_MEMORY_BLOCKS 64

/* The blocks that were read last. Zeroed, it is empty. */
struct ps_memory {
    struct ps_kept_file file;
    uintptr_t addresses[PS_MEMORY_BLOCKS];
    unsigned char blocks[PS_MEMORY_BLOCKS][PS_MEMORY_BLOCK];
};

bool ps_memory_read(struct ps_memory *memory, uintptr_t address, void *out, size_t size);
void ps_memory_forget(struct ps_memory *memory);

/* After each spell of reading, lest a fork inherit the file. The blocks stay. */
void ps_memory_close(struct ps_memory *memory);

/* Reads little-endian values in turn. After one fails or passes `end`, all are 0. */
struct ps_cursor {
    struct ps_memory *memory;
    uintptr_t at, end;
    bool has_failed;
};

static inline struct ps_cursor ps_cursor_at(struct ps_memory *memory, uintptr_t address)
{
    return (struct ps_cursor){.memory = memory, .at = address, .end = UINTPTR_MAX};
}

uint64_t ps_take(struct ps_cursor *cursor, size_t size);
int64_t ps_take_signed(struct ps_cursor *cursor, size_t size);

#endif
