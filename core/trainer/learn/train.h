/* From samples to a model. In order: cf_train_recipe(), measure the samples with it, cf_train(). */
#pragma once

#include "core/trainer/learn/methods.h"

/* The recipe to measure samples with. It checks all the options, so that a mistake shows before
 * any picture is read. `bands` are the names of a capture's bands, with `band_count` 0 where a
 * sample is one picture. The detector is CF_DETECTOR_YUNET, and the caller may change it. */
bool cf_train_recipe(const CfTrainOptions *options, const char *const *bands, int band_count,
                     CfRecipe *recipe, GError **error);

/* A sealed model, which the caller frees, with the modalities of `samples` in their order, each of
 * which needs rows. The same samples and options give the same model. Its notes hold "settings"
 * (name: value), "tuned" (names), "seed", "people", "samples" (modality: count) and, unless
 * calibration is skipped, "held_out" (rank1, and the people in each fold's gallery). */
CfModel *cf_train(const CfSamples *samples, const CfRecipe *recipe, const CfTrainOptions *options,
                  GError **error);
