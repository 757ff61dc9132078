#include "writers/comparison.h"

#include <ctype.h>
#include <strings.h>

const char *difference_label(const struct difference *difference)
{
    return difference->finding == FINDING_NONE ? outcome_names[difference->outcome].label
                                               : finding_names[difference->finding].label;
}

struct sentence describe_more_runs(const struct difference *difference)
{
    double of_a = difference->more_runs[0], of_b = difference->more_runs[1];
    struct sentence need = {""};

    if (isinf(of_a))
        SAY(need, "over %d more runs a side", MOST_MORE_RUNS);
    else if (of_a == of_b)
        SAY(need, "about %.0f more run%s a side", of_a, plural(of_a));
    else if (of_a == 0)
        SAY(need, "about %.0f more run%s", of_b, plural(of_b));
    else if (of_b == 0)
        SAY(need, "about %.0f more run%s of the baseline", of_a, plural(of_a));
    else
        SAY(need, "about %.0f more run%s, and %.0f of the baseline", of_b, plural(of_b), of_a);
    return need;
}

struct sentence describe_interval(const struct difference *difference, enum figure_id id)
{
    /* Adding 0 takes the sign off a zero, which differs between the command and the page. */
    double least = difference->low + 0.0, most = difference->high + 0.0;
    double low = percent_of(difference, least), high = percent_of(difference, most);
    const char *unit = figures[id].unit ? figures[id].unit : "";
    struct sentence interval = {""};

    if (isnan(difference->low))
        return interval;
    /* What neither side had gives no measure of its own doubt. */
    if (least == 0 && most == 0)
        SAY(interval, "none on either side");
    else if (difference->a == 0)
        SAY(interval, "%+.2f to %+.2f %s", least, most, strcmp(unit, "%") == 0 ? "points" : unit);
    else if (fabs(low) < 1e4 && fabs(high) < 1e4)
        SAY(interval, "%+.1f%% to %+.1f%%", low, high);
    else
        SAY(interval, "too wide to give");
    return interval;
}

/* The figure of most weight that has this finding, or -1; `count` is how many have it. */
static int leading_figure(const struct difference *differences, enum finding finding, size_t *count)
{
    int leading = -1;

    *count = 0;
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (differences[id].finding != finding)
            continue;
        ++*count;
        if (leading < 0 || figures[id].weight > figures[leading].weight)
            leading = id;
    }
    return leading;
}

static void say_figure(struct sentence *answer, enum figure_id id)
{
    SAY(*answer, "%c%s", tolower((unsigned char)figures[id].label[0]), figures[id].label + 1);
}

static void say_clear_changes(struct sentence *answer, const struct difference *differences,
                              enum finding finding)
{
    size_t count;
    int id = leading_figure(differences, finding, &count);

    if (id < 0)
        return;
    double percent = percent_of(&differences[id], differences[id].b - differences[id].a);
    SAY(*answer, "%s%s in ", answer->text[0] ? " " : "",
        finding == FINDING_WORSE ? "Worse" : "Better");
    say_figure(answer, id);
    if (!isnan(percent))
        SAY(*answer, " (%+.1f%%)", percent);
    if (count > 1)
        SAY(*answer, " and %zu other figure%s", count - 1, plural(count - 1));
    SAY(*answer, ".");
}

static void say_open_figures(struct sentence *answer, const struct difference *differences)
{
    size_t count, same;
    int id = leading_figure(differences, FINDING_INCONCLUSIVE, &count);
    int settled = leading_figure(differences, FINDING_SAME, &same);

    if (id < 0)
        return;
    if (!answer->text[0] && settled >= 0 && figures[settled].weight > figures[id].weight) {
        SAY(*answer, "No clear difference in ");
        say_figure(answer, settled);
        SAY(*answer, ".");
    }
    struct sentence need = describe_more_runs(&differences[id]);
    SAY(*answer, "%sInconclusive in %zu figure%s: ", answer->text[0] ? " " : "", count,
        plural(count));
    if (differences[id].outcome == OUTCOME_TOO_SHORT)
        SAY(*answer, "with too few frames to tell, ");
    say_figure(answer, id);
    SAY(*answer, " needs %s.", need.text);
}

struct sentence describe_answer(const struct comparison *comparison, size_t index)
{
    const struct difference *differences = comparison->differences[index];
    struct sentence answer = {""};
    bool left_out = false;

