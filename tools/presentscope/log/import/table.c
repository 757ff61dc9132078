/* CSV files: splits them into rows with libcsv, and finds the captures among the rows. */
#include "log/import/formats.h"
#include "log/import/tools.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CELLS 4096
#define SEPARATORS ",;\t|"
#define FACT_MARK "//"

static const struct tool *const tools[] = {&presentmon_tool, &mangohud_tool, &afterburner_tool,
                                           &nvidia_app_tool, &mesa_overlay_tool};

/* A row, and the text that its cells point into. */
struct kept_row {
    struct buffer text; /* each cell, followed by a zero */
    char *cells[MOST_CELLS];
    size_t cell_count; /* the empty ones at its end too */
    struct row row;
};

struct table {
    struct intake *intake;
    struct csv_parser parser;
    size_t line, lines_in_cells;
    int separator, last_ending;
    bool is_at_end;

    struct kept_row rows[2], *current, *previous;
    struct kept_row names;
    bool system_comes_next, follows_system; /* MangoHud's */
    size_t last_system_line;

    const struct tool *tool; /* NULL before the names */
    struct capture capture;
    size_t least_cells, rows_taken, rows_left_out;
};

static int find_any_column(const struct row *row, const char *names)
{
    int column = -1;

    while (column < 0 && *names) {
        char name[64];
        int length = (int)strcspn(names, "|");

        snprintf(name, sizeof(name), "%.*s", length, names);
        column = find_column(row, name);
        names += length + (names[length] != '\0');
    }
    return column;
}

static const struct tool *find_tool(const struct row *row, int columns[MOST_COLUMNS_READ])
{
    for (size_t i = 0; i < LENGTH(tools); i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it misreads the constant table. */
        for (size_t k = 0; tools[i]->names[k]; k++)
            columns[k] = find_any_column(row, tools[i]->names[k]);
        if (tools[i]->recognises(columns))
            return tools[i];
    }
    return NULL;
}

/* Quick enough to ask of every row: any tool's row of names has one of these. */
static bool may_be_names(const char *text, size_t size)
{
    static const char *const words[] = {"MsBetween",    "FrameTime", "Framerate",
                                        "frame_timing", "fps",       "PUBusy"};

    for (const char *at = text; at < text + size; at++) {
        for (size_t i = 0; (*at | ' ') >= 'f' && i < LENGTH(words); i++) {
            if ((*at | ' ') == (words[i][0] | ' ') &&
                strncasecmp(at, words[i], strlen(words[i])) == 0)
                return true;
        }
    }
    return false;
}

static void point_to_cells(struct kept_row *kept, size_t line)
{
    char *cell = kept->text.bytes;

    kept->row = (struct row){kept->cells, 0, line};
    for (size_t i = 0; i < kept->cell_count; i++, cell += strlen(cell) + 1) {
        kept->cells[i] = cell;
        kept->row.count = *cell ? i + 1 : kept->row.count;
    }
}

static bool end_capture(struct table *table, bool is_complete)
{
    table->intake->log->complete = is_complete;
    bool fine = table->tool->end(&table->capture);

    warn_of_bad_cells(&table->capture);
    presents_finish(&table->capture.presents);
    table->capture = (struct capture){.intake = table->intake};
    table->tool = NULL;
    return fine;
}

/* What comes before a row of names belongs to the next capture, where cat has joined several. */
static void make_way(struct table *table)
{
    if (table->tool && end_capture(table, true))
        intake_next_log(table->intake);
}

/* `text` holds `count` names, each followed by a zero. */
static void start_capture(struct table *table, const char *text, size_t size, size_t count)
{
    make_way(table);
    table->names.text.size = 0;
    buffer_add(&table->names.text, text, size);
    table->names.cell_count = count;
    point_to_cells(&table->names, table->current->row.line);

    int *columns = table->capture.columns;
    const struct tool *tool = table->tool = find_tool(&table->names.row, columns);
    table->capture.names = tool->names;
    table->rows_taken = table->least_cells = 0;
    for (size_t i = 0; i < tool->numbers; i++) {
        if (columns[i] >= (int)table->least_cells)
            table->least_cells = columns[i] + 1;
    }
    tool->start(&table->capture, &table->names.row);
}

static bool names_the_system(const struct row *row)
{
    return strcasecmp(cell_text(row, 0), "os") == 0 && strcasecmp(cell_text(row, 1), "cpu") == 0;
}

/* Up to 0.4, MangoHud did not name its four columns. */
static void start_if_unnamed(struct table *table, const struct row *row)
{
    static const char names[] = "fps\0cpu_load\0gpu_load\0elapsed";

    if (table->follows_system && row->count == 4 && isdigit((unsigned char)*row->cells[0]))
        start_capture(table, names, sizeof(names), row->count);
}

