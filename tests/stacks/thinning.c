/* Random profiles with one culprit among noise: any thinning keeps the culprit and invents nothing.
 */
#include "stacks/thinning.h"

#include "base/time.h"
#include "check.h"
#include "log/lines.h"
#include "random.h"

#define ROUNDS 60
#define FRAME_NS (10 * PS_MS)
#define FROM_NS (100000 * PS_SECOND)
#define MAIN_TID 1000000
#define BYSTANDERS 40
#define CALL_SITE 3
#define CULPRIT 0x900000
#define HELPERS 0xa00000 /* the culprit's many callees */

static struct ps_sightings sightings;
static const struct ps_code codes[] = {
    {.kind = PS_CODE_ELF,
     .path = "~/games/a game/game",
     .build_id = "0123456789abcdef0123456789abcdef01234567"},
    {.kind = PS_CODE_ELF, .path = "/usr/lib/x86_64-linux-gnu/libengine.so.1"},
};

static void add_outer(struct ps_trace *trace, struct random *random, uintptr_t function)
{
    uintptr_t offset = function + (trace->count ? CALL_SITE : 1 + random_below(random, CALL_SITE));
    trace->places[trace->count++] =
        (struct ps_place){(uint32_t)(function >> 8 & 1), function, offset};
}

/* A function's caller lies 256 bytes below it, so a false pair shows. Stacks are cut anywhere. */
static void see(struct random *random, int tid, uintptr_t function, int64_t begin_ns,
                enum ps_activity activity)
{
    struct ps_trace trace = {.count = 0};
    if (function == CULPRIT && !one_in(random, 4))
        add_outer(&trace, random, HELPERS + 256 * random_below(random, 200));
    for (uint64_t left = 20 + random_below(random, 60); left > 0; left--, function -= 256)
        add_outer(&trace, random, function);
    uint32_t call = ps_tree_add(&sightings.tree, &trace, PS_MS);
    ps_sightings_add(&sightings, (struct ps_sighting){begin_ns, PS_MS, tid, call, activity});
}

static void check_note(const struct ps_stacks_note *stacks, int tid, int64_t stutter_ns)
{
    const int64_t *calls = ps_call_rows(stacks).numbers, *slice = ps_slice_rows(stacks).numbers;
    for (size_t i = 0; i < stacks->call_count; i++) {
        const int64_t *call = &calls[i * PS_CALL_COLUMNS];
        CHECK(call[0] == -2 || (call[0] >= 0 && call[0] < (int64_t)i));
        CHECK(call[3] > call[2] && call[3] <= call[2] + CALL_SITE);
        const int64_t *caller = &calls[(call[0] < 0 ? 0 : call[0]) * PS_CALL_COLUMNS];
        CHECK(call[0] < 0 || caller[3] == caller[2] + CALL_SITE);
        if (call[0] >= 0)
            CHECK_EQUAL(caller[2], call[2] >= HELPERS ? CULPRIT : call[2] - 256);
    }
    int64_t culprit_us = 0;
    for (size_t i = 0; i < stacks->slice_count; i++, slice += PS_SLICE_COLUMNS) {
        CHECK(stacks->from_ns + (slice[1] + slice[2]) * PS_US <= stacks->note.time_ns);
        culprit_us +=
            slice[0] == tid && calls[slice[3] * PS_CALL_COLUMNS + 2] >= CULPRIT ? slice[2] : 0;
    }
    CHECK_EQUAL(culprit_us * PS_US, stutter_ns);
}

static void play(uint64_t seed)
{
    struct random random = {seed};
    int64_t stutter_ns =
        (int64_t)(20 + random_below(&random, one_in(&random, 20) ? 9000 : 60)) * PS_MS;
    int tid = MAIN_TID + (one_in(&random, 2) ? 0 : 1 + BYSTANDERS);
    const struct ps_stacks_note head = {
        {.kind = PS_NOTE_STACKS, .time_ns = FROM_NS + 3 * FRAME_NS + stutter_ns},
        .frame_ns = FRAME_NS + stutter_ns,
        .usual_frame_ns = FRAME_NS,
        .from_ns = FROM_NS,
        .usual_span_ns = 10 * FRAME_NS,
        .period_ns = PS_MS,
        .method = "perf_user"};
    ps_tree_clear(&sightings.tree);
    sightings.count = 0;
    for (int64_t ns = 0; ns < stutter_ns; ns += PS_MS)
        see(&random, tid, CULPRIT, FROM_NS + FRAME_NS + ns, PS_RAN);
    for (int other = 1; other <= BYSTANDERS; other++) {
        uintptr_t function = 0x100000 + 0x10000 * random_below(&random, 8);
        for (int64_t i = 0; i < 10; i++)
            see(&random, MAIN_TID + other, function, 0, PS_RAN_USUALLY);
        for (int64_t i = 0; i < 3; i++)
            see(&random, MAIN_TID + other, function, FROM_NS + i * FRAME_NS, PS_RAN);
    }

    size_t most_bytes = 1500 + random_below(&random, 6500);
    struct ps_stacks_note *stacks = ps_thin(&(struct ps_thinning){.head = &head,
                                                                  .sightings = &sightings,
                                                                  .codes = codes,
                                                                  .chiefs = {MAIN_TID},
                                                                  .most_bytes = most_bytes});
    static char text[32 << 10];
    CHECK(stacks);
    size_t length = ps_json_print(ps_note_line(&stacks->note), text, sizeof(text));
    CHECK(length && length <= ps_stacks_line_size(stacks) && length <= most_bytes);
    check_note(stacks, tid, stutter_ns);
    free(stacks);
}

int main(void)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++)
        play(seed);
    return 0;
}
