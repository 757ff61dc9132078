/* The latest thing that the player should be told, in one word that any thread may use. */
#ifndef PS_RUNTIME_SIGN_H
#define PS_RUNTIME_SIGN_H

#include "base/time.h"

#include <stdatomic.h>
#include <stdbool.h>

enum ps_sign_kind {
    PS_SIGN_NONE,
    PS_SIGN_STARTED, /* by request: the capture that begins with the app has no sign */
    PS_SIGN_STOPPED, /* and the log is on disk */
    PS_SIGN_SAVED,   /* the log is on disk */
    PS_SIGN_MARKED,
    PS_SIGN_FAILED, /* a log cannot be written, or a key did nothing; stderr says why */
    PS_SIGN_DISK_LOW,
    PS_SIGN_CAPPED, /* a key has changed the cap */
    PS_SIGN_KINDS,
};

struct ps_sign {
    enum ps_sign_kind kind;
    int64_t time_ns;
    bool is_for_player; /* a hotkey or the app asked, and has no other way to be told */
};

typedef _Atomic int64_t ps_shared_sign;

/* The word is the time, with its lowest bits given to the rest. */
#define PS_SIGN_KIND_BITS INT64_C(7)
#define PS_SIGN_PLAYER_BIT INT64_C(8)

static inline void ps_sign_raise_for(ps_shared_sign *sign, enum ps_sign_kind kind,
                                     bool is_for_player)
{
    int64_t time_ns = ps_now() & ~(PS_SIGN_KIND_BITS | PS_SIGN_PLAYER_BIT);
    atomic_store(sign, time_ns | kind | (is_for_player ? PS_SIGN_PLAYER_BIT : 0));
}

static inline void ps_sign_raise(ps_shared_sign *sign, enum ps_sign_kind kind)
{
    ps_sign_raise_for(sign, kind, true);
}

static inline struct ps_sign ps_sign_read(const ps_shared_sign *sign)
{
    int64_t word = atomic_load_explicit(sign, memory_order_relaxed);
    return (struct ps_sign){(enum ps_sign_kind)(word & PS_SIGN_KIND_BITS), word,
                            word & PS_SIGN_PLAYER_BIT};
}

#endif
