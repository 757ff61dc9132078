/*
 * What sampling takes from a thread that never rests, and has more stack than a sample copies. The
 * thread reads the clock on and on, and sums the gaps in which it was not switched out, by turns
 * with and without the profiler. It prints each round as a JSON line.
 */
#include "base/sandbox.h"
#include "base/time.h"
#include "stacks/profiler.h"

#include <presentscope/stack_methods.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define ROUNDS 9
#define SETTLING_NS (200 * PS_MS)
#define ROUND_NS (500 * PS_MS)
#define FRAME_NS (PS_SECOND / 60)
#define LEAST_GAP_NS 500
#define LONGEST_GAP_NS 200000 /* a longer one is a hypervisor's doing */

static long switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static double lost_share(struct ps_profiler *profiler, int64_t span_ns)
{
    volatile char deep[20000];
    int64_t lost_ns = 0, kept_ns = 0, last_ns = ps_now(), present_ns = last_ns;
    for (long seen = switches(); kept_ns < span_ns;) {
        int64_t now_ns = ps_now();
        if (now_ns - last_ns < LEAST_GAP_NS) {
            kept_ns += now_ns - last_ns;
        } else {
            long count = switches();
            lost_ns += count == seen && now_ns - last_ns < LONGEST_GAP_NS ? now_ns - last_ns : 0;
            seen = count;
            now_ns = ps_now();
        }
        if (now_ns - present_ns >= FRAME_NS)
            ps_profiler_present(profiler, present_ns = now_ns);
        last_ns = now_ns;
    }
    deep[0] = 0;
    return (double)(lost_ns + deep[0]) / (double)kept_ns;
}

static int64_t others_ns(void)
{
    return ps_read_clock(CLOCK_PROCESS_CPUTIME_ID) - ps_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void drop(void *owner, struct ps_note *note)
{
    (void)owner;
    free(note);
}

int main(void)
{
    const char *reason;
    enum ps_stack_method method = ps_find_stack_method(false, &reason);
    if (reason)
        return fprintf(stderr, "toll: %s\n", reason) > 0;
    ps_sandbox_note_start();
    for (int round = 0; round < ROUNDS; round++) {
        struct ps_profiler *profiler = ps_profiler_retain(drop, NULL);
        double without = lost_share(profiler, ROUND_NS);
        ps_profiler_start(profiler);
        lost_share(profiler, SETTLING_NS);
        int64_t begin_ns = ps_now(), before_ns = others_ns();
        double with = lost_share(profiler, ROUND_NS);
        double own = (double)(others_ns() - before_ns) / (double)(ps_now() - begin_ns);
        printf("{\"method\": \"%s\", \"taken\": %f, \"own\": %f}\n", ps_stack_method_name(method),
               with - without, own);
        ps_profiler_release(profiler);
    }
    return 0;
}
