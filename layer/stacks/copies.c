#include "stacks/copies.h"

#include "base/time.h"

#include <stdlib.h>

struct ps_stack_copy *ps_copies_add(struct ps_stack_copies *copies, size_t stack_size)
{
    struct ps_stack_copy *copy = malloc(sizeof(*copy) + stack_size);
    if (!copy)
        return NULL;
    *copy = (struct ps_stack_copy){.size = stack_size};
    *(copies->oldest ? &copies->newest->next : &copies->oldest) = copy;
    copies->newest = copy;
    copies->unread = copies->unread ? copies->unread : copy;
    copies->size += sizeof(*copy) + stack_size;
    copies->added++;
    return copy;
}

void ps_copies_trim(struct ps_stack_copies *copies, int64_t from_ns, size_t most_size)
{
    for (struct ps_stack_copy *oldest;
         (oldest = copies->oldest) && (oldest->time_ns < from_ns || copies->size > most_size);) {
        copies->whole_from_ns = ps_max(copies->whole_from_ns, oldest->time_ns);
        copies->size -= sizeof(*oldest) + oldest->size;
        copies->oldest = oldest->next;
        copies->unread = copies->unread == oldest ? oldest->next : copies->unread;
        free(oldest);
    }
}
