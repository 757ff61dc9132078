#include "fuzz.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define SECONDS_A_ROUND 60

/* Around the limits of every type, and what other formats and people write in place of a number. */
static const char *const values[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.5",
    "1e8",
    "1e99",
    "1e-320",
    "1e999",
    "nan",
    "513",
    "99999",
    "1073741824",
    "2147483647",
    "4294967296",
    "1000000000000",
    "2305843009213693952",
    "18446744073709551616",
    "",
    " ",
    "[]",
    "{}",
    "null",
    "true",
    "off",
    "NA",
    "\"\"",
    "\"1,5\"",
    "\"\\u001b\xff\"",
    "%s%n",
    "\\",
    "~",
};

static size_t splice(char *bytes, size_t size, size_t at, size_t removed, const char *inserted,
                     size_t length)
{
    if (size - removed + length > MOST_INPUT)
        return size;
    char *copy = malloc(length + 1); /* `inserted` may lie in `bytes` */
    CHECK(copy);
    memcpy(copy, inserted, length);
    memmove(bytes + at + length, bytes + at + removed, size - at - removed);
    memcpy(bytes + at, copy, length);
    free(copy);
    return size - removed + length;
}

struct range {
    size_t at, length;
};

/* Each line is as likely as any other, so that short ones get their share. */
static size_t random_place(const char *bytes, size_t size, struct random *random)
{
    size_t place = 0, lines = 0;
    for (size_t at = 0, length; at < size; at += length) {
        const char *newline = memchr(bytes + at, '\n', size - at);
        length = newline ? (size_t)(newline + 1 - bytes) - at : size - at;
        if (one_in(random, ++lines))
            place = at + random_below(random, length);
    }
    return place;
}

/* From the first of `starts` after a random place, or else from the beginning, to one of `ends`. */
static struct range find(const char *bytes, size_t size, const char *starts, const char *ends,
                         struct random *random)
{
    size_t at = random_place(bytes, size, random), length = 0;
    while (at < size && !strchr(starts, bytes[at]))
        at++;
    at = at < size ? at + 1 : 0;
    while (at + length < size && !strchr(ends, bytes[at + length]))
        length++;
    return (struct range){at, length};
}

static size_t damage_bytes(char *bytes, size_t size, struct random *random)
{
    size_t at = random_below(random, size), length = 1 + random_below(random, 8);
    char run[5000];

    length = length < size - at ? length : size - at;
    switch (random_below(random, 6)) {
    case 0:
        bytes[at] = (char)random_below(random, 256);
        return size;
    case 1:
        bytes[at] = (char)(bytes[at] ^ 1 << random_below(random, 8));
        return size;
    case 2:
        memset(bytes + at, one_in(random, 2) ? 0 : 0xff, length);
        return size;
    case 3:
        return at;
    case 4:
        return splice(bytes, size, at, length, "", 0);
    default:
        memset(run, bytes[at], sizeof(run));
        return splice(bytes, size, at, 0, run,
                      random_below(random, one_in(random, 2) ? 300 : sizeof(run)));
    }
}

/* Removes or repeats one item of a list, with the mark before it. An item may be a JSON object. */
static size_t damage_list(char *bytes, size_t size, const struct target *target,
                          struct random *random)
{
    const char mark[] = {target->after_value[0], '\0'};
    struct range item = find(bytes, size, mark, target->after_value, random);

    if (item.at == 0)
        return size;
    const char *brace = memchr(bytes + item.at, '}', size - item.at);
    if (brace && bytes[item.at] == '{')
        item.length = (size_t)(brace + 1 - bytes) - item.at;
    if (one_in(random, 2))
        return splice(bytes, size, item.at - 1, item.length + 1, "", 0);
    for (uint64_t left = 1 + random_below(random, 12); left; left--)
        size = splice(bytes, size, item.at - 1, 0, bytes + item.at - 1, item.length + 1);
    return size;
}

/* Most damage keeps the syntax whole, since that is what reaches the code behind a parser. */
size_t damage(char *bytes, size_t size, const struct target *target, struct random *random)
{
    if (size == 0)
        return 0;
    if (!target->before_value || one_in(random, 5))
        return damage_bytes(bytes, size, random);
    if (one_in(random, 2))
        return damage_list(bytes, size, target, random);

    bool is_line = one_in(random, 3);
    const char *starts = is_line ? "\n" : target->before_value;
    const char *ends = is_line ? "\n" : target->after_value;
    struct range victim = find(bytes, size, starts, ends, random);
    struct range other = find(bytes, size, starts, ends, random);
    const char *value = is_line ? "" : PICK(random, values);

    if (one_in(random, 3))
        return splice(bytes, size, victim.at, victim.length, bytes + other.at, other.length);
    return splice(bytes, size, victim.at, victim.length, value, strlen(value));
}

int file_of(const void *bytes, size_t size)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    CHECK(pwrite(file, bytes, size, 0) == (ssize_t)size);
    return file;
}

static char how_to_repeat[200];

static void say_how_to_repeat(void)
{
    (void)!write(STDERR_FILENO, how_to_repeat, strlen(how_to_repeat));
}

static void die(int number)
{
    say_how_to_repeat();
    signal(number, SIG_DFL);
    raise(number);
}

static bool play_round(const struct target *target, struct random *random)
{
    static char bytes[MOST_INPUT];
    FILE *file = fmemopen(bytes, sizeof(bytes), "w");

    CHECK(file);
    target->write(file, random);
    size_t size = (size_t)ftell(file);
    CHECK(fclose(file) == 0);
    for (uint64_t left = random_below(random, 4); left; left--)
        size = damage(bytes, size, target, random);

    /* A copy of its own size, so that AddressSanitizer sees a read past its end. */
    char *copy = calloc(size + 1, 1);
    CHECK(copy);
    bool is_accepted = target->take(memcpy(copy, bytes, size), size, random);
    free(copy);
    return is_accepted;
}

int fuzz(const struct target *targets, size_t count, int argc, char **argv)
{
    const struct target *target = targets;

    CHECK(argc >= 2);
    while (strcmp(target->name, argv[1]) != 0)
        CHECK(++target < targets + count);
    size_t first = argc > 2 ? strtoul(argv[2], NULL, 10) : 0, accepted = 0;
    size_t rounds = argc > 3 ? strtoul(argv[3], NULL, 10) : target->rounds;

    signal(SIGABRT, die);
    signal(SIGALRM, die);
    atexit(say_how_to_repeat);
    for (size_t seed = first; seed < first + rounds; seed++) {
        snprintf(how_to_repeat, sizeof(how_to_repeat), "to repeat: %s %s %zu 1\n", argv[0],
                 target->name, seed);
        alarm(SECONDS_A_ROUND);
        accepted += play_round(target, &(struct random){seed});
    }
    alarm(0);
    how_to_repeat[0] = '\0';

    /* Otherwise the inputs no longer reach the parser's depths, or its refusals. */
    fprintf(stderr, "%zu of %zu inputs were accepted\n", accepted, rounds);
    CHECK(rounds < 100 || (accepted > rounds / 8 && accepted < rounds));
    return 0;
}
