/*
 * Layout hints for the acquire and present hooks. They run once a frame, when the app has long
 * displaced them from the processor's caches, so they cost what they touch: pages, cache lines and
 * taken branches. Optimised builds inline across files, so each hook is one straight run of code,
 * and it asks early for what it will touch, so that the misses overlap.
 *
 * In `tools/bench calls` at 240 fps, leaving out the prefetches adds about 30% to a frame's cost,
 * PS_RARELY a quarter, and each of the two twin paths in hooks/present*.c a tenth.
 * Add none that the benchmark cannot see.
 */
#ifndef PS_BASE_HOT_H
#define PS_BASE_HOT_H

#include "base/memory.h"

#include <stdint.h>

/* A function that the loader or a table calls on every frame. These share a page or two. */
#define PS_HOT __attribute__((hot, flatten))

/* A function that they must inline although it calls alloca. */
#define PS_INLINE __attribute__((always_inline)) inline

/* What some apps need on every frame stays out of that code, but on the same pages. */
#define PS_BESIDE __attribute__((noinline, hot, flatten))

/* What only a costly feature or a rare event needs goes elsewhere, with the paths that call it. */
#define PS_ASIDE __attribute__((noinline, cold))
#define PS_RARELY(condition) __builtin_expect(!!(condition), 0)

/* A global that every frame touches. These share a page, which large buffers would otherwise split.
 */
#define PS_HOT_DATA __attribute__((section(".data"), aligned(PS_CACHE_LINE)))

/* Starts to load this many cache lines. It is only a hint: any address will do. */
#define PS_PREFETCH(start, lines) ps_prefetch((uintptr_t)(start), lines)
#define PS_LINES(size) (((size) + PS_CACHE_LINE - 1) / PS_CACHE_LINE)

static PS_INLINE void ps_prefetch(uintptr_t start, size_t lines)
{
#pragma GCC unroll 32
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch((const void *)(start + line * PS_CACHE_LINE), 0, 2);
}

#endif
