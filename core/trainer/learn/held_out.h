/* Scores among people whom a model was not trained on, gathered over folds: the evidence for
 * choosing settings and for calibration. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

/* Start from all zero. */
typedef struct {
    GArray *impostors[CF_MAX_MODALITIES][CF_MAX_MODALITIES]; /* floats, at [a][b] for a <= b */
    /* Sums over searches. Each sample searches each other modality that holds its person, or its
     * own modality where the samples have only one. */
    double searches;
    double candidates; /* people in the gallery */
    double firsts;     /* the right person came first */
    double smoothness; /* a rank-1 without steps: the right person's softmax share */
} CfHeldOut;

void cf_held_out_clear(CfHeldOut *held_out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfHeldOut, cf_held_out_clear)

/* Embeds `strangers`, whose modalities are numbered as the checked model's, and adds their scores.
 * At most 512 people and 1,024 rows of each modality take part, so the cost is bounded. */
void cf_held_out_add(CfHeldOut *held_out, const CfModel *model, const CfSamples *strangers);

/* Fills the model's calibration for every pair of modalities. */
void cf_held_out_calibrate(CfHeldOut *held_out, CfModel *model);
