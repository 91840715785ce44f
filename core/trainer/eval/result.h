/* What is kept of one system's trials with one modality of probes and one training size. */
#pragma once

#include "core/trainer/eval/breakdown.h"
#include "core/trainer/learn/train.h"

/* A finished model, or a method that is trained anew for each trial. */
typedef struct {
    const char *name;
    const CfModel *model;
    CfTrainOptions training;
    const CfFeatures *features;
} CfSystem;

enum {
    CF_CMC_RANKS = 20,
    CF_ROC_DECADES = 6,
    CF_ROC_POINTS = 20 * CF_ROC_DECADES + 1,
    CF_SCORE_BARS = 50,
    CF_MAX_MISTAKES = 100,
};

/* A probe for which another person came first; `probe`, `own` and `impostor` are items. */
typedef struct {
    size_t probe, own, impostor;
    CfOutcome outcome;
} CfMistake;

typedef struct {
    size_t train_people, subjects, templates, probes, strangers;
    size_t not_enrolled, probes_refused;
    uint64_t impostor_pairs;
} CfCounts;

typedef struct {
    float low, high;
    double genuine[CF_SCORE_BARS], impostor[CF_SCORE_BARS]; /* shares of each kind */
} CfScoreBars;

typedef struct {
    const CfSystem *system;
    const char *modality; /* of the probes, or NULL where all results have the same */
    double portion;       /* of the training people */
    int runs;
    CfEstimate *estimates; /* one for each figure */
    GArray *breakdown; /* of CfBreakdownRow; NULL where the daemon's decisions are not measured */
    CfEstimate cmc[CF_CMC_RANKS], roc[CF_ROC_POINTS];

    /* Of the first run. */
    CfCounts counts;
    CfScoreBars bars;
    size_t mistake_count;
    CfMistake mistakes[CF_MAX_MISTAKES]; /* by how far the own subject fell behind */
} CfResult;

/* The false match rate at a point of `roc`, rising to 1. */
double cf_roc_rate(int point);

/* `figures` is an array of CfFigure. */
void cf_result_add(CfResult *result, const GArray *figures, const CfTrial *trial);
