/* From the sampler's looks to spans of idle time, and from those to the HUD's history. */
#include "system/idling.h"
#include "base/time.h"
#include "check.h"
#include "hud/history.h"

#define START_NS PS_SECOND

static double idle_ms;

static void add_up(void *owner, const struct ps_idle *idle)
{
    (void)owner;
    idle_ms += idle->is_ongoing ? 0 : (idle->end - idle->begin) / 1e6;
}

/*
 * One look every 20 ms after a present, and the next present 10 ms after the last. The app idles
 * (i), is blocked (b), runs (r), was found asleep after 15 ms of work (w), awaits a busy server (s)
 * or is withheld (h).
 */
static double idle_ms_of(const char *looks, int64_t usual_ms)
{
    static const enum ps_repose kinds[] = {
        ['i'] = PS_AWAITING, ['b'] = PS_BLOCKED,     ['r'] = PS_AWAKE,
        ['w'] = PS_AWAITING, ['s'] = PS_SERVER_BUSY, ['h'] = PS_WITHHELD};
    struct ps_idling idling = {.post = add_up};
    struct ps_look look = {START_NS, START_NS, usual_ms * PS_MS, PS_BLOCKED, 0};
    idle_ms = 0;
    for (; *looks; looks++) {
        look.time_ns += 20 * PS_MS;
        look.repose = kinds[(unsigned char)*looks];
        look.cpu_ns += *looks == 'w' ? 15 * PS_MS : 0;
        ps_idling_look(&idling, look);
    }
    int64_t of_frame_ns = ps_idling_present(&idling, look.time_ns + 10 * PS_MS);
    CHECK((double)of_frame_ns / 1e6 == idle_ms);
    return idle_ms;
}

static void test_spans(void)
{
    CHECK(idle_ms_of("iiiiiiiiii", 16) == 210);
    CHECK(idle_ms_of("iiiiriiiii", 16) == 210); /* an event that drew nothing */
    CHECK(idle_ms_of("iiiiibbbbb", 16) == 110);
    CHECK(idle_ms_of("iiiiirrrrr", 16) == 110);
    CHECK(idle_ms_of("bbbbbiiiii", 16) == 100);
    CHECK(idle_ms_of("ibibibibib", 16) == 0);
    CHECK(idle_ms_of("wwwwwwwwww", 16) == 0);
    CHECK(idle_ms_of("iiii", 16) == 90);
    CHECK(idle_ms_of("iiii", 42) == 0); /* a video that drops a frame */
    CHECK(idle_ms_of("hhhhhhhhhhhhhhhhhhhh", 16) == 0);
    CHECK(idle_ms_of("iiiissiiii", 16) == 210);
    CHECK(idle_ms_of("ssssssssssssssssssssssssssssssssssssssssssssssssss", 16) < 300);
}

/* The span's end reaches the HUD only after the frame that ended it. */
static void test_history(bool is_idle)
{
    struct ps_history history = {0};
    struct ps_stream stream = {0};
    int64_t now_ns = START_NS;
    for (uint64_t number = 0; number < 200; number++, now_ns += 10 * PS_MS) {
        struct ps_idle_note note = {{.kind = PS_NOTE_IDLE},
                                    {(double)now_ns, (double)now_ns + 60e6, false, true}};
        if (number == 150 && is_idle)
            ps_history_add_note(&history, &note.note);
        now_ns += number == 150 ? 400 * PS_MS : 0;
        ps_history_add(&history, &stream,
                       &(struct ps_resolved_frame){.frame = {number, .present = {now_ns, now_ns}},
                                                   .outcome.status = PS_UNKNOWN});
    }
    ps_history_analyse(&history);
    CHECK(history.all.hitches.count == !is_idle);
    CHECK((fabs(history.last_second.presented.mean - 100) < 0.01) == is_idle);
    ps_history_clear(&history);
}

int main(void)
{
    test_spans();
    test_history(false);
    test_history(true);
    return 0;
}
