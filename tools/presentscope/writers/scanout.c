#include "writers/scanout.h"

static void say_share(struct sentence *line, size_t count, size_t total, const char *label)
{
    if (count)
        SAY(*line, "%s%.1f%% %s", line->text[0] ? ", " : "", printed_percent(count, total), label);
}

struct sentence describe_scanout(const struct summary *summary)
{
    static const char *const labels[PS_SCANOUT_COUNT] = {
        [PS_SCANOUT_DIRECT] = "direct scanout",
        [PS_SCANOUT_COMPOSITED] = "composited",
        [PS_SCANOUT_COPIED] = "copied by the X server",
    };
    const size_t *tearing = summary->tearing;
    size_t shown = summary->span.count - summary->statuses[PS_DISCARDED];
    size_t known = shown - summary->scanouts[PS_SCANOUT_UNKNOWN];
    struct sentence line = {""};

    for (int way = PS_SCANOUT_DIRECT; way < PS_SCANOUT_COUNT; way++)
        say_share(&line, summary->scanouts[way], known, labels[way]);
    if (known && known < 0.9 * shown)
        SAY(line, " (of the %zu frames for which it is known)", known);

    const char *separator = line.text[0] ? "; " : "";
    if (tearing[PS_TORN])
        SAY(line, "%s%zu frame%s torn", separator, tearing[PS_TORN], plural(tearing[PS_TORN]));
    else if (tearing[PS_WHOLE] && tearing[PS_WHOLE] >= known)
        SAY(line, "%sno tearing", separator);
    return line;
}

struct sentence describe_estimates(struct span span)
{
    static const char *const meanings[PS_ESTIMATE_COUNT + 1] = {
        [PS_ESTIMATE_COPY] = "the time is that of the X server's copy, after which the GPU or a "
                             "compositor may still have had work to do",
        [PS_ESTIMATE_XWAYLAND] = "Xwayland tells only when the compositor took a frame, which "
                                 "can be refreshes before the display; a full-screen game with "
                                 "vsync is usually measured, and a Wayland client always",
        [PS_ESTIMATE_ARRIVAL] = "a frame that waits for no vblank gets no time, so it is when "
                                "the news of it arrived",
        [PS_ESTIMATE_PREDICTION] = "gamescope gives the vblank that it aims for, so one that it "
                                   "misses does not show",
        [PS_ESTIMATE_READY] = "a frame that tears gets no time, so it is when its image was ready",
        [PS_ESTIMATE_RELEASE] = "the time is when the compositor gave the previous image back",
        [PS_ESTIMATE_COUNT] = "the log says so, for a reason that this version does not know",
    };
    size_t counts[PS_ESTIMATE_COUNT + 1] = {0}, timed = 0;
    struct sentence line = {""};

    for (size_t i = 0; i < span.count; i++) {
        bool is_timed = !isnan(span.frames[i].latency);

        counts[span.frames[i].estimate] += is_timed;
        timed += is_timed;
    }
    for (int kind = PS_NO_ESTIMATE + 1; kind <= PS_ESTIMATE_COUNT; kind++) {
        if (!counts[kind])
            continue;
        SAY(line, "%s", line.text[0] ? "; " : "");
        if (counts[kind] < timed)
            SAY(line, "for %zu of %zu frames, ", counts[kind], timed);
        SAY(line, "%s", meanings[kind]);
    }
    return line;
}
