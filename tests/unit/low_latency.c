/*
 * The planner against a model of a game, a GPU and a screen. Each scenario is also played without
 * it, and with several seeds. An argument prints the figures.
 */
#include "base/memory.h"
#include "base/time.h"
#include "check.h"
#include "pacing/planner.h"
#include "random.h"

#define MOST_FRAMES 16384
#define IMAGES 3
#define IN_FLIGHT 2
#define BATCHES 4
#define WORKER_NS (50 * PS_MS)
#define REFRESH_NS (PS_SECOND / 60)
#define EPOCH_NS (1000 * PS_SECOND)
#define SEEDS 4

/* Times are in milliseconds, and instants in seconds. */
struct phase {
    double from, cpu, gpu, jitter, gpu_jitter;
    double drift;        /* of the CPU's time, each second */
    double spike, every; /* one frame in so many, at random, takes longer */
    double deadline, hz; /* 1 and 60 unless given */
    double tail;         /* the mean of an exponential part */
    double unrest;       /* the deadline is up to this much longer */
    double stalls;       /* the compositor skips one refresh in so many, whatever is waiting */
    double odd;          /* added to every other frame */
    bool is_hidden;
};

struct scenario {
    const char *name;
    struct phase phases[5];
    double judged_from;           /* 4 unless given. It is judged for 30 s */
    double latency, rate, missed; /* the limits: a mean, a share of the plain rate, a percentage */
    double fps;
    double late_times; /* display times are reported up to this much too late */
    bool is_variable, hides_refresh, hides_mode, hides_variability, no_vsync;
    bool restarts; /* a late frame starts the refreshes anew, as in Weston without a display */
    bool submits_early, hides_gpu, hides_ready;
    const char *reason; /* with which it stands back in the end */
};

struct played {
    int64_t start_ns, begin_ns, ready_ns, shown_ns;
    struct ps_result result;
};

struct game {
    const struct scenario *scenario;
    struct random random;
    struct played frames[MOST_FRAMES];
    struct ps_planner planner;
    struct ps_plan plan;
    size_t count, reported;
};

struct figures {
    double latency, first_latency, rate, missed; /* the second is that of the first ten frames */
};

static int64_t from_ms(double ms)
{
    return (int64_t)(ms * 1e6);
}

static double some_of(struct game *game, double most)
{
    return most * (double)random_below(&game->random, 1000) / 1000;
}

static double second_of(int64_t time_ns)
{
    return (double)(time_ns - EPOCH_NS) / 1e9;
}

static const struct phase *phase_at(const struct scenario *scenario, int64_t time_ns)
{
    const struct phase *phase = scenario->phases;
    while (phase + 1 < scenario->phases + PS_COUNT(scenario->phases) && phase[1].from &&
           phase[1].from <= second_of(time_ns))
        phase++;
    return phase;
}

static int64_t refresh_of(const struct phase *phase)
{
    return phase->hz ? (int64_t)(1e9 / phase->hz) : REFRESH_NS;
}

static const struct played *before(const struct game *game, size_t back)
{
    static const struct played none;
    return game->count >= back ? &game->frames[game->count - back] : &none;
}

static void render(const struct game *game, struct played *frame, int64_t cpu_ns, int64_t gpu_ns)
{
    int batches = game->scenario->submits_early ? BATCHES : 1;
    int64_t queued_ns = INT64_MAX;
    frame->ready_ns = before(game, 1)->ready_ns;
    for (int left = batches - 1; left >= 0; left--) {
        int64_t submitted_ns = frame->begin_ns - left * cpu_ns / batches;
        queued_ns = ps_min(queued_ns, ps_max(frame->ready_ns - submitted_ns, 0));
        frame->ready_ns = ps_max(frame->ready_ns, submitted_ns) + gpu_ns / batches;
    }
    if (!game->scenario->hides_ready)
        frame->result.ready_ns = frame->ready_ns;
    if (!game->scenario->hides_ready && !game->scenario->hides_gpu) {
        frame->result.gpu_busy_ns = gpu_ns;
        frame->result.gpu_queued_ns = queued_ns;
    }
}

