/* Random numbers for C tests, the same on every machine for a seed. One thread at a time. */
#ifndef PRESENTSCOPE_TESTS_RANDOM_H
#define PRESENTSCOPE_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state; /* at first, the seed */
};

/* From 0 to `bound` - 1, by SplitMix64. */
static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed ^ mixed >> 31) % bound;
}

static inline bool one_in(struct random *random, uint64_t count)
{
    return random_below(random, count) == 0;
}

#endif
