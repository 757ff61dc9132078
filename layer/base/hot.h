/*
 * Layout hints for the acquire and present hooks. They run once a frame, when the app has long
 * displaced them from the processor's caches, so they cost what they touch: pages, cache lines and
 * taken branches. Optimised builds inline across files, so each hook is one straight run of code.
 */
#ifndef PS_BASE_HOT_H
#define PS_BASE_HOT_H

/* A function that the loader or a table calls on every frame. These share a page or two. */
#define PS_HOT __attribute__((hot, flatten))

/* A function that they must inline although it calls alloca. */
#define PS_INLINE __attribute__((always_inline)) inline

/* What only an optional feature or a rare event needs stays out of that code. */
#define PS_ASIDE __attribute__((noinline))
#define PS_RARELY(condition) __builtin_expect(!!(condition), 0)

/* A variable that every frame reads and few write. These share a page. */
#define PS_HOT_DATA __attribute__((section(".data.hot")))

#endif
