#include "writers/checks.h"

#include "writers/comparison.h"
#include "writers/text.h"

#include <stdlib.h>
#include <string.h>

static const struct name result_names[] = {
    [RESULT_PASSED] = {"passed", "ok  "},
    [RESULT_FAILED] = {"failed", "FAIL"},
    [RESULT_INCONCLUSIVE] = {"inconclusive", "?   "},
};

struct check *checks_add(struct checks *checks, const char *subject, const char *name,
                         enum result result, const char *text)
{
    if (checks->strict && result == RESULT_INCONCLUSIVE)
        result = RESULT_FAILED;
    checks->results[result]++;
    checks->items = grow(checks->items, checks->count, sizeof(*checks->items));
    checks->items[checks->count] = (struct check){
        .name = name,
        .subject = make_printable(format_text("%s", subject)),
        .text = make_printable(format_text("%s", text)),
        .result = result,
        .value = NAN,
        .budget = NAN,
    };
    return &checks->items[checks->count++];
}

void checks_finish(struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        free(checks->items[i].subject);
        free(checks->items[i].text);
    }
    free(checks->items);
}

int exit_status_of(const struct checks *checks)
{
    if (checks->results[RESULT_FAILED])
        return EXIT_BREACH;
    return checks->results[RESULT_INCONCLUSIVE] && !checks->lenient ? EXIT_UNDECIDED : EXIT_FINE;
}

void warn_of_checks(const struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        if (check->result != RESULT_PASSED)
            warn("%s: %s: %s", result_names[check->result].key, check->subject, check->text);
    }
}

void print_checks(const struct checks *checks)
{
    static const enum style styles[] = {GOOD, BOLD, BAD};
    const size_t *results = checks->results;

    if (checks->simulated)
        print_simulated_notice();
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        if (i == 0 || strcmp(check->subject, check[-1].subject) != 0)
            puts(check->subject);
        printf("%s%s%s  %s\n", style(styles[check->result]), result_names[check->result].label,
               style(PLAIN), check->text);
    }
    printf("%zu passed, %zu failed", results[RESULT_PASSED], results[RESULT_FAILED]);
    if (results[RESULT_INCONCLUSIVE])
        printf(", %zu inconclusive", results[RESULT_INCONCLUSIVE]);
    putchar('\n');
}

void print_checks_json(const struct checks *checks)
{
    enum result overall = checks->results[RESULT_FAILED]         ? RESULT_FAILED
                          : checks->results[RESULT_INCONCLUSIVE] ? RESULT_INCONCLUSIVE
                                                                 : RESULT_PASSED;
    cJSON *root = cJSON_CreateObject();

    json_add_text(root, "result", result_names[overall].key);
    for (int result = 0; result < RESULT_COUNT; result++)
        json_add_number(root, result_names[result].key, checks->results[result]);
    cJSON_AddBoolToObject(root, "simulated", checks->simulated);

    cJSON *list = cJSON_AddArrayToObject(root, "checks");
    for (const struct check *check = checks->items; check < checks->items + checks->count;
         check++) {
        cJSON *object = json_append_object(list);

        json_add_text(object, "log", check->subject);
        json_add_text(object, "name", check->name);
        json_add_text(object, "result", result_names[check->result].key);
        json_add_number(object, "value", check->value);
        json_add_number(object, "budget", check->budget);
        json_add_text(object, "text", check->text);
        if (check->is_comparison)
            json_add_difference(cJSON_AddObjectToObject(object, "baseline"), &check->difference);
    }
    json_print(root);
}

/* `text` is printable, so markup is all that needs escaping. */
static void write_xml_text(FILE *out, const char *text)
{
    for (; *text; text++)
        fprintf(out, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
}

void write_checks_junit(FILE *out, const struct checks *checks)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"presentscope check%s\" tests=\"%zu\" failures=\"%zu\" "
            "errors=\"0\" skipped=\"%zu\">\n",
            checks->simulated ? " (simulated display)" : "", checks->count,
            checks->results[RESULT_FAILED], checks->results[RESULT_INCONCLUSIVE]);
    for (const struct check *check = checks->items; check < checks->items + checks->count;
         check++) {
        fputs("    <testcase classname=\"", out);
        write_xml_text(out, check->subject);
        fprintf(out, "\" name=\"%s\">\n", check->name);
        if (check->result != RESULT_PASSED) {
            fprintf(out, "      <%s message=\"",
                    check->result == RESULT_FAILED ? "failure" : "skipped");
            write_xml_text(out, check->text);
            fputs("\"/>\n", out);
        }
        fputs("      <system-out>", out);
        write_xml_text(out, check->text);
        fputs("</system-out>\n    </testcase>\n", out);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
}
