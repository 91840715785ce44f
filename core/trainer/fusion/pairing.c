#include "core/trainer/fusion/pairing.h"

#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/built_in.h"

#include <math.h>

CfMatrix cf_part_directions(const CfPart *part, const CfMatrix *features) {
    CfPart unit = *part;
    unit.weight = 1;
    return cf_part_apply(&unit, features);
}

CfMatrix cf_part_mean(const CfPart *part, const CfMatrix *features) {
    g_auto(CfMatrix) inputs = cf_matrix_columns(features, part->offset, part->projection.inputs);
    CfMatrix mean = cf_matrix_sum_rows(&inputs);
    cf_scale(mean.values, 1.0f / (float)inputs.rows, mean.columns);
    return mean;
}

void cf_modality_clear(CfModality *modality) {
    for (int p = 0; p < modality->part_count; p++)
        cf_part_clear(&modality->parts[p]);
}

CfModality cf_modality_copy(const CfModality *modality) {
    CfModality copy = *modality;
    for (int p = 0; p < copy.part_count; p++) {
        CfProjection *projection = &copy.parts[p].projection;
        projection->mean = cf_matrix_copy(&projection->mean);
        projection->style = cf_matrix_copy(&projection->style);
        projection->weights = cf_matrix_copy(&projection->weights);
    }
    return copy;
}

static int *find_sources(const CfPairing *pairing) {
    const CfSamples *probes = &pairing->probes, *photos = &pairing->photos;
    g_auto(CfMatrix) of_probes =
        cf_part_directions(&pairing->untrained->parts[CF_GRADIENT_BLOCK], &probes->features);
    g_auto(CfMatrix) of_photos =
        cf_part_directions(&pairing->gallery->parts[CF_GRADIENT_BLOCK], &photos->features);
    int *sources = g_new(int, of_probes.rows);
    for (size_t i = 0; i < of_probes.rows; i++) {
        float best = -INFINITY;
        sources[i] = -1;
        for (size_t j = 0; j < of_photos.rows; j++) {
            if (probes->subjects[i] != photos->subjects[j])
                continue;
            float score = cf_dot(cf_matrix_row(&of_probes, i), cf_matrix_row(&of_photos, j),
                                 of_photos.columns);
            sources[i] = score > best ? (int)j : sources[i];
            best = fmaxf(best, score);
        }
    }
    return sources;
}

static void join_aliases(CfSamples *samples, const int *people) {
    for (size_t row = 0; people && row < samples->features.rows; row++)
        samples->subjects[row] = people[samples->subjects[row]];
}

CfPairing cf_pairing_new(const CfSamples *samples, const int *people, int probe_modality,
                         int gallery_modality, const CfModality *untrained,
                         const CfModality *gallery) {
    CfPairing pairing = {cf_samples_with(samples, samples->modalities, probe_modality),
                         cf_samples_with(samples, samples->modalities, gallery_modality),
                         .gallery = gallery, .untrained = untrained};
    pairing.sources = find_sources(&pairing);
    join_aliases(&pairing.probes, people);
    join_aliases(&pairing.photos, people);
    return pairing;
}

CfPairing cf_pairing_copy(const CfPairing *pairing) {
    return (CfPairing){cf_samples_copy(&pairing->probes), cf_samples_copy(&pairing->photos),
                       g_memdup2(pairing->sources, pairing->probes.features.rows * sizeof(int)),
                       pairing->gallery, pairing->untrained};
}

CfPairing cf_pairing_of_fold(const CfPairing *pairing, const CfFold *fold, CfFoldSide side) {
    const CfSamples *probes = &pairing->probes, *photos = &pairing->photos;
    CfPairing part = {cf_fold_samples(fold, side, probes), cf_fold_samples(fold, side, photos),
                      g_new(int, probes->features.rows), pairing->gallery, pairing->untrained};
    g_autofree int *new_rows = g_new(int, photos->features.rows);
    for (int row = 0, next = 0; row < (int)photos->features.rows; row++)
        new_rows[row] = cf_fold_side(fold, photos->subjects[row]) == side ? next++ : -1;
    for (size_t row = 0, next = 0; row < probes->features.rows; row++)
        if (cf_fold_side(fold, probes->subjects[row]) == side)
            part.sources[next++] = pairing->sources[row] < 0 ? -1 : new_rows[pairing->sources[row]];
    return part;
}

void cf_pairing_clear(CfPairing *pairing) {
    cf_samples_clear(&pairing->probes);
    cf_samples_clear(&pairing->photos);
    g_clear_pointer(&pairing->sources, g_free);
}

int cf_pairing_people(const CfPairing *pairing) {
    g_autofree bool *seen = g_new0(bool, pairing->probes.subject_count);
    int count = 0;
    for (size_t row = 0; row < pairing->probes.features.rows; row++) {
        bool *person = &seen[pairing->probes.subjects[row]];
        count += pairing->sources[row] >= 0 && !*person;
        *person |= pairing->sources[row] >= 0;
    }
    return count;
}
