#include "core/runtime/model/drift.h"

#include "core/runtime/feature/network_spec.h"

#include <math.h>
#include <string.h>

enum { AXES = CF_POPULATION_AXES + CF_FAULT_AXES, NETWORK_VALUES = 384 };

/* The networks' part of mean embeddings: of four clusters of clean photos, then of each fault. */
static const int16_t means[AXES][NETWORK_VALUES] = {
#include "core/runtime/model/drift.inc"
};

static float axes[AXES][NETWORK_VALUES];

/* Gram-Schmidt, so that no axis repeats what an earlier one says. */
static void *make_axes(G_GNUC_UNUSED void *unused) {
    for (int a = 0; a < AXES; a++) {
        for (int i = 0; i < NETWORK_VALUES; i++)
            axes[a][i] = means[a][i];
        for (int b = 0; b < a; b++)
            cf_add_scaled(axes[a], -cf_dot(axes[a], axes[b], NETWORK_VALUES), axes[b],
                          NETWORK_VALUES);
        cf_normalize(axes[a], NETWORK_VALUES);
    }
    return NULL;
}

static bool only_centres(const CfModel *model, int block, const char *sha256) {
    const CfModality *photo = &model->modalities[MAX(cf_model_modality(model, "photo", NULL), 0)];
    const CfProjection *projection = &photo->parts[block].projection;
    return photo->part_count == 3 && projection->mean.rows && !projection->weights.rows &&
           g_str_has_prefix(model->recipe.blocks[block].network.sha256, sha256);
}

CfDrift cf_drift_of(const CfModel *model, const float *embedding) {
    CfDrift drift = {0};
    if (model->recipe.block_count != 3 || model->dimension < NETWORK_VALUES ||
        !only_centres(model, 1, "ce53d2c9c08c") || !only_centres(model, 2, "fb143eea0783"))
        return drift;
    static GOnce once = G_ONCE_INIT;
    g_once(&once, make_axes, NULL);
    float length = sqrtf(cf_dot(embedding, embedding, model->dimension));
    const float *networks = embedding + model->dimension - NETWORK_VALUES;
    for (int a = 0; a < CF_POPULATION_AXES; a++)
        drift.population[a] = cf_dot(networks, axes[a], NETWORK_VALUES) / length;
    for (int a = 0; a < CF_FAULT_AXES; a++)
        drift.faults[a] = cf_dot(networks, axes[CF_POPULATION_AXES + a], NETWORK_VALUES) / length;
    return drift;
}
