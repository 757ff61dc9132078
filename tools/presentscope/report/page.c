#include "report/page.h"

#include "base/support.h"
#include "writers/facts.h"
#include "writers/marks_json.h"
#include "writers/settings.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MOST_SEGMENTS 200

static void write_base64(FILE *out, const unsigned char *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t i = 0; i < count; i += 3) {
        unsigned group = 0;

        for (size_t k = i; k < i + 3; k++)
            group = group << 8 | (k < count ? bytes[k] : 0);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(i + k <= count ? digits[group >> (18 - 6 * k) & 63] : '=', out);
    }
}

/* Browsers parse attributes of this size faster than one long one, or any element's text. */
static void write_bytes(FILE *out, const char *name, const unsigned char *bytes, size_t count)
{
    const size_t piece = 49152;

    for (size_t done = 0; done < count; done += piece) {
        fprintf(out, "<div hidden class=\"%s\" data-base64=\"", name);
        write_base64(out, bytes + done, count - done < piece ? count - done : piece);
        fputs("\"></div>\n", out);
    }
}

static void write_pack(FILE *out, struct report *report)
{
    char *plain;
    size_t plain_size;
    FILE *memory = open_memstream(&plain, &plain_size);

    if (!memory)
        fail("out of memory");
    pack_report(memory, report);
    if (ferror(memory) || fclose(memory) != 0)
        fail("out of memory");

    uLongf size = compressBound(plain_size);
    unsigned char *deflated = allocate(size, 1);
    if (compress2(deflated, &size, (const Bytef *)plain, plain_size, Z_BEST_SPEED) != Z_OK)
        fail("out of memory");
    write_bytes(out, "pack", deflated, size);
    free(deflated);
    free(plain);
}

static void add_segments(cJSON *object, const struct report_run *run)
{
    struct segment_walk walk = {.log = &run->log, .window = run->window};
    struct segment segment;
    cJSON *list = NULL;

    for (int i = 0; i < MOST_SEGMENTS && next_segment(&walk, &segment); i++) {
        list = list ? list : cJSON_AddArrayToObject(object, "segments");
        cJSON_AddItemToArray(list, json_of_segment(&run->log, &segment, run->summary.low_method));
    }
}

static cJSON *json_of_run(const struct report_run *run, const char *name)
{
    const struct log *log = &run->log;
    cJSON *object = json_of_header(log);

    json_add_text(object, "name", name);
    json_add_number(object, "group", run->group);
    /* Reports get published, so the folder stays out. */
    json_add_text(object, "file", basename(log->name));
    cJSON *facts = cJSON_AddArrayToObject(object, "log_facts");
    struct sentence settings = describe_settings(log);
    if (settings.text[0])
        cJSON_AddItemToArray(
            facts, cJSON_CreateStringArray((const char *[]){"Settings", settings.text}, 2));
    json_add_facts(facts, FACTS_OF_LOG, &(struct subject){.log = log});
    json_add_marks(object, log);
    add_segments(object, run);
    return object;
}

static void add_vocabulary(cJSON *root)
{
    cJSON *parts = cJSON_AddObjectToObject(root, "budget_parts");
    cJSON *labels = cJSON_AddObjectToObject(root, "figures");
    cJSON *facts = cJSON_AddArrayToObject(root, "facts");
    cJSON *all_metrics = cJSON_AddArrayToObject(root, "metrics");

    json_add_text(root, "simulated_notice", simulated_notice);
    json_add_text(root, "unlike_notice",
                  "The other runs measure latency differently, and cannot be compared with this.");
    for (int part = 0; part < BUDGET_PART_COUNT; part++)
        json_add_text(parts, budget_names[part].key, budget_names[part].label);
    for (const struct fact_row *row = fact_rows; row->label; row++)
        cJSON_AddItemToArray(facts, cJSON_CreateString(row->label));
    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        cJSON *object = json_append_object(all_metrics);

        json_add_text(object, "key", metric->key);
        json_add_text(object, "parent", metric->parent);
        json_add_text(object, "label", metric->label);
        json_add_text(object, "plot", metric->plot);
        json_add_text(object, "legend", metric->legend);
    }
    for (int id = 0; id < FIGURE_COUNT; id++) {
        cJSON *figure = cJSON_AddObjectToObject(labels, figures[id].key);

        json_add_text(figure, "label", figures[id].label);
        json_add_text(figure, "unit", figures[id].unit);
    }
}

/* What no range changes, and the view of the whole report. */
static cJSON *page_data(const struct report *report, const struct group *groups, const char *part)
{
    cJSON *root = cJSON_CreateObject();
    cJSON *names = cJSON_AddArrayToObject(root, "groups");
    cJSON *runs = cJSON_AddArrayToObject(root, "runs");
    const struct report_run *run = report->runs;

    for (const struct group *group = groups; group < groups + report->group_count; group++) {
        cJSON_AddItemToArray(names, cJSON_CreateString(group->name));
        for (size_t i = 0; i < group->count; i++)
            cJSON_AddItemToArray(runs, json_of_run(run++, group->runs[i].name));
    }
    json_add_text(root, "version", PRESENTSCOPE_VERSION);
    json_add_text(root, "part", part);
    add_vocabulary(root);
    cJSON_AddItemToObject(root, "view", report_view(report));
    return root;
}

/* With no '<' in it, nothing from a log can end the element or start another. */
static void write_data(FILE *out, cJSON *data)
{
    char *text = cJSON_PrintUnformatted(data);

    if (!text)
        fail("out of memory");
    fputs("<script type=\"application/json\" id=\"data\">", out);
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
    fputs("</script>\n", out);
    free(text);
    cJSON_Delete(data);
}

void write_report(FILE *out, struct report *report, const struct group *groups, const char *part)
{
    fputs((const char *)page_start, out);
    write_data(out, page_data(report, groups, part));
    fputs((const char *)page_middle, out);
    if (engine_size) {
        write_bytes(out, "engine", engine_code, engine_size);
        write_pack(out, report);
    }
    fputs((const char *)page_end, out);
}
