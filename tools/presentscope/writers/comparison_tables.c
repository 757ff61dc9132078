#include "writers/comparison_tables.h"

#include "writers/comparison.h"
#include "writers/paragraph.h"
#include "writers/text.h"

struct sheet {
    const struct comparison *comparison;
    enum table_format format;
    enum figure_id columns[FIGURE_COUNT]; /* those that some run measured */
    size_t count;
};

static bool was_measured(const struct comparison *comparison, enum figure_id id)
{
    for (size_t i = 0; i < comparison->count; i++) {
        for (size_t k = 0; k < comparison->groups[i].count; k++) {
            if (!isnan(comparison->groups[i].runs[k].values[id]))
                return true;
        }
    }
    return false;
}

static void add_figure_name(struct table *table, enum figure_id id)
{
    table_add_text(table, "%s, %s", figures[id].label, figures[id].unit);
}

/* Of one run, or the mean of several. */
static void add_value(struct table *table, enum figure_id id, double value, const struct run *runs,
                      size_t count)
{
    bool is_bound = false;

    for (size_t i = 0; i < count; i++)
        is_bound |= runs[i].bases[id].is_lower_bound;
    if (is_bound && !isnan(value) && table->format != TABLE_CSV)
        table_add_text(table, "at least %.2f", value)->is_number = true;
    else
        table_add_number(table, value);
}

static void add_values(struct table *table, const struct sheet *sheet, const struct run *run)
{
    for (size_t i = 0; i < sheet->count; i++)
        add_value(table, sheet->columns[i], run->values[sheet->columns[i]], run, 1);
}

static void add_means(struct table *table, const struct sheet *sheet, size_t index)
{
    const struct group *group = &sheet->comparison->groups[index];

    for (size_t i = 0; i < sheet->count; i++) {
        enum figure_id id = sheet->columns[i];

        add_value(table, id, sheet->comparison->differences[index][id].b, group->runs,
                  group->count);
    }
}

/* The 0.1% low gets no finding, but it does get a difference, where the 1% low can have one. */
static double change_of(const struct difference *differences, enum figure_id id)
{
    enum figure_id judged = id == FIGURE_LOW_0_1 ? FIGURE_LOW_1 : id;

    return differences[judged].finding == FINDING_NONE ? NAN
                                                       : differences[id].b - differences[id].a;
}

static void print_runs(const struct sheet *sheet)
{
    const struct comparison *comparison = sheet->comparison;
    struct table table = {.format = sheet->format};

    table_add_text(&table, "Run");
    for (size_t i = 0; i < sheet->count; i++) {
        if (sheet->format == TABLE_TEXT)
            table_add_text(&table, "%s", figures[sheet->columns[i]].heading);
        else
            add_figure_name(&table, sheet->columns[i]);
    }
    table_end_headings(&table);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct group *group = &comparison->groups[i];

        for (size_t k = 0; k < group->count; k++) {
            table_add_text(&table, "%s", group->runs[k].name);
            add_values(&table, sheet, &group->runs[k]);
        }
        if (group->count > 1) {
            table_add_text(&table, "%s, mean", group->name)->style = BOLD;
            add_means(&table, sheet, i);
        }
    }
    table_print(&table);
    putchar('\n');
}

static void add_finding(struct table *table, const struct difference *difference)
{
    double more = fmax(difference->more_runs[0], difference->more_runs[1]);
    struct sentence label = {""};

    SAY(label, "%s", difference_label(difference));
    if (isinf(more))
        SAY(label, " (over %d more runs)", MOST_MORE_RUNS);
    else if (more > 0)
        SAY(label, " (%.0f more run%s)", more, plural(more));
    table_add_text(table, "%s", label.text)->style = difference->finding == FINDING_BETTER  ? GOOD
                                                     : difference->finding == FINDING_WORSE ? BAD
                                                                                            : PLAIN;
}

static void print_answer(const struct sheet *sheet, size_t index)
{
    const struct group *groups = sheet->comparison->groups;
    struct sentence answer = describe_answer(sheet->comparison, index), line = {""};

    /* Opening with our own word keeps a name from starting a list or a quotation. */
    SAY(line, "For %.300s against %.300s: %s", groups[index].name, groups[0].name, answer.text);
    make_printable(line.text);
    if (sheet->format == TABLE_MARKDOWN) {
        print_as_markdown(line.text);
        fputs("\n\n", stdout);
    } else {
        fputs(style(BOLD), stdout);
        print_labelled("", 0, line.text);
        fputs(style(PLAIN), stdout);
    }
}

