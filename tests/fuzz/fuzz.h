/* One mutator for every parser. A target writes sound inputs, and takes them once damaged. */
#ifndef PRESENTSCOPE_TESTS_FUZZ_H
#define PRESENTSCOPE_TESTS_FUZZ_H

#include "check.h"
#include "random.h"

#define MOST_INPUT (256 << 10)
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PICK(random, array) (array)[random_below(random, COUNT(array))]

struct target {
    const char *name;
    size_t rounds;
    void (*write)(FILE *file, struct random *random);
    /* Checks what must hold for any input, and returns whether it was accepted. A 0 follows it. */
    bool (*take)(char *bytes, size_t size, struct random *random);
    /*
     * The characters that a value follows, and those that end it, of which the first parts a list's
     * items. Both are NULL for a binary format.
     */
    const char *before_value, *after_value;
};

/* Damages them in place, within MOST_INPUT, and returns the new size. */
size_t damage(char *bytes, size_t size, const struct target *target, struct random *random);

/* A program's main(). Its arguments are NAME [FIRST-SEED [ROUNDS]], and each round has a seed. */
int fuzz(const struct target *targets, size_t count, int argc, char **argv);

/* A file in memory with these bytes, to be read from its start. The caller closes it. */
int file_of(const void *bytes, size_t size);

#endif
