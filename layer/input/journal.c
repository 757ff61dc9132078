#include "input/journal.h"

#include "base/time.h"

#include <stdlib.h>

/* A mouse may report 8,000 times a second. */
#define MOTION_SPACING_NS (500 * PS_US)
/* A mouse that has lain still for this long begins a flick when it moves. */
#define FLICK_REST_NS (250 * PS_MS)
/* Devices are read at different times, so their events are only nearly in order. */
#define MOST_DISORDER_NS (500 * PS_MS)

struct ps_journal *ps_journal_create(void)
{
    struct ps_journal *journal = calloc(1, sizeof(*journal));
    if (journal)
        pthread_mutex_init(&journal->lock, NULL);
    return journal;
}

static bool adds_nothing(const struct ps_input_event *event, const struct ps_input_event *last)
{
    return event->kind == last->kind && !event->is_press && !last->is_press &&
           llabs(event->time_ns - last->time_ns) < MOTION_SPACING_NS &&
           llabs(event->usable_ns - last->usable_ns) < MOTION_SPACING_NS;
}

void ps_journal_add(struct ps_journal *journal, const struct ps_input_event *event)
{
    pthread_mutex_lock(&journal->lock);
    struct ps_input_event kept = *event;
    if (journal->has_flicks && kept.kind == PS_INPUT_MOTION) {
        kept.is_press = kept.time_ns - journal->moved_ns >= FLICK_REST_NS;
        journal->moved_ns = ps_max(journal->moved_ns, kept.time_ns);
    }
    if (!adds_nothing(&kept, &journal->events[(journal->count - 1) % PS_JOURNAL_EVENTS]))
        journal->events[journal->count++ % PS_JOURNAL_EVENTS] = kept;
    pthread_mutex_unlock(&journal->lock);
}

struct ps_journal_reader ps_journal_open(struct ps_journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    struct ps_journal_reader reader = {.next = journal->count, .seen = journal->count};
    pthread_mutex_unlock(&journal->lock);
    return reader;
}

static void gather(struct ps_input *input, const struct ps_input_event *event, int64_t deadline_ns,
                   bool has_flicks)
{
    /* A deadline can fall within the event's error, and no frame uses what is yet to happen. */
    int64_t time_ns = ps_min(event->time_ns, deadline_ns);
    input->error_ns = ps_max(input->error_ns, event->error_ns + event->time_ns - time_ns);
    input->last_ns = ps_max(input->last_ns, time_ns);
    if (!input->time_ns || time_ns < input->time_ns) {
        input->time_ns = time_ns;
        input->kind = event->kind;
    }
    bool is_stimulus = event->is_press && (!has_flicks || event->kind == PS_INPUT_MOTION);
    if (is_stimulus && (!input->press_ns || time_ns < input->press_ns))
        input->press_ns = time_ns;
    if (event->is_press && event->kind == PS_INPUT_BUTTON)
        input->click_ns = ps_max(input->click_ns, time_ns);
}

struct ps_input ps_journal_take(struct ps_journal *journal, struct ps_journal_reader *reader,
                                int64_t deadline_ns)
{
    struct ps_input input = {0};
    deadline_ns = ps_max(deadline_ns, reader->deadline_ns);
    pthread_mutex_lock(&journal->lock);
    bool is_overrun = journal->count - reader->next > PS_JOURNAL_EVENTS;
    if (is_overrun)
        reader->next = journal->count - PS_JOURNAL_EVENTS;

    uint64_t i = reader->next;
    for (; i < journal->count; i++) {
        const struct ps_input_event *event = &journal->events[i % PS_JOURNAL_EVENTS];
        if (event->usable_ns - MOST_DISORDER_NS > deadline_ns)
            break;
        if (event->usable_ns > deadline_ns)
            continue;
        if (i >= reader->seen || event->usable_ns > reader->deadline_ns)
            gather(&input, event, deadline_ns, journal->has_flicks);
        reader->next += reader->next == i;
    }
    pthread_mutex_unlock(&journal->lock);
    reader->seen = i;
    reader->deadline_ns = deadline_ns;
    return is_overrun ? (struct ps_input){0} : input;
}