static void show(struct game *game, struct played *frame)
{
    const struct scenario *scenario = game->scenario;
    const struct phase *phase = phase_at(scenario, frame->ready_ns);
    int64_t refresh_ns = refresh_of(phase), previous_ns = before(game, 1)->shown_ns;
    int64_t time_ns = frame->ready_ns + from_ms(phase->deadline ? phase->deadline : 1);
    if (phase->unrest)
        time_ns += from_ms(some_of(game, phase->unrest));
    if (phase->is_hidden)
        time_ns = ps_max(time_ns, previous_ns + PS_SECOND / 4);
    else if (scenario->is_variable)
        time_ns = ps_max(time_ns, previous_ns + refresh_ns);
    else if (scenario->restarts)
        time_ns = (time_ns > previous_ns + refresh_ns ? frame->ready_ns : previous_ns) + refresh_ns;
    else if (!scenario->no_vsync)
        time_ns = (ps_max(time_ns, previous_ns + 1) + refresh_ns - 1) / refresh_ns * refresh_ns;
    if (phase->stalls && one_in(&game->random, (uint64_t)phase->stalls))
        time_ns += refresh_ns;
    frame->shown_ns = time_ns;
    double late = some_of(game, 1) * some_of(game, 1) * some_of(game, scenario->late_times);
    frame->result.shown_ns = phase->is_hidden ? 0 : time_ns + from_ms(late);
}

static void plan(struct game *game, struct played *frame, int64_t wanted_ns, int64_t held_ns)
{
    const struct scenario *scenario = game->scenario;
    int64_t round_ns = frame->begin_ns / WORKER_NS * WORKER_NS;
    while (game->reported < game->count && game->frames[game->reported].shown_ns < round_ns)
        ps_planner_learn(&game->planner, &game->frames[game->reported++].result);
    struct ps_presenting presenting = {
        .number = game->count,
        .start_ns = wanted_ns,
        .held_ns = held_ns,
        .begin_ns = frame->begin_ns,
        .refresh.duration_ns =
            scenario->hides_refresh ? 0 : refresh_of(phase_at(scenario, frame->begin_ns)),
        .refresh.mode = scenario->is_variable && !scenario->hides_variability ? PS_REFRESH_VARIABLE
                                                                              : PS_REFRESH_UNKNOWN,
        .vsync = scenario->hides_mode ? PS_VSYNC_HIDDEN
                 : scenario->no_vsync ? PS_VSYNC_OFF
                                      : PS_VSYNC_ON,
        .cap_ns = scenario->fps ? 1e9 / scenario->fps : 0,
    };
    game->plan = ps_planner_plan(&game->planner, &presenting);
}

static void play_frame(struct game *game, bool is_planned, int64_t *capped_ns)
{
    const struct scenario *scenario = game->scenario;
    struct played *frame = &game->frames[game->count];
    int64_t now_ns = game->count ? before(game, 1)->begin_ns : EPOCH_NS;
    int64_t wanted_ns = game->plan.rule ? game->plan.start_ns : 0;
    if (scenario->fps && game->plan.rule != PS_START_FOR_REFRESH)
        wanted_ns = ps_max(wanted_ns, *capped_ns + (int64_t)(1e9 / scenario->fps));
    *capped_ns = wanted_ns = ps_max(wanted_ns, now_ns);
    int64_t woken_ns = wanted_ns + (wanted_ns > now_ns ? from_ms(some_of(game, 0.1)) : 0);
    frame->start_ns = ps_max(woken_ns, before(game, IN_FLIGHT)->ready_ns);

    const struct phase *phase = phase_at(scenario, frame->start_ns);
    bool spikes = phase->every && one_in(&game->random, (uint64_t)phase->every);
    int64_t cpu_ns =
        from_ms(phase->cpu + some_of(game, phase->jitter) + phase->spike * spikes +
                phase->drift * (second_of(frame->start_ns) - phase->from) +
                phase->odd * (double)(game->count % 2) - phase->tail * log(1 - some_of(game, 1)));
    struct ps_span acquire = {frame->start_ns + cpu_ns, frame->start_ns + cpu_ns};
    if (!scenario->no_vsync)
        acquire.end_ns = ps_max(acquire.end_ns, before(game, IMAGES - 1)->shown_ns);
    frame->begin_ns = acquire.end_ns;
    frame->result = (struct ps_result){
        .number = game->count, .acquire = acquire, .present = {frame->begin_ns, frame->begin_ns}};
    render(game, frame, cpu_ns, from_ms(phase->gpu + some_of(game, phase->gpu_jitter)));
    show(game, frame);
    if (is_planned)
        plan(game, frame, wanted_ns, game->plan.rule ? wanted_ns - now_ns : 0);
    game->count++;
}

