/* From samples to a model. In order: cf_train_recipe(), measure the samples with it, cf_train(). */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

/* All zero asks for the default method with its default settings. */
typedef struct {
    const char *method;   /* NULL: the table's first row; ldsr given features, rtpp given bands */
    const char *features; /* NULL: the method's own */
    const char *network;  /* as for cf_feature_named() */
    const char *provider; /* as for cf_network_open() */
    /* NULL, or NULL-terminated. "xi=0.01" sets a parameter, "xi=0.01,0.1" cross-validates among
     * those values, and "xi=cv" among the parameter's candidates. */
    const char *const *settings;
    bool tune; /* cross-validate every parameter that has candidates and is not in `settings` */
    bool skip_calibration;
    uint32_t seed;
    const CfProgress *progress;
} CfTrainOptions;

enum { CF_MAX_PARAMETERS = 8, CF_MAX_CANDIDATES = 16 };

typedef struct {
    const char *name, *summary;
    double usual, least, most;
    bool whole;
    int candidate_count;
    double candidates[CF_MAX_CANDIDATES];
} CfParameter;

typedef struct CfProblem CfProblem; /* core/trainer/learn/learner.h */

typedef struct {
    const char *name, *summary;
    const char *features; /* the default */
    const CfCrop *crop;   /* of intensity, a value to a pixel; NULL for that feature's usual one */
    bool takes_bands;
    bool needs_two_modalities;
    bool needs_pixels; /* works on rows and columns, so only intensity will do */
    int parameter_count;
    const CfParameter *parameters;

    /* A method either fits one projection for each modality, and leaves the rest to cf_train(), */
    bool (*fit)(const CfProblem *problem, CfProjection *projections, GError **error);
    /* or builds its own recipe, and its whole sealed model with notes and calibration. */
    bool (*recipe)(const char *network, CfRecipe *recipe, GError **error);
    CfModel *(*train)(const CfSamples *samples, const CfRecipe *recipe,
                      const CfTrainOptions *options, GError **error);
} CfMethod;

/* The method table, ending in NULL. */
extern const CfMethod *const cf_methods[];

/* In any letter case; NULL gives the first. The error lists the known names. */
const CfMethod *cf_method_named(const char *name, GError **error);

/* The recipe to measure samples with. It checks all the options, so that a mistake shows before
 * any picture is read. `bands` are the names of a capture's bands, with `band_count` 0 where a
 * sample is one picture. The detector is CF_DETECTOR_YUNET, and the caller may change it. */
bool cf_train_recipe(const CfTrainOptions *options, const char *const *bands, int band_count,
                     CfRecipe *recipe, GError **error);

/* A sealed model with the modalities of `samples` in their order, each of which needs rows. The
 * same samples and options give the same model. Its notes hold "settings" (name: value), "tuned"
 * (names), "seed", "people", "samples" (modality: count) and, unless calibration is skipped,
 * "held_out" (rank1, and the people in each fold's gallery). */
CfModel *cf_train(const CfSamples *samples, const CfRecipe *recipe, const CfTrainOptions *options,
                  GError **error);

/* Adds "seed", "people" and "samples", for a method that builds its own model. */
void cf_note_samples(const CfSamples *samples, uint32_t seed, cJSON *notes);