/* CapFrameX's "//Name=value", whose value is not quoted. */
static void take_fact_row(struct table *table, const struct row *row)
{
    char text[LONGEST_TEXT] = "";

    for (size_t i = 0; i < row->count; i++)
        append(text, sizeof(text), "%s%s", i ? ", " : "", row->cells[i]);
    char *equals = strchr(text, '=');
    if (!equals)
        return;
    make_way(table);
    *equals = '\0';
    table->intake->log->kind = CAPTURE_CAPFRAMEX;
    take_fact(&table->capture, text + strlen(FACT_MARK), equals + 1);
}

static size_t decimals(const char *number)
{
    return strlen(number + strcspn(number, ".,"));
}

/* Of a last row that has no line ending: whether it is shorter than the one before. */
static bool is_cut_short(const struct table *table)
{
    const struct kept_row *row = table->current, *before = table->previous;

    if (table->intake->is_cut_short || row->cell_count < table->least_cells)
        return true;
    if (row->cell_count > table->least_cells || table->rows_taken == 0)
        return false;

    const char *last = row->cells[row->cell_count - 1];
    const char *above =
        before->cell_count < row->cell_count ? "" : before->cells[row->cell_count - 1];
    if (strcmp(last, "NA") == 0)
        return false;
    return decimals(above) ? decimals(last) < decimals(above)
                           : !decimals(last) && strlen(last) < strlen(above);
}

/* A spreadsheet's user may have put formulas to the right of the table, or under it. */
static bool spills_over(const struct table *table, const struct row *row)
{
    return table->separator == ',' && *cell_text(row, (int)table->names.row.count);
}

static void take_data(struct table *table, const struct row *row)
{
    const struct row *names = &table->names.row;
    int key = table->capture.columns[table->tool->key];

    if (key >= 0 && !*cell_text(row, key) && table->current->cell_count >= table->least_cells) {
        if (table->rows_left_out++ == 0)
            intake_warn(table->intake, row->line, "a row without %s is no frame, and was left out",
                        names->cells[key]);
    } else if (table->current->cell_count < table->least_cells) {
        intake_refuse(table->intake, row->line, "the row has %zu cells, and line %zu names %zu",
                      table->current->cell_count, names->line, names->count);
    } else if (spills_over(table, row) && table->rows_taken > 0) {
        /* OCAT's first row may be longer, with a second GPU. */
        intake_refuse(table->intake, row->line,
                      "the row has %zu cells, but line %zu names only %zu; decimal commas need "
                      "semicolons or quotes",
                      row->count, names->line, names->count);
    } else {
        for (size_t i = 0; table->rows_taken == 0 && i < names->count; i++)
            take_fact(&table->capture, names->cells[i], cell_text(row, (int)i));
        table->tool->take(&table->capture, row);
        table->rows_taken++;
    }
}

/* Returns true for a row of data. A row of one cell is a title, a note or a rule. */
static bool take_row(struct table *table, struct row *row)
{
    const struct buffer *text = &table->current->text;
    bool is_system = table->system_comes_next;
    int columns[MOST_COLUMNS_READ] = {0};
    const struct tool *tool =
        may_be_names(text->bytes, text->size) ? find_tool(row, columns) : NULL;

    start_if_unnamed(table, row);
    table->follows_system = is_system;
    table->system_comes_next = names_the_system(row);
    table->last_system_line = table->system_comes_next ? row->line : table->last_system_line;
    if (strncmp(row->cells[0], FACT_MARK, strlen(FACT_MARK)) == 0)
        take_fact_row(table, row);
    else if (tool)
        start_capture(table, text->bytes, text->size, table->current->cell_count);
    else if (table->system_comes_next)
        make_way(table);
    else if (is_system)
        take_mangohud_system(&table->capture, row);
    else if (!table->tool || (table->tool->is_data && !table->tool->is_data(&table->capture, row)))
        return false;
    else if (table->is_at_end && is_cut_short(table)) {
        intake_warn(table->intake, row->line, "the last row is cut short and was left out");
        table->intake->is_cut_short = true;
    } else if (row->count > 1 || table->least_cells == 1) {
        take_data(table, row);
        return true;
    }
    return false;
}

