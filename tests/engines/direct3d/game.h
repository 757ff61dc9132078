/* A Direct3D 11 game that plants stutters. ../README.md has the protocol. */
#ifndef GAME_H
#define GAME_H

#define COBJMACROS
#include <winsock2.h>

#include <d3d11.h>

/* A function that stacks must show under this name. */
#define NAMED __attribute__((noipa))

struct event {
    int index, frame, ms;
    char kind[16], place[16], phase[16];
    /* The truth. */
    long long begin_ns, end_ns, tid, frame_tid;
    const char *name;
    ID3DBlob *bytecode;
};

/* A thread that runs one job at a time. */
struct worker {
    HANDLE asked, done;
    void (*job)(struct event *event);
    struct event *event;
};

extern ID3D11Device *device;
extern ID3D11DeviceContext *context;
extern SOCKET peer;
extern struct worker streamer;
extern int pak_size;

/* Linux's own, which Wine does not show. */
long long now_ns(void);
long long thread_id(void);

void ask(const char *request, int number);
void submit(struct worker *worker, void (*job)(struct event *event), struct event *event);
/* Keeps the CPU busy inside the calling function. */
static inline __attribute__((always_inline)) void compute(int ms)
{
    for (long long end_ns = now_ns() + ms * 1000000LL; now_ns() < end_ns;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

/* Does at the start what is not part of the stutter. */
void prepare(struct event *event);
void plant(struct event *event);

/* Ends the program if the condition is false. */
#define MUST(condition) must(condition, #condition)
void must(BOOL holds, const char *condition);

#endif