static struct figures play(struct game *game, const struct scenario *scenario, uint64_t seed,
                           bool is_planned)
{
    memset(game, 0, sizeof(*game));
    game->scenario = scenario;
    game->random.state = seed;
    double from = scenario->judged_from ? scenario->judged_from : 4, frames = 0, latency = 0;
    double missed = 0, first_latency = 0;
    for (int64_t capped_ns = 0; second_of(before(game, 1)->start_ns) < from + 30;) {
        CHECK(game->count < MOST_FRAMES);
        play_frame(game, is_planned, &capped_ns);
        const struct played *frame = before(game, 1);
        if (second_of(frame->start_ns) < from)
            continue;
        double refresh_ns = (double)refresh_of(phase_at(scenario, frame->start_ns));
        double due = scenario->fps ? ceil(1e9 / scenario->fps / refresh_ns - 0.01) : 1;
        double took = round((double)(frame->shown_ns - before(game, 2)->shown_ns) / refresh_ns);
        frames++;
        latency += (double)(frame->shown_ns - frame->start_ns) / 1e6;
        missed += fmax(took - due, 0) * refresh_ns / 1e9;
        first_latency = frames <= 10 ? latency / frames : first_latency;
    }
    return (struct figures){latency / frames, first_latency, frames / 30, 100 * missed / 30};
}

#define LIGHT .cpu = 2, .gpu = 2
#define SMOOTH .rate = 0.995, .missed = 0.5
#define SLOW .rate = 0.98, .missed = 100

