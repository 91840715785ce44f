#include "core/trainer/learn/fitting.h"

/* How many people appear in `modality`, and how many of them in another one too. */
static int count_people_in(const CfSamples *samples, int modality, int *paired) {
    g_autofree unsigned *seen = g_new0(unsigned, samples->subject_count);
    for (size_t row = 0; row < samples->features.rows; row++)
        seen[samples->subjects[row]] |= 1U << samples->modalities[row];
    int people = *paired = 0;
    for (int subject = 0; subject < samples->subject_count; subject++)
        if (seen[subject] >> modality & 1) {
            people++;
            *paired += seen[subject] != 1U << modality;
        }
    return people;
}

static bool varies(const CfSamples *samples, int modality) {
    const CfMatrix *features = &samples->features;
    for (size_t row = 0, first = SIZE_MAX; row < features->rows; row++) {
        if (samples->modalities[row] != modality)
            continue;
        first = MIN(first, row);
        if (memcmp((const void *)cf_matrix_row(features, row),
                   (const void *)cf_matrix_row(features, first),
                   features->columns * sizeof(float)) != 0)
            return true;
    }
    return false;
}

bool cf_check_samples(const CfMethod *method, const CfSamples *samples, GError **error) {
    int people = cf_samples_people(samples);
    if (people < 2)
        return cf_fail(error, CF_ERROR_INVALID,
                       "training needs at least two people, and the samples show %s",
                       people ? "only one person" : "nobody");
    if (method->needs_two_modalities && samples->modality_count != 2)
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s needs exactly two modalities, and the samples have %d; ldsr, kdsr and "
                       "lda take any number",
                       method->name, samples->modality_count);
    for (int m = 0; m < samples->modality_count; m++) {
        int paired;
        if (count_people_in(samples, m, &paired) < 2)
            return cf_fail(error, CF_ERROR_INVALID, "the modality '%s' needs at least two people",
                           samples->modality_names[m]);
        if (!varies(samples, m))
            return cf_fail(error, CF_ERROR_NUMERIC,
                           "the system is singular: all samples of '%s' are the same",
                           samples->modality_names[m]);
        if (!method->takes_bands && samples->modality_count > 1 && paired < 2)
            return cf_fail(error, CF_ERROR_INVALID,
                           "fewer than two people appear both in '%s' and in another modality; "
                           "give a person the same subject name in each",
                           samples->modality_names[m]);
    }
    return true;
}

CfModel *cf_fit_model(const CfTraining *training, const CfSettings *settings, GError **error) {
    const CfSamples *samples = training->samples;
    g_autoptr(CfProblem) problem = cf_problem_new(samples, training->recipe, settings);
    problem->progress = training->options->progress;
    CfProjection projections[CF_MAX_MODALITIES] = {0};
    bool fitted = training->method->fit(problem, projections, error);

    g_autoptr(CfModel) model = cf_model_new(training->method->name, training->recipe);
    for (int m = 0; m < samples->modality_count; m++) {
        projections[m].inputs = samples->features.columns;
        projections[m].mean = cf_matrix_copy(&problem->means[m]);
        projections[m].renormalize = settings->values[CF_CENTRE];
        cf_model_add_modality(model, samples->modality_names[m], &projections[m]);
    }
    return fitted && cf_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}

void cf_note_samples(const CfSamples *samples, uint32_t seed, cJSON *notes) {
    cJSON_AddNumberToObject(notes, "seed", seed);
    cJSON_AddNumberToObject(notes, "people", cf_samples_people(samples));
    cJSON *counts = cJSON_AddObjectToObject(notes, "samples");
    for (int m = 0; m < samples->modality_count; m++)
        cJSON_AddNumberToObject(counts, samples->modality_names[m],
                                (double)cf_samples_in_modality(samples, m));
}
