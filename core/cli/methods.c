#include "core/trainer/learn/methods.h"
#include "core/cli/command.h"

#include <stdio.h>

static void print_parameter(const CfParameter *parameter) {
    g_autofree char *setting = g_strdup_printf("%s=%g", parameter->name, parameter->default_value);
    printf("    %-18s %s%s\n", setting, parameter->summary,
           parameter->candidate_count ? " [cv]" : "");
}

static bool run(G_GNUC_UNUSED char **arguments, G_GNUC_UNUSED GError **error) {
    for (const CfMethod *const *method = cf_methods; *method; method++) {
        printf("%s: %s\n", (*method)->name, (*method)->summary);
        for (int i = 0; i < (*method)->parameter_count; i++)
            print_parameter(&(*method)->parameters[i]);
    }
    puts("\nThe first method is the default. [cv] marks what --tune cross-validates.");
    return true;
}

const Command methods_command = {
    .name = "methods", .summary = "List the training methods and their parameters.", .run = run};
