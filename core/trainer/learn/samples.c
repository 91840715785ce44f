#include "core/trainer/learn/samples.h"

#include <math.h>

CfSamples cf_samples_new(size_t rows, size_t columns) {
    return (CfSamples){.features = cf_matrix_new(rows, columns),
                       .subjects = g_new0(int, rows),
                       .modalities = g_new0(int, rows)};
}

CfSamples cf_samples_like(const CfSamples *parent, size_t rows) {
    CfSamples samples = cf_samples_new(rows, parent->features.columns);
    samples.subject_count = parent->subject_count;
    samples.modality_count = parent->modality_count;
    memcpy(samples.modality_names, parent->modality_names, sizeof samples.modality_names);
    return samples;
}

void cf_samples_clear(CfSamples *samples) {
    cf_matrix_clear(&samples->features);
    g_free(samples->subjects);
    g_free(samples->modalities);
    g_free(samples->origins);
    *samples = (CfSamples){0};
}

static size_t count_label(const CfSamples *samples, const int *labels, int label) {
    size_t count = 0;
    for (size_t row = 0; row < samples->features.rows; row++)
        count += labels[row] == label;
    return count;
}

size_t cf_samples_in_modality(const CfSamples *samples, int modality) {
    return count_label(samples, samples->modalities, modality);
}

int *cf_samples_number_people(const CfSamples *samples, int *people) {
    g_autofree int *ordinals = g_new0(int, samples->subject_count);
    int *numbers = g_new(int, samples->features.rows);
    *people = 0;
    for (size_t row = 0; row < samples->features.rows; row++) {
        int *ordinal = &ordinals[samples->subjects[row]];
        if (!*ordinal)
            *ordinal = ++*people;
        numbers[row] = *ordinal - 1;
    }
    return numbers;
}

int cf_samples_people(const CfSamples *samples) {
    int people;
    g_free(cf_samples_number_people(samples, &people));
    return people;
}

int cf_samples_people_in(const CfSamples *samples, int modality) {
    g_autofree bool *seen = g_new0(bool, samples->subject_count);
    int people = 0;
    for (size_t row = 0; row < samples->features.rows; row++)
        if (samples->modalities[row] == modality && !seen[samples->subjects[row]]) {
            seen[samples->subjects[row]] = true;
            people++;
        }
    return people;
}

CfSamples cf_samples_copy(const CfSamples *samples) {
    size_t rows = samples->features.rows;
    CfSamples copy = *samples;
    copy.features = cf_matrix_copy(&samples->features);
    copy.subjects = g_memdup2(samples->subjects, rows * sizeof(int));
    copy.modalities = g_memdup2(samples->modalities, rows * sizeof(int));
    copy.origins = g_memdup2(samples->origins, rows * sizeof(CfOrigin));
    return copy;
}

CfSamples cf_samples_with(const CfSamples *samples, const int *labels, int label) {
    CfSamples subset = cf_samples_like(samples, count_label(samples, labels, label));
    subset.origins = samples->origins ? g_new(CfOrigin, subset.features.rows) : NULL;
    for (size_t row = 0, next = 0; row < samples->features.rows; row++) {
        if (labels[row] != label)
            continue;
        memcpy(cf_matrix_row(&subset.features, next), cf_matrix_row(&samples->features, row),
               samples->features.columns * sizeof(float));
        if (subset.origins)
            subset.origins[next] = samples->origins[row];
        subset.subjects[next] = samples->subjects[row];
        subset.modalities[next++] = samples->modalities[row];
    }
    return subset;
}

int *cf_permutation(int count, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int *order = g_new0(int, count);
    for (int i = 0; i < count; i++) {
        int other = g_rand_int_range(random, 0, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

int *cf_samples_shuffle_people(const CfSamples *samples, uint32_t seed, int *people) {
    int *places = cf_samples_number_people(samples, people);
    g_autofree int *order = cf_permutation(*people, seed);
    for (size_t row = 0; row < samples->features.rows; row++)
        places[row] = order[places[row]];
    return places;
}

static int training_count(int count, double share) {
    return MAX(1, MIN((int)lround(share * count), count - 1));
}

int *cf_split_by_person(const CfSamples *samples, double share, uint32_t seed) {
    int people;
    int *labels = cf_samples_shuffle_people(samples, seed, &people);
    for (size_t row = 0; row < samples->features.rows; row++)
        labels[row] = labels[row] < training_count(people, share) ? CF_SPLIT_TRAIN : CF_SPLIT_TEST;
    return labels;
}

int *cf_split_within_person(const CfSamples *samples, double share, uint32_t seed) {
    typedef struct {
        int size, taken;
    } Group;
    int rows = (int)samples->features.rows, across = samples->modality_count;
    g_autofree Group *groups = g_new0(Group, (size_t)samples->subject_count * across);
    for (int row = 0; row < rows; row++)
        groups[samples->subjects[row] * across + samples->modalities[row]].size++;

    g_autofree int *order = cf_permutation(rows, seed);
    int *labels = g_new(int, rows);
    for (int i = 0; i < rows; i++) {
        int row = order[i];
        Group *group = &groups[samples->subjects[row] * across + samples->modalities[row]];
        bool trains = group->taken++ < training_count(group->size, share);
        labels[row] = trains ? CF_SPLIT_TRAIN : CF_SPLIT_TEST;
    }
    return labels;
}
