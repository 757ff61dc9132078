/* The HUD's verdict, from made-up frames at 100 fps with no samples of the kernel's. */
#include "system/live.h"

#include "base/time.h"
#include "check.h"

struct scene {
    struct ps_live live;
    struct ps_stream stream;
    int64_t now_ns;
    uint64_t number;
};

struct steps {
    int64_t cpu_ms, compile_ms, gpu_ms;
};

/* One step after the other, and then straight to a display without vsync. */
static struct ps_live_verdict play(struct scene *scene, struct steps steps, int frames)
{
    for (int i = 0; i < frames; i++) {
        struct ps_resolved_frame resolved = {.outcome.status = PS_DISPLAYED};
        int64_t jitter_ns = (int64_t)(scene->number * scene->number % 97) * 10 * PS_US;
        int64_t begin_ns = scene->now_ns + (steps.cpu_ms + steps.compile_ms) * PS_MS + jitter_ns;
        scene->now_ns = begin_ns + steps.gpu_ms * PS_MS;
        resolved.frame = (struct ps_frame){.number = scene->number++,
                                           .present = {begin_ns, scene->now_ns},
                                           .mode = PS_MODE_IMMEDIATE};
        resolved.stalls.own[PS_STALL_COMPILE].ns = steps.compile_ms * PS_MS;
        resolved.gpu =
            (struct ps_gpu_work){.span = resolved.frame.present, .busy_ns = steps.gpu_ms * PS_MS};
        resolved.shown_ns = scene->now_ns + PS_MS;
        ps_live_frame(&scene->live, &scene->stream, &resolved);
    }
    return ps_live_verdict(&scene->live, NULL);
}

int main(void)
{
    static struct scene scene = {.stream.facts.stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT),
                                 .now_ns = PS_SECOND};
    const struct steps gpu_bound = {1, 0, 12}, cpu_bound = {12, 0, 1};

    CHECK_EQUAL(play(&scene, gpu_bound, 20).bound, PS_BOUND_UNKNOWN);
    CHECK_EQUAL(play(&scene, gpu_bound, 200).bound, PS_BOUND_GPU);
    CHECK_EQUAL(play(&scene, gpu_bound, 1).hitch_ns, 0);

    struct ps_live_verdict verdict = play(&scene, (struct steps){1, 80, 12}, 1);
    CHECK_NEAR(verdict.hitch_ns, 93 * PS_MS, PS_MS);
    CHECK_EQUAL(verdict.cause, PS_CAUSE_COMPILE);
    play(&scene, gpu_bound, 40);
    CHECK_EQUAL(play(&scene, (struct steps){1, 0, 90}, 1).cause, PS_CAUSE_GPU);
    CHECK_EQUAL(play(&scene, gpu_bound, 40).cause, PS_CAUSE_GPU);
    /* Only the kernel could say that this was work. */
    CHECK_EQUAL(play(&scene, (struct steps){70, 0, 12}, 1).cause, PS_CAUSE_UNKNOWN);

    CHECK_EQUAL(play(&scene, cpu_bound, 200).bound, PS_BOUND_CPU);
    scene.live.is_translated = true;
    CHECK_EQUAL(play(&scene, cpu_bound, 1).bound, PS_BOUND_UNKNOWN);
    return 0;
}