// clang-format off
static const struct scenario scenarios[] = {
    {"steady", {{LIGHT}}, .latency = 7, SMOOTH},
    {"CPU and GPU overlap", {{.cpu = 10, .gpu = 10}}, .latency = 23, SMOOTH},
    {"nearly full", {{.cpu = 15.5, .gpu = 15.5}}, .latency = 34, SMOOTH},
    {"jitter", {{LIGHT, .jitter = 4, .gpu_jitter = 2}}, .latency = 13, SMOOTH},
    {"jitter past the refresh", {{.cpu = 9, .gpu = 4, .jitter = 10}}, .latency = 32, SMOOTH},
    {"a long tail", {{LIGHT, .tail = 1}}, .latency = 14, SMOOTH},
    {"alternating", {{LIGHT, .odd = 8}}, .latency = 16, SMOOTH},
    {"drift up", {{LIGHT, .drift = 0.35}}, .latency = 13.5, SMOOTH},
    {"drift down", {{.cpu = 14, .gpu = 2, .drift = -0.35}}, .latency = 13, SMOOTH},
    {"spikes", {{LIGHT, .spike = 6, .every = 30}}, .latency = 15, SMOOTH},
    {"rare spikes", {{LIGHT, .spike = 6, .every = 200}}, .latency = 15, SMOOTH},
    {"small spikes", {{LIGHT, .spike = 2, .every = 120}}, .latency = 9, SMOOTH},
    {"tall spikes", {{LIGHT, .spike = 20, .every = 40}}, .latency = 32, SMOOTH},
    {"jumps", {{LIGHT}, {10, .cpu = 9, .gpu = 5}, {18, .cpu = 2, .gpu = 2}, {26, .cpu = 4, .gpu = 12}},
     .latency = 14, SMOOTH},
    {"240 Hz", {{.cpu = 1, .gpu = 1, .jitter = 0.5, .hz = 240}}, .latency = 5, SMOOTH},
    {"to 144 Hz", {{LIGHT}, {5, LIGHT, .hz = 144}}, .judged_from = 7, .latency = 7, SMOOTH},

    {"a deadline", {{LIGHT, .deadline = 7}}, .latency = 13, SMOOTH},
    {"next to no deadline", {{LIGHT, .tail = 0.5, .deadline = 0.05}}, .latency = 9, SMOOTH},
    {"a deadline with jitter", {{LIGHT, .jitter = 4, .deadline = 7}}, .latency = 18, SMOOTH},
    {"a deadline past a refresh", {{LIGHT, .deadline = 22}}, .latency = 28, SMOOTH},
    {"a deadline that restarts", {{LIGHT, .deadline = 9}}, .latency = 15, SMOOTH, .restarts = true},
    {"the same, and longer", {{LIGHT, .deadline = 11}}, .latency = 17, SMOOTH, .restarts = true},
    {"a deadline that comes", {{LIGHT}, {8, LIGHT, .deadline = 7}}, .latency = 14, SMOOTH},
    {"a deadline that goes", {{LIGHT, .deadline = 7}, {3, LIGHT}},
     .judged_from = 7, .latency = 7, SMOOTH},
    {"a slow frame when it has gone",
     {{LIGHT, .deadline = 7}, {3, LIGHT}, {3.5, .cpu = 6, .gpu = 2}, {3.517, LIGHT}},
     .judged_from = 3, .latency = 13, .rate = 1, .missed = 0.01},
    {"a deadline that varies", {{LIGHT, .deadline = 2, .unrest = 4}}, .latency = 13, SMOOTH},
    {"the same, with a long tail", {{LIGHT, .tail = 0.5, .deadline = 2, .unrest = 1}},
     .latency = 12, SMOOTH},
    {"a compositor that stalls", {{LIGHT, .stalls = 60}}, .latency = 25, SLOW},
    {"the same, often", {{LIGHT, .stalls = 12}}, .latency = 55, .rate = 0.97, .missed = 100},

    {"after a hitch", {{LIGHT}, {5, .cpu = 300, .gpu = 2}, {5.1, LIGHT}},
     .judged_from = 7.3, .latency = 7, SMOOTH},
    {"after the compositor's", {{LIGHT}, {5, LIGHT, .deadline = 13}, {5.3, LIGHT}},
     .judged_from = 7.3, .latency = 7, SMOOTH},
    {"after two long stalls", {{LIGHT}, {5, LIGHT, .deadline = 100}, {5.02, LIGHT},
     {15, LIGHT, .deadline = 100}, {15.02, LIGHT}}, .judged_from = 17.2, .latency = 8, SMOOTH},
    {"after a stumble", {{LIGHT}, {5, .cpu = 25, .gpu = 2}, {5.02, LIGHT}},
     .judged_from = 7, .latency = 7, SMOOTH},
    {"right after a near miss", {{LIGHT}, {5, .cpu = 3.3, .gpu = 2}, {5.017, LIGHT}},
     .judged_from = 5.017, .latency = 8, SMOOTH},
    {"after two lone spikes", {{LIGHT}, {5, .cpu = 4, .gpu = 2}, {5.02, LIGHT},
     {8, .cpu = 4, .gpu = 2}, {8.02, LIGHT}}, .judged_from = 8.6, .latency = 7, SMOOTH},
    {"after a GPU hitch", {{LIGHT}, {5, .cpu = 2, .gpu = 200}, {5.02, LIGHT}},
     .judged_from = 7.2, .latency = 7, SMOOTH},
    {"after loading", {{LIGHT}, {5, .cpu = 1, .gpu = 1, .jitter = 60, .gpu_jitter = 20},
     {15, LIGHT}}, .judged_from = 17, .latency = 7.5, SMOOTH},
    {"after light loading", {{LIGHT}, {5, .cpu = 1, .gpu = 1, .jitter = 24}, {15, LIGHT}},
     .judged_from = 17, .latency = 7, SMOOTH},
    {"after hiding", {{LIGHT}, {5, LIGHT, .is_hidden = true}, {15, LIGHT}}, .judged_from = 17.5,
     .latency = 7, SMOOTH},
    {"after a GPU-bound scene", {{LIGHT}, {5, .cpu = 4, .gpu = 40}, {15, LIGHT}},
     .judged_from = 17, .latency = 7, SMOOTH},

    {"GPU-bound", {{.cpu = 4, .gpu = 20}}, .latency = 35, SLOW},
    {"GPU-bound, jitter", {{.cpu = 4, .gpu = 20, .gpu_jitter = 4}}, .latency = 41, SLOW},
    {"just GPU-bound", {{.cpu = 4, .gpu = 16.4}}, .latency = 39, SMOOTH},
    {"GPU-bound, no vsync", {{.cpu = 4, .gpu = 20}}, .latency = 26, SLOW, .no_vsync = true},
    {"the same with jitter", {{.cpu = 3, .gpu = 18, .jitter = 2, .gpu_jitter = 4}},
     .latency = 29, SLOW, .no_vsync = true},
    {"early submits", {{.cpu = 12, .gpu = 20}}, .latency = 25, SLOW, .no_vsync = true,
     .submits_early = true},
    {"the same without GPU times", {{.cpu = 12, .gpu = 20}}, .latency = 34, SLOW, .no_vsync = true,
     .submits_early = true, .hides_gpu = true},
    {"GPU-bound, then lighter", {{.cpu = 2, .gpu = 40}, {5, .cpu = 2, .gpu = 8}},
     .judged_from = 7, .latency = 12, SLOW,
     .no_vsync = true},

    {"variable", {{LIGHT}}, .latency = 5.5, .rate = 0.98, .missed = 0.5, .is_variable = true},
    {"variable, jitter", {{LIGHT, .jitter = 4}}, .latency = 9.5, .rate = 0.98, .missed = 0.5,
     .is_variable = true},
    {"variable, GPU-bound", {{.cpu = 4, .gpu = 20}}, .latency = 26, SLOW, .is_variable = true},
    {"variable, composited later", {{.cpu = 1, .gpu = 1, .hz = 240}, {3, .cpu = 1, .gpu = 1, .hz = 240,
     .deadline = 6}}, .latency = 9, .rate = 0.98, .missed = 0.5, .is_variable = true},
    {"variable, untold", {{LIGHT, .deadline = 3}}, .latency = 8, .rate = 0.98, .missed = 0.5,
     .is_variable = true, .hides_variability = true},

    {"capped at 30", {{LIGHT, .jitter = 4}}, .latency = 11, SMOOTH, .fps = 30},
    {"capped at 30, heavy", {{.cpu = 20, .gpu = 20}}, .latency = 43, SMOOTH, .fps = 30},
    {"capped at 50", {{LIGHT}}, .latency = 7, SMOOTH, .fps = 50},
    {"capped at 60", {{LIGHT}}, .latency = 7, SMOOTH, .fps = 60},
    {"capped at 100", {{LIGHT}}, .latency = 7, SMOOTH, .fps = 100},

    {"no ready times", {{.cpu = 2, .gpu = 6}}, .latency = 11, SMOOTH, .hides_ready = true},
    {"no ready times, GPU-bound", {{.cpu = 4, .gpu = 20}}, .latency = 60, SLOW,
     .hides_ready = true},
    {"present waits", {{LIGHT}}, .latency = 7, SMOOTH, .hides_refresh = true, .late_times = 2},
    {"the same, to 120 Hz", {{LIGHT}, {5, LIGHT, .hz = 120}},
     .judged_from = 9, .latency = 7, SMOOTH,
     .hides_refresh = true},
    {"hidden vsync", {{LIGHT}}, .latency = 7, SMOOTH, .hides_mode = true},

    {"hidden lack of vsync", {{.cpu = 5, .gpu = 2}}, .latency = 8.1, .rate = 1, .missed = 100,
     .hides_mode = true, .no_vsync = true, .reason = "own work"},
    {"CPU-bound", {{.cpu = 22, .gpu = 5}}, .latency = 37, .rate = 1, .missed = 100,
     .reason = "own work"},
    {"capped without vsync", {{LIGHT}}, .latency = 5.1, .rate = 1, .missed = 100, .fps = 100,
     .no_vsync = true, .reason = "cap already"},
};
// clang-format on