    say_clear_changes(&answer, differences, FINDING_WORSE);
    say_clear_changes(&answer, differences, FINDING_BETTER);
    say_open_figures(&answer, differences);
    for (int id = 0; id < FIGURE_COUNT; id++)
        left_out |= is_compared(id) && differences[id].finding == FINDING_NONE &&
                    !(isnan(differences[id].a) && isnan(differences[id].b));
    if (overall_finding(differences) == FINDING_NONE)
        SAY(answer, "Nothing was measured that can be compared.");
    else if (!answer.text[0])
        SAY(answer, "There is no clear difference%s.", left_out ? " in what can be compared" : "");
    return answer;
}

/* A mask of the stages at which the runs that have a latency end it. */
static unsigned stages_of(const struct group *groups, size_t count, bool *differ)
{
    unsigned stages = 0;

    *differ = false;
    for (const struct group *group = groups; group < groups + count; group++) {
        for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
            stages |= isnan(run->values[FIGURE_LATENCY_MEAN]) ? 0 : PS_STAGE_BIT(run->stage);
            *differ |= run->mixed_stages;
        }
    }
    *differ |= (stages & (stages - 1)) != 0;
    return stages;
}

struct sentence describe_stages(const struct group *groups, size_t count)
{
    struct sentence warning = {""};
    bool differ;
    unsigned stages = stages_of(groups, count, &differ);

    if (!differ)
        return warning;
    SAY(warning, "The runs measure to different stages, so their latencies cannot be compared:");
    for (; stages; stages &= stages - 1) {
        enum ps_stage stage = ffs(stages) - 1;

        SAY(warning, " %s%s", stage == PS_STAGE_NONE ? "none" : ps_stage_names[stage],
            stages & (stages - 1) ? "," : ".");
    }
    return warning;
}

void gather_comparison_notes(struct notes *notes, const struct comparison *comparison)
{
    const struct group *groups = comparison->groups;
    bool single = false, sampled = false, partial = false, brief = false, thin = false;
    bool inferred = false, marked = false, of_display = false, of_presents = false, differ;
    unsigned stages = stages_of(groups, comparison->count, &differ);
    size_t runs = 0, estimates = 0, left_out = 0;
    double loading = 0;

    for (const struct group *group = groups; group < groups + comparison->count; group++) {
        single |= group->count == 1;
        left_out += group->left_out;
        for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
            runs++;
            loading = fmax(loading, run->loading);
            estimates += run->latency_is_estimate;
            sampled |= run->sampled;
            partial |= run->bases[FIGURE_GPU_TIME].is_lower_bound;
            thin |= !isnan(run->values[FIGURE_LATENCY_MEAN]) &&
                    covers_few_frames(run->bases[FIGURE_LATENCY_MEAN]);
            marked |= run->input_is_marked;
            inferred |= !run->input_is_marked && !isnan(run->values[FIGURE_INPUT_LATENCY_MEAN]);
            brief |= !run->sampled && run->frames < FRAMES_FOR_LOW_0_1;
            of_display |= run->follows_display;
            of_presents |= !run->follows_display && !run->sampled;
        }
    }
    notes->count = 0;
    if (differ) {
        struct sentence warning = describe_stages(groups, comparison->count);
        add_note(notes, "%s", warning.text);
    } else if (stages) {
        add_note(notes, "Latency runs from present to %s", stage_labels[ffs(stages) - 1]);
    }
    if (estimates == runs)
        add_note(notes, "Latency is an estimate; 'summary' says why");
    else if (estimates)
        add_note(notes, "Latency is an estimate in %zu of the %zu runs; 'summary' says why",
                 estimates, runs);
    if (loading > 0)
        add_note(notes, "Up to %.1f s of loading, with which runs began, is left out",
                 loading / NS_PER_S);
    if (thin)
        add_note(notes, "In some runs, over a tenth of the frames have no latency");
    if (left_out)
        add_note(notes, "Left out as far shorter than the rest: %zu run%s", left_out,
                 plural(left_out));
    if (inferred)
        add_note(notes, "Input latency that is inferred is a lower bound%s",
                 marked ? ", and is not compared with that from latency markers" : "");
    add_note(notes, "The lows are by the %s method%s", low_method_names[comparison->method],
             brief ? "; a 0.1% low of under 1,000 frames rests on the slowest one or two" : "");
    if (of_display && of_presents)
        add_note(notes, "Some runs have no display times, so the lows that are compared are of "
                        "presents in all, and hitches cannot be compared");
    if (sampled)
        add_note(notes, "A log of samples gives only its mean rate. %s", sampled_notice);
    if (partial)
        add_note(notes, "GPU times that leave out untimed batches are not compared");
    add_note(notes,
             "\"No clear difference\" rules out a change of over %g%%, except in a figure that is "
             "near zero",
             comparison->tolerance);
    add_note(notes, "%s",
             single ? "A single run cannot show what varies between launches; give three or more "
                      "a side"
                    : "Each run counts as one sample");
}

