/* One model on one division of a data set. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/data/features.h"
#include "core/trainer/eval/metrics.h"

/* The gallery or the probes. `people` and `items` list the embeddings' rows, then the refused. */
typedef struct {
    CfMatrix embeddings;
    size_t count;
    int *people;
    size_t *items;
    int *modalities; /* as the model numbers them */
} CfSide;

typedef struct CfSearches CfSearches;

typedef struct {
    const CfDataset *dataset;
    const CfModel *model;
    int probe_modality; /* the data set's; other probes are left out */
    CfClassifier classifier;
    CfSide gallery, probes;
    CfScores *scores;
    CfMetrics *metrics;
    CfSearches *searches; /* NULL, or from cf_decisions_search() in the whole gallery; owned */
} CfTrial;

/* `roles` as from cf_protocol_roles(). Like the daemon, it enrols no face that is too poor. The
 * caller sets the first four fields, and clears the trial, also on failure. */
bool cf_trial_run(CfTrial *trial, const CfFeatures *features, const uint8_t *roles, GError **error);
void cf_trial_clear(CfTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfTrial, cf_trial_clear)
