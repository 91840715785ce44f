/* A command of the crossface program. Its options are parsed into its file's static settings. */
#pragma once

#include "core/runtime/base/error.h"

typedef struct {
    const char *name, *arguments, *summary;
    const char *details; /* shown after the options */
    const GOptionEntry *options[5];
    unsigned least_arguments, most_arguments;
    bool (*run)(char **arguments, GError **error);
} Command;

/* Strings are parsed as file names, which GLib passes on without converting them. */
#define TEXT_OPTION(name, place, value, help)                                                      \
    { name, 0, 0, G_OPTION_ARG_FILENAME, place, help, value }
#define LIST_OPTION(name, place, value, help)                                                      \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, place, help, value }
#define INT_OPTION(name, place, help)                                                              \
    { name, 0, 0, G_OPTION_ARG_INT, place, help, "N" }
#define FLAG_OPTION(name, place, help)                                                             \
    { name, 0, 0, G_OPTION_ARG_NONE, place, help, NULL }
#define OUTPUT_OPTION(place, help)                                                                 \
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, place, help, "MODEL" }

extern const Command train_command, methods_command, eval_command, inspect_command,
    calibrate_command, import_command, synth_command;
