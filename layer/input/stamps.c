#include "input/stamps.h"

#include "base/memory.h"

/* From the device to the app, through a compositor that may be busy. */
#define LONGEST_DELIVERY_NS (500 * PS_MS)

void ps_arrival_extend(struct ps_arrival *arrival)
{
    /* A thread that is preempted between two readings would misplace every event. */
    for (int tries = 0; tries < 4; tries++) {
        int64_t before_ns = ps_now(), realtime_ns = ps_read_clock(CLOCK_REALTIME);
        arrival->by_ns = ps_now();
        arrival->realtime_offset_ns = realtime_ns - arrival->by_ns;
        if (arrival->by_ns - before_ns < 20 * PS_US)
            break;
    }
}

/* How long before `now_ns` the stamp's tick began, or a negative number. */
static int64_t age_of(struct ps_stamp stamp, int64_t now_ns)
{
    uint64_t now = (uint64_t)(now_ns / stamp.tick_ns);
    if (stamp.tick_ns == PS_MS)
        return (uint32_t)(now - stamp.ticks) * PS_MS + now_ns % PS_MS;
    return stamp.ticks <= now ? now_ns - (int64_t)stamp.ticks * stamp.tick_ns : -1;
}

static struct ps_dated middle_of(int64_t begin_ns, int64_t end_ns)
{
    int64_t error_ns = (end_ns - begin_ns + 1) / 2;
    return (struct ps_dated){begin_ns + error_ns, error_ns};
}

struct ps_dated ps_date(struct ps_stamp stamp, const struct ps_arrival *arrival)
{
    const int64_t offsets_ns[] = {0, arrival->realtime_offset_ns};
    for (size_t i = 0; stamp.ticks && i < PS_COUNT(offsets_ns); i++) {
        int64_t age_ns = age_of(stamp, arrival->by_ns + offsets_ns[i]);
        int64_t begin_ns = arrival->by_ns - age_ns;
        int64_t end_ns = begin_ns + stamp.tick_ns + arrival->stamp_lag_ns;
        if (age_ns >= 0 && begin_ns >= arrival->after_ns - LONGEST_DELIVERY_NS)
            return middle_of(begin_ns, ps_min(end_ns, arrival->by_ns));
    }
    return middle_of(arrival->after_ns, arrival->by_ns);
}
