/*
 * Functions with each kind of frame, for stepper.c to walk through. It is built for Linux in
 * several ways, and for Windows, where it has no library to call.
 */
#include <stddef.h>

#ifdef _WIN32
#define ENTRY
#else
#include <stdio.h>
#include <stdlib.h>
#define ENTRY __attribute__((visibility("default")))
#endif

#define KEPT __attribute__((noinline)) static

static volatile int sink = 1;

KEPT int leaf(int x)
{
    return x * 3 + sink;
}

KEPT int tail(int x)
{
    return leaf(x + sink);
}

KEPT int many(int a, int b, int c, int d, int e, int f, int g, int h)
{
    return leaf(a + h) + leaf(b) * c + d + e * f + g;
}

KEPT int saves_and_leaves(int x)
{
    int a = leaf(x), b = leaf(a), c = leaf(b);
    return tail(a + b + c + many(a, b, c, x, sink, sink, sink, sink));
}

KEPT int large(int x)
{
    volatile char room[5000];
    room[x] = (char)leaf(x);
    return room[x] + tail(x);
}

KEPT int variable(int x)
{
    volatile char *room = __builtin_alloca((size_t)(x + sink) * 24 + 1);
    room[0] = (char)saves_and_leaves(x);
    return room[0] + leaf(x);
}

KEPT int aligned(int x)
{
    _Alignas(64) volatile int room[20];
    room[x] = variable(x);
    return room[x] + 1;
}

/* As Wine's functions on the Unix side are. */
__attribute__((force_align_arg_pointer)) KEPT int realigned(int x)
{
    volatile double room[5] = {x};
    return leaf(x) + (int)room[0] + tail(x);
}

KEPT double floating(double x)
{
    double a = x * leaf(1), b = a * leaf(2);
    return a + b * leaf(3);
}

__attribute__((cold)) KEPT int rare(int x)
{
    return leaf(x) + 1;
}

KEPT int branches(int x)
{
    int total = leaf(x);
    if (x == 2)
        total += rare(total) * rare(x);
    return total + leaf(x);
}

KEPT int recurse(int depth, int (*last)(int))
{
    int result = depth ? recurse(depth - 1, last) : last(depth + 1);
    sink = 0;
    return result;
}

#ifndef _WIN32
KEPT int compare(const void *a, const void *b)
{
    return leaf(*(const int *)a) - leaf(*(const int *)b);
}

KEPT int in_library(int x)
{
    int numbers[] = {3, x, 2};
    char text[32];
    qsort(numbers, 3, sizeof(*numbers), compare);
    return snprintf(text, sizeof(text), "%d", numbers[0]);
}
#endif

ENTRY int subject(void);
ENTRY int subject(void)
{
    int (*volatile functions[])(int) = {leaf,      tail,    saves_and_leaves, large,
                                        variable,  aligned, branches,         realigned,
#ifndef _WIN32
                                        in_library
#endif
    };
    int total = (int)floating(sink);
    for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
        total += recurse(2, functions[i]) + functions[i](2);
    return total;
}
