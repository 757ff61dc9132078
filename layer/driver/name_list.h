/* A list of extension names: the app's, and then ours. It borrows the names. One thread. */
#ifndef PS_DRIVER_NAME_LIST_H
#define PS_DRIVER_NAME_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PS_MOST_ADDED_NAMES 12

struct ps_name_list {
    const char **names; /* the caller frees this */
    uint32_t count;
};

static inline bool ps_names_contain(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

/* Returns false when out of memory. */
static inline bool ps_name_list_init(struct ps_name_list *list, const char *const *names,
                                     uint32_t count)
{
    *list = (struct ps_name_list){malloc((count + PS_MOST_ADDED_NAMES) * sizeof(*names)), count};
    if (list->names && count)
        memcpy(list->names, names, count * sizeof(*names));
    return list->names != NULL;
}

static inline void ps_name_list_add(struct ps_name_list *list, const char *name)
{
    if (!ps_names_contain(list->names, list->count, name))
        list->names[list->count++] = name;
}

#endif
