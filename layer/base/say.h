/* Messages on stderr. Any thread; none ever waits for a reader. */
#ifndef PS_BASE_SAY_H
#define PS_BASE_SAY_H

#include <presentscope/settings.h>

#include <stdatomic.h>

void ps_set_verbosity(enum ps_verbosity level);
bool ps_is_said(enum ps_verbosity level);

/* Writes one line, if the verbosity asks for this level. */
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

/* The process is not ours to end, so a broken invariant is only reported. The tests fail on it. */
#define PS_ASSERT(condition)                                                                       \
    (__builtin_expect(!!(condition), 1) ? (void)0 : ps_report_bug(#condition, __func__))
__attribute__((cold)) void ps_report_bug(const char *condition, const char *function);

#endif
