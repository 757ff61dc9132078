#include "writers/low_latency.h"

#include "analysis/low_latency.h"
#include "writers/json.h"

/* Less would be lost in the compositor's own deadline. */
#define LEAST_PROSPECT (4 * NS_PER_MS)

static double prospect(const struct log *log, const struct summary *summary)
{
    bool is_untried =
        log->kind == CAPTURE_PRESENTSCOPE && !(log->settings[PS_SETTING_LOW_LATENCY] > 0);
    double gain = is_untried ? low_latency_prospect(summary) : NAN;

    return gain >= LEAST_PROSPECT ? gain : NAN;
}

static struct low_latency_effect effect_in(const struct summary *summary)
{
    return low_latency_effect(frames_if_any_has(summary, FIELD_BIT(UNHELD)));
}

static void say_effect(struct sentence *line, const struct summary *summary,
                       struct low_latency_effect effect)
{
    const char *bound = summary->latency_is_lower_bound ? "at least " : "";
    double gain = effect.unheld - effect.latency;

    if (gain >= NS_PER_MS / 2)
        SAY(*line, "saved an estimated %.0f ms", gain / NS_PER_MS);
    else
        SAY(*line, "saved nothing that could be seen");
    SAY(*line, ": %s%.1f ms from present to display, against %s%.1f in a few frames left alone",
        bound, effect.latency / NS_PER_MS, bound, effect.unheld / NS_PER_MS);
    if (effect.frames < 0.9 * summary->latency.count)
        SAY(*line, "; it acted on %.0f%% of the frames",
            100.0 * effect.frames / summary->latency.count);
    if (!isnan(effect.missed))
        SAY(*line, "; %.0f of %.0f refreshes missed (%.2f%%)", effect.missed, effect.refreshes,
            100 * effect.missed / effect.refreshes);
}

void say_low_latency(struct sentence *line, const struct subject *subject)
{
    struct low_latency_effect effect = effect_in(subject->summary);
    double gain = effect.frames ? NAN : prospect(subject->log, subject->summary);

    if (effect.frames)
        say_effect(line, subject->summary, effect);
    else if (!isnan(gain))
        SAY(*line, "%s would save up to %.0f ms, by an estimate",
            name_setting(subject->log, "low_latency", "1").text, gain / NS_PER_MS);
}

void json_add_low_latency(cJSON *parent, const struct log *log, const struct summary *summary)
{
    struct low_latency_effect effect = effect_in(summary);
    double gain = effect.frames ? NAN : prospect(log, summary);

    if (!effect.frames && isnan(gain))
        return;
    cJSON *object = cJSON_AddObjectToObject(parent, "low_latency");
    json_add_number(object, "would_save_ms", gain / NS_PER_MS);
    json_add_number(object, "frames", effect.frames ? (double)effect.frames : NAN);
    json_add_number(object, "latency_ms", effect.latency / NS_PER_MS);
    json_add_number(object, "saved_ms", (effect.unheld - effect.latency) / NS_PER_MS);
    json_add_number(object, "refreshes", effect.refreshes);
    json_add_number(object, "missed_refreshes", effect.missed);
}
