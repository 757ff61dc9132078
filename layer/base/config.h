/*
 * The process's settings, and messages on stderr. The settings are read when the first instance is
 * created and never change, so any thread may read them.
 */
#ifndef PS_BASE_CONFIG_H
#define PS_BASE_CONFIG_H

#include <presentscope/settings.h>

#include <stdatomic.h>

extern struct ps_settings ps_config;

void ps_config_load(void);

static inline int ps_choice(enum ps_setting_id id)
{
    return (int)ps_config.value[id];
}

/* Writes one line, if PRESENTSCOPE_LOG asks for this level. */
__attribute__((format(printf, 2, 3))) void ps_say(enum ps_verbosity level, const char *format, ...);

/* Warns the first time that this place is reached. */
#define PS_WARN_ONCE(...)                                                                          \
    do {                                                                                           \
        static atomic_bool warned;                                                                 \
        if (!atomic_exchange(&warned, true))                                                       \
            ps_say(PS_WARN, __VA_ARGS__);                                                          \
    } while (0)

void ps_warn_out_of_memory(void);

/* Once that has been said, its consequences need no lines of their own. */
bool ps_ran_out_of_memory(void);

#endif