void json_add_difference(cJSON *object, const struct difference *difference)
{
    double change = difference->finding == FINDING_NONE ? NAN : difference->b - difference->a;

    json_add_number(object, "a", difference->a);
    json_add_number(object, "b", difference->b);
    json_add_number(object, "difference", change);
    json_add_number(object, "low", difference->low);
    json_add_number(object, "high", difference->high);
    json_add_number(object, "percent", percent_of(difference, change));
    json_add_number(object, "low_percent", percent_of(difference, difference->low));
    json_add_number(object, "high_percent", percent_of(difference, difference->high));
    json_add_text(object, "outcome", outcome_names[difference->outcome].key);
    json_add_text(object, "verdict", finding_names[difference->finding].key);
    if (difference->finding == FINDING_INCONCLUSIVE) {
        json_add_number(object, "more_runs_a", difference->more_runs[0]);
        json_add_number(object, "more_runs_b", difference->more_runs[1]);
    }
}

static void add_differences(cJSON *parent, const struct difference *differences)
{
    cJSON *all = cJSON_AddObjectToObject(parent, "figures");

    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (is_compared(id) && !(isnan(differences[id].a) && isnan(differences[id].b)))
            json_add_difference(cJSON_AddObjectToObject(all, figures[id].key), &differences[id]);
    }
}

static void add_group(cJSON *object, const struct comparison *comparison, size_t index)
{
    const struct group *group = &comparison->groups[index];
    const struct difference *differences = comparison->differences[index];

    json_add_text(object, "name", group->name);
    cJSON *runs = cJSON_AddArrayToObject(object, "runs");
    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        cJSON *item = json_append_object(runs);

        json_add_text(item, "name", run->name);
        json_add_text(item, "path", run->path);
        if (run->sampled)
            cJSON_AddTrueToObject(item, "sampled");
        else
            json_add_number(item, "frames", run->frames);
        cJSON *values = cJSON_AddObjectToObject(item, "values");
        for (int id = 0; id < FIGURE_COUNT; id++)
            json_add_number(values, figures[id].key, run->values[id]);
    }
    cJSON *means = cJSON_AddObjectToObject(object, "means");
    for (int id = 0; id < FIGURE_COUNT; id++)
        json_add_number(means, figures[id].key, differences[id].b);
    if (index == 0)
        return;

    struct sentence answer = describe_answer(comparison, index);
    json_add_text(object, "verdict", finding_names[overall_finding(differences)].key);
    json_add_text(object, "answer", answer.text);
    add_differences(object, differences);
}

cJSON *json_of_comparison(const struct comparison *comparison)
{
    const struct group *groups = comparison->groups;
    cJSON *root = cJSON_CreateObject();
    struct notes notes;

    json_add_number(root, "confidence", CONFIDENCE);
    json_add_number(root, "tolerance_percent", comparison->tolerance);
    json_add_text(root, "lows_method", low_method_names[comparison->method]);
    cJSON_AddBoolToObject(root, "simulated", comparison->simulated);
    if (comparison->count > 1) {
        json_add_number(root, "runs_a", groups[0].count);
        json_add_number(root, "runs_b", groups[1].count);
        cJSON_AddBoolToObject(root, "stages_differ", stages_differ(&groups[0], &groups[1]));
        add_differences(root, comparison->differences[1]);
    }
    cJSON *list = cJSON_AddArrayToObject(root, "groups");
    for (size_t i = 0; i < comparison->count; i++)
        add_group(json_append_object(list), comparison, i);
    gather_comparison_notes(&notes, comparison);
    json_add_notes(root, &notes);
    return root;
}
