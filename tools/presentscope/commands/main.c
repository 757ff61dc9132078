#include "arguments/options.h"
#include "base/output.h"
#include "base/support.h"
#include "log/recovery.h"

#include <locale.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,   &bench_command,  &summary_command, &report_command, &compare_command,
    &check_command, &export_command, &top_command,     &ctl_command,    &doctor_command,
};

static void print_help(FILE *out)
{
    fprintf(out, "Usage: presentscope COMMAND [OPTION...] [ARGUMENT...]\n\n"
                 "Tells when each frame of a Vulkan app reached the screen.\n\nCommands:\n");
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->purpose);
    fprintf(out, "\nOptions:\n"
                 "  --version   Show the version\n"
                 "  -h, --help  Show this help; after a command, that command's\n"
                 "\nExamples:\n"
                 "  presentscope run -- vkcube\n"
                 "  presentscope report -o report.html\n");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    }
    fail("unknown command '%s'; see 'presentscope --help'", name);
}

static bool asks_for_help(const char *word)
{
    static const char *const help_words[] = {"help", "--help", "-h"};

    return find_word(word, help_words, LENGTH(help_words)) >= 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("presentscope %s\n", PRESENTSCOPE_VERSION);
        return EXIT_FINE;
    }
    if (!asks_for_help(argv[0])) {
        const struct command *command = find_command(argv[0]);

        recover_logs((const char *const *)argv + 1, argc - 1, NULL);
        return command->run(argc, argv);
    }
    if (argc > 1 && argv[1][0] != '-' && !asks_for_help(argv[1]))
        return find_command(argv[1])->run(2, (char *[]){argv[1], "--help", NULL});
    print_help(stdout);
    return EXIT_FINE;
}

int main(int argc, char **argv)
{
    /* Logs are UTF-8 and numbers have a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    int status = dispatch(argc - 1, argv + 1);
    if (status == EXIT_FINE)
        close_output(stdout, NULL);
    return status;
}
