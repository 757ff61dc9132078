#include "system/idling.h"

#include "base/time.h"
#include "core/visibility.h"

/* A video sleeps in its event loop between frames too, and one that it drops is to stay a hitch. */
#define LEAST_FRAMES 2.5
#define SHORTEST_NS (50 * PS_MS)
#define ALWAYS_ENOUGH_NS (100 * PS_MS)

#define TICK_NS (20 * PS_MS)
#define SLOW_TICK_NS (40 * PS_MS)
#define SLOW_AFTER_NS (2 * PS_SECOND)
#define LONGEST_UNSEEN_NS (100 * PS_MS) /* at each end, when our own tick is late */
#define LONGEST_STIR_NS (10 * PS_MS)    /* of CPU time, for an event that draws nothing */
#define LONGEST_BUSY_SERVER_NS (250 * PS_MS)

static int64_t least_idle_ns(int64_t usual_ns)
{
    return ps_clamp((int64_t)(LEAST_FRAMES * (double)usual_ns), SHORTEST_NS, ALWAYS_ENOUGH_NS);
}

bool ps_idling_wants_look(int64_t so_far_ns, int64_t usual_ns)
{
    return 2 * so_far_ns >= least_idle_ns(usual_ns);
}

static void post(struct ps_idling *idling, int64_t end_ns, bool is_ongoing)
{
    idling->post(idling->owner, &(struct ps_idle){(double)idling->begin_ns, (double)end_ns,
                                                  idling->is_hidden, is_ongoing});
}

static void close_span(struct ps_idling *idling, int64_t end_ns)
{
    if (idling->begin_ns && (idling->is_posted || end_ns - idling->begin_ns >= idling->least_ns)) {
        post(idling, end_ns, false);
        idling->frame_idle_ns += end_ns - idling->begin_ns;
        idling->until_ns = end_ns;
    }
    idling->begin_ns = 0;
    idling->is_posted = idling->spans_presents = false;
}

static void confirm(struct ps_idling *idling, int64_t now_ns)
{
    idling->seen_ns = idling->looked_ns = now_ns;
    if (idling->is_posted || now_ns - idling->begin_ns < idling->least_ns)
        return;
    idling->is_posted = true;
    post(idling, now_ns, true);
}

/* It woke at some time between the last two looks. */
static int64_t waking_ns(const struct ps_idling *idling, int64_t now_ns)
{
    int64_t woken_by_ns = idling->looked_ns > idling->seen_ns ? idling->looked_ns : now_ns;
    return idling->seen_ns + ps_min(woken_by_ns - idling->seen_ns, LONGEST_UNSEEN_NS) / 2;
}

/* A server that also draws other windows is often at work, but not for long on end. */
static enum ps_repose allow_for_server(struct ps_idling *idling, struct ps_look look)
{
    if (look.repose != PS_SERVER_BUSY) {
        idling->busy_server_ns = 0;
        return look.repose;
    }
    idling->busy_server_ns = idling->busy_server_ns ? idling->busy_server_ns : look.time_ns;
    if (look.time_ns - idling->busy_server_ns > LONGEST_BUSY_SERVER_NS)
        return PS_BLOCKED;
    return idling->begin_ns && idling->is_hidden ? PS_WITHHELD : PS_AWAITING;
}

void ps_idling_look(struct ps_idling *idling, struct ps_look look)
{
    enum ps_repose repose = allow_for_server(idling, look);
    bool is_idle = repose == PS_AWAITING || repose == PS_WITHHELD;
    bool has_worked = look.cpu_ns - idling->cpu_ns > LONGEST_STIR_NS;
    bool is_first = idling->looked_ns <= look.present_ns;
    bool stirs = repose == PS_AWAKE && idling->looked_ns == idling->seen_ns;

    if (has_worked || !(stirs || (is_idle && idling->is_hidden == (repose == PS_WITHHELD))))
        close_span(idling, waking_ns(idling, look.time_ns));
    if (is_idle && !idling->begin_ns) {
        int64_t from_ns = is_first ? look.present_ns : (idling->looked_ns + look.time_ns) / 2;
        idling->begin_ns =
            ps_max(ps_max(from_ns, look.time_ns - LONGEST_UNSEEN_NS), idling->until_ns);
        idling->is_hidden = repose == PS_WITHHELD;
        idling->least_ns = idling->is_hidden ? PS_LEAST_WITHHELD_NS : least_idle_ns(look.usual_ns);
    }
    idling->looked_ns = look.time_ns;
    if (is_idle) {
        idling->cpu_ns = look.cpu_ns;
        confirm(idling, look.time_ns);
    }
}

void ps_idling_hidden(struct ps_idling *idling, int64_t since_ns, int64_t now_ns)
{
    if (idling->spans_presents != (since_ns != 0))
        close_span(idling, since_ns ? idling->seen_ns : now_ns);
    if (!since_ns)
        return;
    if (!idling->begin_ns) {
        idling->begin_ns = ps_max(since_ns, idling->until_ns);
        idling->is_hidden = idling->spans_presents = true;
        idling->least_ns = SHORTEST_NS;
    }
    confirm(idling, now_ns);
}

void ps_idling_interrupt(struct ps_idling *idling, int64_t instant_ns)
{
    close_span(idling, idling->seen_ns);
    idling->looked_ns = instant_ns;
}

int64_t ps_idling_present(struct ps_idling *idling, int64_t present_ns)
{
    bool was_seen_awake = idling->looked_ns > idling->seen_ns;
    if (!idling->spans_presents)
        close_span(idling, was_seen_awake ? waking_ns(idling, present_ns)
                                          : ps_clamp(present_ns, idling->seen_ns,
                                                     idling->seen_ns + LONGEST_UNSEEN_NS));
    int64_t idle_ns = idling->spans_presents ? INT64_MAX : idling->frame_idle_ns;
    idling->frame_idle_ns = 0;
    return idle_ns;
}

int64_t ps_idling_due(const struct ps_idling *idling, int64_t now_ns, int64_t present_ns)
{
    bool is_recent = now_ns - ps_max(present_ns, idling->begin_ns) < SLOW_AFTER_NS;
    if (idling->spans_presents || !(idling->begin_ns || (idling->until_ns && is_recent)))
        return PS_NEVER;
    return now_ns + (is_recent ? TICK_NS : SLOW_TICK_NS);
}
