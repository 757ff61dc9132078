#include "arguments/options.h"

#include "base/output.h"
#include "base/support.h"
#include "writers/paragraph.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 30
#define FIRST_LONG_FLAG 256

static void list_choices(char *text, size_t size, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++)
        append(text, size, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
}

static void print_flag(const struct flag *flag)
{
    char label[80] = "  ", help[512] = "";

    if (flag->letter)
        append(label, sizeof(label), "-%c, ", flag->letter);
    append(label, sizeof(label), "--%s", flag->name);
    if (flag->argument)
        append(label, sizeof(label), flag->optional ? "[=%s]" : " %s", flag->argument);
    append(help, sizeof(help), "%s%s", flag->help, flag->choices ? ": " : "");
    if (flag->choices)
        list_choices(help, sizeof(help), flag->choices);
    print_labelled(label, HELP_COLUMN, help);
}

static _Noreturn void print_help(const struct command *command, const struct flag *flags,
                                 size_t count)
{
    printf("Usage: presentscope %s %s\n\n", command->name, command->usage);
    print_labelled("", 0, command->description);
    printf("\nOptions:\n");
    for (size_t i = 0; i < count; i++)
        print_flag(&flags[i]);
    print_flag(&(struct flag){"help", NULL, "Show this help", .letter = 'h'});
    printf("\nExamples:\n");
    for (const char *line = command->examples; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");

        printf("  %.*s\n", length, line);
        line += length;
    }
    close_output(stdout, NULL);
    exit(EXIT_FINE);
}

static double parse_number(const struct flag *flag, const char *text)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text || *end || !isfinite(number) || (flag->number && number < 0))
        fail("--%s takes a number%s with no unit; not '%s'", flag->name,
             flag->number ? ", 0 or more," : "", text);
    return number;
}

static int parse_choice(const struct flag *flag, const char *text)
{
    char allowed[256] = "";

    for (int i = 0; flag->choices[i]; i++) {
        if (strcasecmp(flag->choices[i], text) == 0)
            return i;
    }
    list_choices(allowed, sizeof(allowed), flag->choices);
    fail("--%s takes %s; not '%s'", flag->name, allowed, text);
}

void add_repeat(struct repeats *repeats, const char *text, int position)
{
    repeats->items = grow(repeats->items, repeats->count, sizeof(*repeats->items));
    repeats->items[repeats->count++] = (struct repeat){text, position};
}

static bool is_number(const char *text)
{
    char *end;

    return isfinite(strtod(text, &end)) && !*end;
}

static void store(const struct flag *flag, const char *text, int position)
{
    if (flag->or_text)
        *flag->or_text = is_number(text) ? NULL : text;
    if (flag->or_text && *flag->or_text)
        return;
    if (flag->is_set)
        *flag->is_set = true;
    else if (flag->text)
        *flag->text = text;
    else if (flag->number)
        *flag->number = parse_number(flag, text);
    else if (flag->signed_number)
        *flag->signed_number = parse_number(flag, text);
    else if (flag->choice)
        *flag->choice = parse_choice(flag, text);
    else
        add_repeat(flag->repeats, text, position);
}

struct operands parse_flags(const struct command *command, const struct flag *flags, size_t count,
                            int argc, char **argv, bool stop_at_operand)
{
    static struct option *options; /* still within reach when --help or an error exits */
    char letters[32] = "";

    options = allocate(count + 2, sizeof(*options));
    append(letters, sizeof(letters), "%c:h", stop_at_operand ? '+' : '-');
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = &flags[i];
        int argument = flag->optional   ? optional_argument
                       : flag->argument ? required_argument
                                        : no_argument;

        options[i] = (struct option){flag->name, argument, NULL,
                                     flag->letter ? flag->letter : FIRST_LONG_FLAG + (int)i};
        if (flag->letter)
            append(letters, sizeof(letters), "%c%s", flag->letter, flag->argument ? ":" : "");
    }
    options[count] = (struct option){"help", no_argument, NULL, 'h'};

    /* Operands are gathered at the front of argv, over what has been read. */
    struct operands operands = {argv, 0};
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == 'h')
            print_help(command, flags, count);
        if (code == ':')
            fail("%s needs a value; see 'presentscope %s --help'", argv[optind - 1], command->name);
        if (code == '?' && optopt >= FIRST_LONG_FLAG)
            fail("--%s takes no value", flags[optopt - FIRST_LONG_FLAG].name);
        if (code == '?' && optopt > 0)
            fail("unknown option '-%c'; see 'presentscope %s --help'", optopt, command->name);
        if (code == '?')
            fail("unknown option '%s'; see 'presentscope %s --help'", argv[optind - 1],
                 command->name);
        if (code == 1)
            operands.items[operands.count++] = optarg;
        for (size_t i = 0; i < count; i++) {
            if (options[i].val == code)
                store(&flags[i], optarg ? optarg : "1", operands.count);
        }
    }
    while (optind < argc)
        operands.items[operands.count++] = argv[optind++];
    operands.items[operands.count] = NULL;
    free(options);
    return operands;
}
