#include "pacing/peaks.h"

#include "base/time.h"

#include <stdbool.h>

#define BLOCK_NS (200 * PS_MS)
/* A peak that has no sequel within this time is not allowed for any longer. */
#define LONE_NS (100 * PS_MS)
/* With the one under way. */
#define RECENT_BLOCKS 6
/* Fewer peaks than this in all the blocks cost under 0.5% of the refreshes at 60 Hz. */
#define RECURRENCES 4
/* Peaks within so many count as one. */
#define EPISODE_BLOCKS 4
/* A peak has stopped coming once it is overdue by so many of its usual gaps. */
#define OVERDUE_GAPS 5

static const struct ps_peak_block *block_at(const struct ps_peaks *peaks, unsigned age)
{
    return &peaks->blocks[(peaks->newest - age) % PS_PEAK_BLOCKS];
}

static int64_t usual(const struct ps_peak_block *block)
{
    return block->count > 1 ? (block->sum_ns - block->highest_ns) / (block->count - 1)
                            : block->highest_ns;
}

/* Lower peaks of the same kind tell sooner than the highest that a rough spell is over. */
static bool recurs(const int64_t *heights_ns, int64_t height_ns)
{
    unsigned count = 0, counted = 0, kin = 0, youngest = 0, oldest = 0;
    for (unsigned age = 0; age < PS_PEAK_BLOCKS; age++) {
        if (heights_ns[age] < height_ns / 3)
            continue;
        if (heights_ns[age] >= height_ns && (!count || age >= counted + EPISODE_BLOCKS)) {
            count++;
            counted = age;
        }
        youngest = kin++ ? youngest : age;
        oldest = age;
    }
    return count >= RECURRENCES && youngest * (kin - 1) <= OVERDUE_GAPS * (oldest - youngest);
}

static int64_t find_recurring(const struct ps_peaks *peaks)
{
    int64_t heights_ns[PS_PEAK_BLOCKS], height_ns = 0, level_ns = INT64_MAX;
    for (unsigned age = 0; age < PS_PEAK_BLOCKS; age++) {
        const struct ps_peak_block *block = block_at(peaks, age);
        heights_ns[age] = block->highest_ns - usual(block);
        if (age < 2 && block->count)
            level_ns = ps_min(level_ns, usual(block));
    }
    for (unsigned age = 0; age < PS_PEAK_BLOCKS; age++) {
        if (heights_ns[age] > height_ns && recurs(heights_ns, heights_ns[age]))
            height_ns = heights_ns[age];
    }
    return level_ns == INT64_MAX ? 0 : level_ns + height_ns;
}

void ps_peaks_note(struct ps_peaks *peaks, int64_t now_ns, int64_t value_ns)
{
    if (now_ns - peaks->begin_ns >= BLOCK_NS) {
        peaks->recurring_ns = find_recurring(peaks);
        peaks->blocks[++peaks->newest % PS_PEAK_BLOCKS] = (struct ps_peak_block){0};
        peaks->begin_ns = now_ns;
    }
    struct ps_peak_block *block = &peaks->blocks[peaks->newest % PS_PEAK_BLOCKS];
    block->highest_ns = ps_max(block->highest_ns, value_ns);
    block->sum_ns += value_ns;
    block->count++;
    if (value_ns >= peaks->latest_ns || now_ns >= peaks->latest_until_ns) {
        peaks->latest_ns = value_ns;
        peaks->latest_until_ns = now_ns + LONE_NS;
    }
}

void ps_peaks_raise(struct ps_peaks *peaks, int64_t value_ns)
{
    peaks->recurring_ns = ps_max(peaks->recurring_ns, value_ns);
}

int64_t ps_peaks_expected(const struct ps_peaks *peaks)
{
    int64_t expected_ns = ps_max(peaks->latest_ns, peaks->recurring_ns), highest_ns = 0;
    for (unsigned age = 0; age < RECENT_BLOCKS; age++) {
        int64_t own_ns = block_at(peaks, age)->highest_ns;
        expected_ns = ps_max(expected_ns, ps_min(own_ns, highest_ns));
        highest_ns = ps_max(highest_ns, own_ns);
    }
    return expected_ns;
}
