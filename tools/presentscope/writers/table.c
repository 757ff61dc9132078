#include "writers/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static struct cell *add_cell(struct table *table, char *text, bool is_number)
{
    table->cells = grow(table->cells, table->count, sizeof(*table->cells));
    table->cells[table->count] = (struct cell){text, is_number, PLAIN};
    return &table->cells[table->count++];
}

struct cell *table_add_text(struct table *table, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fail("out of memory");
    va_end(arguments);
    return add_cell(table, make_printable(text), false);
}

void table_add_number(struct table *table, double value)
{
    bool is_csv = table->format == TABLE_CSV;

    add_cell(table,
             isfinite(value) ? format_text("%.*f", is_csv ? 3 : 2, value)
                             : format_text("%s", is_csv ? "" : "-"),
             true);
}

void table_add_change(struct table *table, double value, const char *unit)
{
    if (table->format == TABLE_CSV || !isfinite(value))
        table_add_number(table, value);
    else
        add_cell(table, format_text("%+.*f%s", *unit ? 1 : 2, value, unit), true);
}

void table_end_headings(struct table *table)
{
    table->columns = table->count;
}

void print_as_markdown(const char *text)
{
    for (const char *at = text; *at; at++) {
        bool starts_link = *at == '.' && at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0;
        bool is_markup = strchr("\\`*_[]<>|~&$@#", *at) || (*at == ':' && at[1] != ' ');

        printf("%s%c", is_markup || starts_link ? "\\" : "", *at);
    }
}

/* A spreadsheet may also split at semicolons, and takes what begins like a formula for one. */
static void print_as_csv(const struct cell *cell)
{
    if (cell->is_number || !cell->text[0]) {
        fputs(cell->text, stdout);
        return;
    }
    putchar('"');
    for (const char *at = cell->text; *at; at++) {
        char first = at[strspn(at, " \"")];

        if ((at == cell->text || at[-1] == ';') && first && strchr("=+-@", first))
            putchar('\'');
        printf("%s%c", *at == '"' ? "\"" : "", *at);
    }
    putchar('"');
}

static int width_of(const char *text)
{
    int width = 0;
    wchar_t character;

    for (int length; (length = mbtowc(&character, text, strlen(text))) > 0; text += length)
        width += wcwidth(character);
    return width;
}

static bool holds_numbers(const struct table *table, size_t column)
{
    return table->count > table->columns && table->cells[table->columns + column].is_number;
}

static void print_aligned(const struct table *table)
{
    int *widths = allocate(table->columns, sizeof(*widths)), pending = 0;

    for (size_t i = 0; i < table->count; i++)
        widths[i % table->columns] =
            (int)fmax(widths[i % table->columns], width_of(table->cells[i].text));
    for (size_t i = 0; i < table->count; i++) {
        const struct cell *cell = &table->cells[i];
        size_t column = i % table->columns;
        int room = widths[column] - width_of(cell->text);
        int before = holds_numbers(table, column) ? room : 0;

        /* Spaces wait for the next text, so that no line ends in them. */
        pending += before;
        if (cell->text[0]) {
            printf("%*s%s%s%s", pending, "", cell->style ? style(cell->style) : "", cell->text,
                   cell->style ? style(PLAIN) : "");
            pending = 0;
        }
        pending += room - before + 2;
        if (column + 1 == table->columns) {
            putchar('\n');
            pending = 0;
        }
    }
    free(widths);
}

static void print_markdown(const struct table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        fputs("| ", stdout);
        print_as_markdown(table->cells[i].text);
        fputs((i + 1) % table->columns ? " " : " |\n", stdout);
        for (size_t column = 0; i + 1 == table->columns && column <= i; column++)
            printf("|---%s%s", holds_numbers(table, column) ? ":" : "", column == i ? "|\n" : "");
    }
}

static void print_csv(const struct table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        print_as_csv(&table->cells[i]);
        putchar((i + 1) % table->columns ? ',' : '\n');
    }
}

void table_print(struct table *table)
{
    static void (*const printers[])(const struct table *) = {
        [TABLE_TEXT] = print_aligned, [TABLE_CSV] = print_csv, [TABLE_MARKDOWN] = print_markdown};

    printers[table->format](table);
    table_finish(table);
}

void table_finish(struct table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
}
