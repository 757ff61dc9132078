#include "selection.h"
#include "support.h"
#include "writers/json.h"
#include "writers/paragraph.h"
#include "writers/text.h"
#include "writers/words.h"

#include <stdlib.h>

struct comparison {
    struct side sides[2];
    struct sentence names[2];
    struct difference differences[FIGURE_COUNT];
    enum low_method method;
    bool simulated;
};

static bool is_shown(const struct comparison *comparison, int id)
{
    const struct difference *difference = &comparison->differences[id];

    return figures[id].compared && !(isnan(difference->a) && isnan(difference->b));
}

static void print_json(const struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    cJSON *root = cJSON_CreateObject();

    json_add_number(root, "runs_a", sides[0].count);
    json_add_number(root, "runs_b", sides[1].count);
    json_add_number(root, "confidence", CONFIDENCE);
    json_add_text(root, "lows_method", low_method_names[comparison->method]);
    cJSON_AddBoolToObject(root, "simulated", comparison->simulated);
    cJSON_AddBoolToObject(root, "stages_differ", stages_differ(&sides[0], &sides[1]));

    cJSON *all = cJSON_AddObjectToObject(root, "figures");
    for (int id = 0; id < FIGURE_COUNT; id++) {
        const struct difference *difference = &comparison->differences[id];

        if (!is_shown(comparison, id))
            continue;
        cJSON *object = cJSON_AddObjectToObject(all, figures[id].key);
        json_add_number(object, "a", difference->a);
        json_add_number(object, "b", difference->b);
        if (difference->outcome >= OUTCOME_TOO_SHORT)
            json_add_number(object, "difference", difference->b - difference->a);
        json_add_number(object, "low", difference->low);
        json_add_number(object, "high", difference->high);
        json_add_text(object, "outcome", outcome_names[difference->outcome].key);
    }
    json_print(root);
}

static void print_answer(const struct comparison *comparison)
{
    struct sentence answer = {""};
    bool judged = false, left_out = false;

    for (int outcome = OUTCOME_BETTER; outcome <= OUTCOME_WORSE; outcome++) {
        size_t count = 0;

        for (int id = 0; id < FIGURE_COUNT; id++) {
            judged |= comparison->differences[id].outcome >= OUTCOME_UNCLEAR;
            left_out |= comparison->differences[id].outcome == OUTCOME_NOT_COMPARABLE;
            count += (int)comparison->differences[id].outcome == outcome;
        }
        if (count)
            SAY(answer, "%s %s in %zu figure%s", answer.text[0] ? " and" : "B is",
                outcome_names[outcome].label, count, plural(count));
    }
    if (!judged)
        SAY(answer, "There are too few frames to tell");
    else if (!answer.text[0])
        SAY(answer, "There is no clear difference%s", left_out ? " in what can be compared" : "");
    printf("%s%s.%s\n", style(BOLD), answer.text, style(PLAIN));
}

static void print_cell(double value)
{
    if (isnan(value))
        printf(" %9s", "-");
    else
        printf(" %9.2f", value);
}

static void print_table(const struct comparison *comparison)
{
    printf("\n%-22s %9s %9s %9s  %s\n", "", "A", "B", "B - A", "95% interval");
    for (int id = 0; id < FIGURE_COUNT; id++) {
        const struct difference *difference = &comparison->differences[id];
        enum outcome outcome = difference->outcome;
        char label[64], interval[96] = "";

        if (!is_shown(comparison, id))
            continue;
        snprintf(label, sizeof(label), "%s, %s", figures[id].label, figures[id].unit);
        if (!isnan(difference->low))
            append(interval, sizeof(interval), "%+.2f to %+.2f", difference->low, difference->high);
        printf("%-22s", label);
        print_cell(difference->a);
        print_cell(difference->b);
        print_cell(outcome >= OUTCOME_TOO_SHORT ? difference->b - difference->a : NAN);
        printf("  %-20s %s%s%s\n", interval,
               style(outcome == OUTCOME_BETTER  ? GOOD
                     : outcome == OUTCOME_WORSE ? BAD
                                                : PLAIN),
               outcome_names[outcome].label, style(PLAIN));
    }
    putchar('\n');
}

static void print_text(const struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    struct sentence note = {""};

    if (comparison->simulated)
        print_simulated_notice();
    for (int i = 0; i < 2; i++)
        printf("%c: %s (%zu run%s)\n", 'A' + i, comparison->names[i].text, sides[i].count,
               plural(sides[i].count));
    print_answer(comparison);
    print_table(comparison);

    if (sides[0].runs[0].stage != PS_STAGE_NONE && !stages_differ(&sides[0], &sides[1]))
        SAY(note, "Latency runs from present to %s. ", stage_labels[sides[0].runs[0].stage]);
    SAY(note, "The low is by the %s method. %s", low_method_names[comparison->method],
        sides[0].count == 1 || sides[1].count == 1
            ? "A single run cannot show what varies between launches; give three or more a side."
            : "Each run counts as one sample.");
    print_labelled("", 0, note.text);
}

static int compare(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    int split = -1, method = LOW_PERCENTILE;
    bool json = false, fail_if_worse = false;
    const struct flag flags[] = {
        {"vs", NULL, "Separates the runs of A from those of B", .position = &split},
        {"fail-if-worse", NULL, "Exit with 1 if B is clearly worse in any figure",
         .is_set = &fail_if_worse},
        {"json", NULL, "Print JSON", .is_set = &json},
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
    };
    struct operands logs = parse_flags(&compare_command, flags, LENGTH(flags), argc, argv, false);
    struct comparison comparison = {.method = method};

    if (split < 0 && logs.count == 2)
        split = 1;
    if (split <= 0 || split >= logs.count)
        fail("give two logs or folders, or several logs with --vs between the sides");
    for (int i = 0; i < logs.count; i++) {
        struct sentence *name = &comparison.names[i >= split];

        comparison.simulated |=
            load_side(&comparison.sides[i >= split], logs.items[i], selection, method);
        SAY(*name, "%s%s", name->text[0] ? ", " : "", logs.items[i]);
        make_printable(name->text);
    }
    compare_sides(&comparison.sides[0], &comparison.sides[1], comparison.differences);

    struct sentence stages = describe_stages(&comparison.sides[0], &comparison.sides[1]);
    if (stages.text[0])
        warn("warning: %s", stages.text);
    if (json)
        print_json(&comparison);
    else
        print_text(&comparison);

    bool worse = false;
    for (int id = 0; id < FIGURE_COUNT; id++)
        worse |= comparison.differences[id].outcome == OUTCOME_WORSE;
    free(comparison.sides[0].runs);
    free(comparison.sides[1].runs);
    return worse && fail_if_worse ? EXIT_BREACH : EXIT_FINE;
}

const struct command compare_command = {
    "compare",
    "Tell whether two sets of runs really differ",
    "[OPTION...] A B | A... --vs B...",
    "Shows how B differs from A. Each side is a log, a folder of logs, or several logs. The "
    "intervals allow for neighbouring frames being alike, and hold for all rows at once, so equal "
    "sides are called different at most one time in twenty.",
    "presentscope compare before.jsonl after.jsonl\n"
    "presentscope compare --from 10 high/*.jsonl --vs low/*.jsonl",
    compare,
};