static bool keeps_to(const struct scenario *scenario, const struct game *game, struct figures got,
                     struct figures plain)
{
    const char *reason = game->plan.reason;
    return got.latency <= scenario->latency && got.missed < scenario->missed &&
           (!scenario->judged_from || got.first_latency <= scenario->latency) &&
           got.rate >= scenario->rate * plain.rate - 0.04 &&
           got.rate <= (scenario->fps ? scenario->fps + 0.1 : INFINITY) &&
           (!scenario->reason || (reason && strstr(reason, scenario->reason)));
}

int main(int count, char **arguments)
{
    static struct game game;
    int seeds = count > 1 ? atoi(arguments[1]) : SEEDS, failures = 0;
    for (const struct scenario *each = scenarios; each < scenarios + PS_COUNT(scenarios); each++) {
        for (int seed = 1; seed <= seeds; seed++) {
            struct figures plain = play(&game, each, (uint64_t)seed, false);
            struct figures got = play(&game, each, (uint64_t)seed, true);
            bool passes = keeps_to(each, &game, got, plain);
            failures += !passes;
            if (!passes || (count > 1 && seed == 1))
                printf("%s %-27s seed %d: %5.1f ms (%.1f at first) for %5.1f, %6.2f fps for %6.2f, "
                       "%.2f%% missed "
                       "for %.2f\n",
                       passes ? "    " : "FAIL", each->name, seed, got.latency, got.first_latency,
                       plain.latency, got.rate, plain.rate, got.missed, plain.missed);
        }
    }
    return failures != 0;
}
