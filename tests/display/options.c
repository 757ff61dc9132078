#include "options.h"

#include <errno.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void reject(const char *word, const char *expected)
{
    fprintf(stderr, "bad switch '%s': expected %s\n", word, expected);
    _Exit(2);
}

static int parse_choice(const char *word, const char *text, const char *choices)
{
    size_t length = strcspn(text, ":");
    int index = 0;
    for (const char *choice = choices; *choice; index++) {
        size_t choice_length = strcspn(choice, " ");
        if (choice_length == length && strncmp(choice, text, length) == 0)
            return index;
        choice += choice_length + (choice[choice_length] == ' ');
    }
    reject(word, choices);
}

static double parse_number(const char *word, const char *text)
{
    /* Some scenarios run in a locale that writes decimal commas. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    double value = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || (*end && *end != ':'))
        reject(word, "a number");
    return value;
}

static void parse_event(const char *word, const char *kinds, struct events *events)
{
    const char *kind = strchr(word, ':');
    if (!kind || events->count == COUNT(events->list))
        reject(word, "at most 512 of at=FRAME:KIND[:VALUE]");
    const char *value = strchr(kind + 1, ':');
    events->list[events->count++] = (struct event){
        .frame = parse_number(word, word + strlen("at=")),
        .kind = parse_choice(word, kind + 1, kinds),
        .value = value ? parse_number(word, value + 1) : 0,
    };
}

void option_parse(const char *word, const struct option *table, void *values,
                  const char *event_kinds, struct events *events)
{
    if (strncmp(word, "at=", 3) == 0) {
        parse_event(word, event_kinds, events);
        return;
    }
    size_t length = strcspn(word, "=");
    for (const struct option *option = table; option->name; option++) {
        if (strlen(option->name) != length || strncmp(option->name, word, length) != 0)
            continue;
        double *value = (double *)((char *)values + option->offset);
        if (!word[length])
            *value = 1;
        else if (option->choices)
            *value = parse_choice(word, word + length + 1, option->choices);
        else
            *value = parse_number(word, word + length + 1);
        return;
    }
    reject(word, "a known name");
}

int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

int64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void sleep_until(int64_t deadline)
{
    struct timespec time = to_timespec(deadline);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

double random_unit(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        abort();
    return memory;
}
