/* What a training method declares: its name, its parameters, and how it learns. */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

/* All zero asks for the default method with its default settings. */
typedef struct {
    const char *method;   /* NULL: the table's first row; ldsr given features, rtpp given bands */
    const char *features; /* NULL: intensity, or the method's own recipe */
    const char *network;  /* as for cf_feature_named() */
    const char *provider; /* as for cf_network_open() */
    /* NULL, or NULL-terminated. "xi=0.01" sets a parameter, "xi=0.01,0.1" cross-validates among
     * those values, and "xi=cv" among the parameter's candidates. */
    const char *const *settings;
    bool cross_validate; /* every parameter that has candidates and is not in `settings` */
    bool skip_calibration;
    uint32_t seed;
    const CfProgress *progress;
} CfTrainOptions;

enum { CF_MAX_PARAMETERS = 8, CF_MAX_CANDIDATES = 16 };

typedef struct {
    const char *name, *summary; /* for --set and `crossface methods` */
    double default_value, minimum, maximum;
    bool integer;
    int candidate_count;
    double candidates[CF_MAX_CANDIDATES];
} CfParameter;

typedef struct CfProblem CfProblem; /* core/trainer/learn/learner.h */

typedef struct {
    const char *name, *summary;

    const CfCrop *crop; /* of intensity, a value to a pixel; NULL for that feature's usual one */
    bool takes_bands;
    bool needs_two_modalities;
    bool needs_pixels; /* works on rows and columns, so only intensity will do */
    int parameter_count;
    const CfParameter *parameters;

    /* A method either fills in one zeroed projection for each modality, and leaves the rest to
     * cf_train(), which owns them even on failure, */
    bool (*fit)(const CfProblem *problem, CfProjection *projections, GError **error);
    /* or builds its own recipe, and its whole sealed model with notes and calibration. */
    bool (*recipe)(const char *network, CfRecipe *recipe, GError **error);
    CfModel *(*train)(const CfSamples *samples, const CfRecipe *recipe,
                      const CfTrainOptions *options, GError **error);
} CfMethod;
