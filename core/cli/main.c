#include "config.h"

#include "core/cli/command.h"
#include "core/cli/terminal.h"
#include "core/runtime/base/memory.h"

#include <errno.h>
#include <locale.h>

enum { EXIT_USAGE = 2 };

static const Command *const COMMANDS[] = {&train_command,   &methods_command,   &eval_command,
                                          &inspect_command, &calibrate_command, &import_command,
                                          &synth_command};

static void print_overview(FILE *out) {
    fputs("Usage: crossface COMMAND [OPTION...]\n\n"
          "Trains and evaluates models that match faces across modalities.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(out, "  %-10s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nTry it on drawn faces:\n"
          "  crossface synth faces\n"
          "  crossface train faces/train.csv -o faces.model --method ldsr\n"
          "  crossface eval faces.model --gallery faces/gallery.csv --probe faces/probe.csv\n\n"
          "`crossface COMMAND --help` lists a command's options, and `crossface --version` prints\n"
          "the version.\n",
          out);
}

static GOptionContext *option_context(const Command *command) {
    g_autofree char *name = g_strconcat("crossface ", command->name, NULL);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    for (size_t i = 0; i < G_N_ELEMENTS(command->options) && command->options[i]; i++)
        g_option_context_add_main_entries(context, command->options[i], NULL);
    return context;
}

static bool check_arguments(const Command *command, char **arguments, GError **error) {
    unsigned count = g_strv_length(arguments);
    if (count < command->least_arguments)
        return cf_fail(error, CF_ERROR_INVALID, "%s needs %s", command->name, command->arguments);
    return count <= command->most_arguments ||
           cf_fail(error, CF_ERROR_INVALID, "unexpected argument %s",
                   arguments[command->most_arguments]);
}

static int run(const Command *command, char **words) {
    static char *none[] = {NULL};
    g_auto(GStrv) given = NULL;
    g_auto(GStrv) copy = g_strdupv(words);
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = option_context(command);
    const GOptionEntry rest[] = {LIST_OPTION(G_OPTION_REMAINING, &given, NULL, NULL), {0}};
    g_option_context_add_main_entries(context, rest, NULL);
    if (!g_option_context_parse_strv(context, &copy, &error) ||
        !check_arguments(command, given ? given : none, &error)) {
        print_line(stderr, "crossface: %s; see `crossface %s --help`", error->message,
                   command->name);
        return EXIT_USAGE;
    }
    if (!command->run(given ? given : none, &error)) {
        print_line(stderr, "crossface: %s", error->message);
        return EXIT_FAILURE;
    }
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    print_line(stderr, "crossface: cannot write the output: %s", g_strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, ""); /* numbers keep their decimal points */
    cf_reuse_freed_memory();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("crossface " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (g_str_equal(argv[1], COMMANDS[i]->name))
            return run(COMMANDS[i], argv + 1);
    print_line(stderr, "crossface: %s is not a command; see `crossface --help`", argv[1]);
    return EXIT_USAGE;
}
