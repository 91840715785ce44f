#include "core/trainer/fusion/pairing.h"

#include "core/runtime/model/built_in.h"

#include <math.h>

CfMatrix cf_part_directions(const CfPart *part, const CfMatrix *features) {
    CfPart unit = *part;
    unit.weight = 1;
    return cf_part_apply(&unit, features);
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
        projection->weights = cf_matrix_copy(&projection->weights);
    }
    return copy;
}

static int *find_sources(const CfPairing *pairing, const CfModality *probe) {
    const CfSamples *probes = &pairing->probes, *photos = &pairing->photos;
    g_auto(CfMatrix) of_probes =
        cf_part_directions(&probe->parts[CF_GRADIENT_BLOCK], &probes->features);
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
    for (size_t row = 0; row < samples->features.rows; row++)
        samples->subjects[row] = people[samples->subjects[row]];
}

CfPairing cf_pairing_new(const CfSamples *samples, const int *people, int probe_modality,
                         int gallery_modality, const CfModality *probe, const CfModality *gallery) {
    CfPairing pairing = {cf_samples_with(samples, samples->modalities, probe_modality),
                         cf_samples_with(samples, samples->modalities, gallery_modality),
                         .gallery = gallery};
    pairing.sources = find_sources(&pairing, probe);
    join_aliases(&pairing.probes, people);
    join_aliases(&pairing.photos, people);
    return pairing;
}

/* Also sets `places` to each row's number in the result, or to -1. */
static CfSamples rows_of_fold(const CfSamples *samples, const int *folds, int fold, bool inside,
                              int *places) {
    g_autofree int *taken = g_new(int, samples->features.rows);
    int count = 0;
    for (size_t row = 0; row < samples->features.rows; row++) {
        taken[row] = (folds[samples->subjects[row]] == fold) == inside;
        places[row] = taken[row] ? count++ : -1;
    }
    return cf_samples_with(samples, taken, true);
}

CfPairing cf_pairing_of_fold(const CfPairing *pairing, const int *folds, int fold, bool inside) {
    g_autofree int *probe_places = g_new(int, pairing->probes.features.rows);
    g_autofree int *photo_places = g_new(int, pairing->photos.features.rows);
    CfPairing part = {rows_of_fold(&pairing->probes, folds, fold, inside, probe_places),
                      rows_of_fold(&pairing->photos, folds, fold, inside, photo_places),
                      .gallery = pairing->gallery};
    part.sources = g_new(int, part.probes.features.rows);
    for (size_t row = 0; row < pairing->probes.features.rows; row++) {
        int source = pairing->sources[row];
        if (probe_places[row] >= 0)
            part.sources[probe_places[row]] = source < 0 ? -1 : photo_places[source];
    }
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

int *cf_pairing_folds(const CfPairing *pairing, int count, uint32_t seed) {
    const CfSamples *probes = &pairing->probes;
    g_autofree int *of_rows = cf_split_into_folds(probes, count, seed);
    int *folds = g_new(int, probes->subject_count);
    for (int person = 0; person < probes->subject_count; person++)
        folds[person] = -1;
    for (size_t row = 0; row < probes->features.rows; row++)
        folds[probes->subjects[row]] = of_rows[row];
    return folds;
}