static void on_cell(void *bytes, size_t size, void *state)
{
    struct table *table = state;
    struct kept_row *current = table->current;
    const char *text = bytes ? bytes : "";

    if (table->intake->error)
        return;
    if (current->cell_count == MOST_CELLS || current->text.size + size > LONGEST_LINE) {
        intake_refuse(table->intake, table->line, "the row is longer than 1 MiB or %d cells",
                      MOST_CELLS);
        return;
    }
    if (size >= strlen(BYTE_ORDER_MARK) &&
        memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        /* Each of several joined files may have one. It hides a quotation mark from the parser. */
        text += strlen(BYTE_ORDER_MARK);
        size -= strlen(BYTE_ORDER_MARK);
        if (size >= 2 && text[0] == '"' && text[size - 1] == '"') {
            text++;
            size -= 2;
        }
    }
    for (; size && *text == ' '; size--)
        text++;
    while (size && text[size - 1] == ' ')
        size--;
    /* A file that a crash has cut may end in zeros. */
    size = strnlen(text, size);
    for (const char *at = text; (at = memchr(at, '\n', text + size - at)); at++)
        table->lines_in_cells++;
    buffer_add(&current->text, text, size);
    buffer_add(&current->text, "", 1);
    current->cell_count++;
}

static void on_row(int ending, void *state)
{
    struct table *table = state;
    struct kept_row *current = table->current;
    bool is_rest_of_crlf = ending == '\n' && table->last_ending == '\r' && current->cell_count == 0;

    point_to_cells(current, table->line);
    if (table->is_at_end && table->lines_in_cells)
        intake_refuse(table->intake, table->line, "a quotation mark is never closed");
    if (!table->intake->error && current->row.count && take_row(table, &current->row)) {
        table->current = table->previous;
        table->previous = current;
    }
    table->current->text.size = table->current->cell_count = 0;
    table->line += table->lines_in_cells + !is_rest_of_crlf;
    table->lines_in_cells = 0;
    table->last_ending = ending;
}

static char *trimmed(char *cell)
{
    cell += strspn(cell, "\" " BYTE_ORDER_MARK);
    for (char *end = cell + strlen(cell); end > cell && (end[-1] == '"' || end[-1] == ' ');)
        *--end = '\0';
    return cell;
}

/* The separator of the first line that names a tool's columns, or 0. */
static char find_separator(const char *head, size_t size)
{
    char *copy = strndup(head, size), *lines = copy, found = 0;

    if (!copy)
        fail("out of memory");
    for (char *line; !found && (line = strsep(&lines, "\r\n"));) {
        char *cells[MOST_CELLS], separator = line[strcspn(line, SEPARATORS)];
        struct row row = {cells, 0, 0};
        int columns[MOST_COLUMNS_READ];
        bool may_be_tools = *line != '{' && may_be_names(line, strlen(line));

        for (char *cell; row.count < MOST_CELLS && (cell = strsep(&line, SEPARATORS));)
            cells[row.count++] = trimmed(cell);
        if (names_the_system(&row) || (may_be_tools && find_tool(&row, columns)))
            found = separator ? separator : ',';
    }
    free(copy);
    return found;
}

static bool recognises(const char *head, size_t size)
{
    return find_separator(head, size);
}

static int is_space(unsigned char character)
{
    return character == ' ';
}

static void *start(struct intake *intake, const char *head, size_t size)
{
    struct table *table = allocate(1, sizeof(*table));

    table->intake = table->capture.intake = intake;
    table->line = 1;
    table->current = &table->rows[0];
    table->previous = &table->rows[1];
    csv_init(&table->parser, CSV_REPALL_NL);
    table->separator = (unsigned char)find_separator(head, size);
    csv_set_delim(&table->parser, table->separator);
    csv_set_space_func(&table->parser, is_space);
    csv_set_blk_size(&table->parser, 1 << 16);
    return table;
}

static bool take(void *state, const char *text, size_t size)
{
    struct table *table = state;

    if (csv_parse(&table->parser, text, size, on_cell, on_row, table) != size)
        fail("out of memory");
    if (csv_get_buffer_size(&table->parser) > 2 * LONGEST_LINE)
        intake_refuse(table->intake, table->line,
                      "a cell is longer than 1 MiB, or a quotation mark is never closed");
    return intake_admits(table->intake, table->line, "lines") && !table->intake->error;
}

static bool end(void *state)
{
    struct table *table = state;
    struct intake *intake = table->intake;

    table->is_at_end = true;
    csv_fini(&table->parser, on_cell, on_row, table);
    if (intake->error)
        return false;
    if (!table->tool && table->last_system_line)
        return intake_refuse(intake, table->last_system_line,
                             "this MangoHud log has no line that names its columns");
    if (!table->tool)
        return intake_refuse(intake, table->line - 1,
                             "the file ends before a row that names the columns");
    return end_capture(table, !intake->is_cut_short);
}

static void finish(void *state)
{
    struct table *table = state;

    csv_free(&table->parser);
    presents_finish(&table->capture.presents);
    free(table->rows[0].text.bytes);
    free(table->rows[1].text.bytes);
    free(table->names.text.bytes);
    free(table);
}

const struct format table_format = {recognises, start, take, NULL, end, finish};
