/* Options that several commands share. */
#pragma once

#include "core/cli/command.h"
#include "core/trainer/data/dataset.h"
#include "core/trainer/learn/train.h"

/* --network and --provider. */
extern const GOptionEntry network_options[];
/* --set, --tune, --seed and --detector. */
extern const GOptionEntry training_options[];

const char *chosen_provider(void);

/* A file, `built-in` or `basic`. The caller frees it. */
CfModel *open_model(const char *name, GError **error);

/* What the options above ask of a method; the caller adds the method and its features. */
CfTrainOptions chosen_training(void);
bool training_is_chosen(void);
bool training_recipe(const CfTrainOptions *options, const CfBands *bands, CfRecipe *recipe,
                     GError **error);

/* The manifest's bands if the method takes bands, else none. */
bool bands_for_method(const char *method, const CfManifest *manifest, CfBands *bands,
                      GError **error);
