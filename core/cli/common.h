/* Options and steps that several commands share. */
#pragma once

#include "core/cli/command.h"
#include "core/trainer/data/features.h"
#include "core/trainer/learn/train.h"

#include <stdio.h>

/* --network and --provider. */
extern const GOptionEntry network_options[];
/* --set, --tune, --seed and --detector. */
extern const GOptionEntry training_options[];

CfModel *open_model(const char *name, GError **error);

/* What the options above ask of a method; the caller adds the method and its features. */
CfTrainOptions chosen_training(void);
bool training_is_chosen(void);
bool training_recipe(const CfTrainOptions *options, const CfBands *bands, CfRecipe *recipe,
                     GError **error);

/* The manifest's bands if the method takes bands, else none. */
bool bands_for_method(const char *method, const CfManifest *manifest, CfBands *bands,
                      GError **error);

/* Measures with progress, and lists the pictures that could not be used. It fails if that is
 * nearly all of a modality, other than in a given gallery or its probes. */
bool measure_dataset(const CfDataset *dataset, CfFeatures *features, size_t count, GError **error);

/* Finds out before long work whether `path` can be written, and that it is not one of the files
 * in `inputs`, which ends in NULL. A NULL path passes. */
bool check_output(const char *path, const char *const *inputs, GError **error);

/* The same for -o, which must be given. */
bool check_model_output(const char *path, const char *source, GError **error);

/* A new private file beside `path`, whose name goes to `temporary`. */
FILE *open_beside(const char *path, char **temporary, GError **error);
