/* Scores among people whom a model was not trained on, gathered over folds, for choosing settings
 * and for calibration.
 *
 * Rank-1 moves in steps, so with a hundred people many settings tie or win by chance. Its soft form
 * is the right person's share of a softmax over the gallery's scores s, whose deviation is d:
 *
 *   1 / sum_j exp((s_j - s_right) / (0.3 d)) */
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
    double rank1;      /* the right person came first */
    double soft_rank1; /* as above */
} CfHeldOut;

void cf_held_out_clear(CfHeldOut *held_out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfHeldOut, cf_held_out_clear)

/* Embeds `strangers`, whose modalities are numbered as the checked model's, and adds their scores.
 * At most 512 people and 1,024 rows of each modality take part, so the cost is bounded. */
void cf_held_out_add(CfHeldOut *held_out, const CfModel *model, const CfSamples *strangers);

/* The fit to one pair of modalities' impostor scores, which it reorders; empty if they are few. */
CfCalibration cf_held_out_calibration(CfHeldOut *held_out, int a, int b);
