#include "stacks/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define POPULATE_READ 22 /* from Linux 5.14 on */

/* Were the read itself to wait for the disk, the app could not map or unmap meanwhile. */
static void bring_in(const struct ps_memory *memory, uintptr_t address)
{
    if (ps_is_kept(&memory->file))
        madvise((void *)(address - address % (uintptr_t)getpagesize()), 1, POPULATE_READ);
}

static const unsigned char *block_at(struct ps_memory *memory, uintptr_t address)
{
    size_t slot =
        (uint32_t)(address / PS_MEMORY_BLOCK * 0x9e3779b1u) / (UINT32_MAX / PS_MEMORY_BLOCKS + 1);
    if (memory->addresses[slot] != address) {
        if (!ps_is_kept(&memory->file))
            memory->file = ps_keep_open("/proc/thread-self/mem");
        bring_in(memory, address);
        bool is_read =
            ps_is_kept(&memory->file) && pread(memory->file.descriptor, memory->blocks[slot],
                                               PS_MEMORY_BLOCK, (off_t)address) == PS_MEMORY_BLOCK;
        memory->addresses[slot] = is_read ? address : 0;
    }
    return memory->addresses[slot] ? memory->blocks[slot] : NULL;
}

bool ps_memory_read(struct ps_memory *memory, uintptr_t address, void *out, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t within = (address + done) % PS_MEMORY_BLOCK;
        const unsigned char *block = block_at(memory, address + done - within);
        if (!block)
            return false;
        part = size - done < PS_MEMORY_BLOCK - within ? size - done : PS_MEMORY_BLOCK - within;
        memcpy((char *)out + done, block + within, part);
    }
    return true;
}

void ps_memory_forget(struct ps_memory *memory)
{
    memset(memory->addresses, 0, sizeof(memory->addresses));
}

void ps_memory_close(struct ps_memory *memory)
{
    ps_let_go(&memory->file);
}

uint64_t ps_take(struct ps_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->has_failed = cursor->has_failed || cursor->at > cursor->end ||
                         size > cursor->end - cursor->at ||
                         !ps_memory_read(cursor->memory, cursor->at, &value, size);
    cursor->at += size;
    return cursor->has_failed ? 0 : value;
}

int64_t ps_take_signed(struct ps_cursor *cursor, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((ps_take(cursor, size) ^ sign) - sign);
}