static void print_differences(const struct sheet *sheet, size_t index)
{
    static const char *const headings[] = {"Figure", "Difference", "Percent", "95% interval",
                                           "Finding"};
    const struct difference *differences = sheet->comparison->differences[index];
    struct table table = {.format = sheet->format};

    print_answer(sheet, index);
    for (size_t i = 0; i < LENGTH(headings); i++)
        table_add_text(&table, "%s", headings[i]);
    table_end_headings(&table);
    for (size_t i = 0; i < sheet->count; i++) {
        enum figure_id id = sheet->columns[i];
        double change = change_of(differences, id);

        add_figure_name(&table, id);
        table_add_change(&table, change, "");
        table_add_change(&table, percent_of(&differences[id], change), "%");
        table_add_text(&table, "%s", describe_interval(&differences[id], id).text);
        if (is_compared(id))
            add_finding(&table, &differences[id]);
        else
            table_add_text(&table, "not judged");
    }
    table_print(&table);
    putchar('\n');
}

static void start_row(struct table *table, const struct group *group, const char *kind,
                      const char *path)
{
    table_add_text(table, "%s", group->name);
    table_add_text(table, "%s", kind);
    table_add_text(table, "%s", path);
}

static void add_difference_rows(struct table *table, const struct sheet *sheet, size_t index)
{
    static const char *const kinds[] = {"difference", "percent", "low_percent", "high_percent"};
    const struct difference *differences = sheet->comparison->differences[index];
    const struct group *group = &sheet->comparison->groups[index];

    for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
        start_row(table, group, kinds[kind], "");
        for (size_t i = 0; i < sheet->count; i++) {
            const struct difference *difference = &differences[sheet->columns[i]];
            double change = change_of(differences, sheet->columns[i]);
            const double values[] = {change, change, difference->low, difference->high};

            table_add_number(table, kind ? percent_of(difference, values[kind]) : change);
        }
    }
    start_row(table, group, "verdict", "");
    for (size_t i = 0; i < sheet->count; i++) {
        enum figure_id id = sheet->columns[i];

        table_add_text(table, "%s", is_compared(id) ? difference_label(&differences[id]) : "");
    }
}

/* One table and nothing else, so that a spreadsheet can filter it by the kind of row. */
static void print_spreadsheet(const struct sheet *sheet)
{
    const struct comparison *comparison = sheet->comparison;
    struct table table = {.format = TABLE_CSV};

    table_add_text(&table, "group");
    table_add_text(&table, "row");
    table_add_text(&table, "log");
    for (size_t i = 0; i < sheet->count; i++)
        table_add_text(&table, "%s", figures[sheet->columns[i]].key);
    table_end_headings(&table);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct group *group = &comparison->groups[i];

        for (size_t k = 0; k < group->count; k++) {
            start_row(&table, group, "run", group->runs[k].path);
            add_values(&table, sheet, &group->runs[k]);
        }
        start_row(&table, group, "mean", "");
        add_means(&table, sheet, i);
        if (i > 0)
            add_difference_rows(&table, sheet, i);
    }
    table_print(&table);
}

static void print_paths(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct group *group = &comparison->groups[i];

        for (size_t k = 0; k < group->count; k++)
            printf("%s: %s\n", group->runs[k].name, group->runs[k].path);
    }
    putchar('\n');
}

static void print_notes(const struct sheet *sheet)
{
    struct sentence all = {""};
    struct notes notes;

    gather_comparison_notes(&notes, sheet->comparison);
    for (size_t i = 0; i < notes.count; i++)
        SAY(all, "%s%s", i ? " " : "", notes.items[i].text);
    if (sheet->format == TABLE_CSV) {
        warn("%s", all.text);
    } else if (sheet->format == TABLE_MARKDOWN) {
        print_as_markdown(all.text);
        putchar('\n');
    } else {
        print_labelled("", 0, all.text);
    }
}

void print_comparison(const struct comparison *comparison, enum table_format format)
{
    struct sheet sheet = {.comparison = comparison, .format = format};

    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (figures[id].heading && was_measured(comparison, id))
            sheet.columns[sheet.count++] = id;
    }
    if (comparison->simulated && format == TABLE_CSV)
        warn("%s", simulated_notice);
    else if (comparison->simulated && format == TABLE_MARKDOWN)
        printf("**%s**\n\n", simulated_notice);
    else if (comparison->simulated)
        print_simulated_notice();

    if (format == TABLE_CSV) {
        print_spreadsheet(&sheet);
    } else {
        if (format == TABLE_TEXT)
            print_paths(comparison);
        print_runs(&sheet);
        for (size_t i = 1; i < comparison->count; i++)
            print_differences(&sheet, i);
    }
    print_notes(&sheet);
}
