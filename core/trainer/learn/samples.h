/* Labelled features, which are all that a learner sees, and seeded ways to divide them. */
#pragma once

#include "core/runtime/linalg/matrix.h"
#include "core/runtime/model/recipe.h"

#include <stdint.h>

/* Where a row was measured, for a learner that needs the pixels. It borrows the path. */
typedef struct {
    const char *path;
    CfFace face;
} CfOrigin;

/* A row of `features` for each sample. With bands, a row is a whole capture, and there is one
 * modality, named after them. A subset keeps its parent's numbering and counts, so a subject or a
 * modality may have no row. The caller clears every CfSamples that a function returns. */
typedef struct {
    CfMatrix features;
    int *subjects;     /* for each row, below subject_count */
    int *modalities;   /* for each row, below modality_count */
    CfOrigin *origins; /* for each row; NULL where the features are of no pictures */
    int subject_count, modality_count;
    char modality_names[CF_MAX_MODALITIES][CF_NAME_SIZE];
} CfSamples;

/* Zeroed; the caller fills in the rows, the counts and the names. */
CfSamples cf_samples_new(size_t rows, size_t columns);
/* Zeroed rows, with the columns, counts and names of `parent`. */
CfSamples cf_samples_like(const CfSamples *parent, size_t rows);
void cf_samples_clear(CfSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfSamples, cf_samples_clear)

/* How many subjects have a row, or one in that modality. */
int cf_samples_people(const CfSamples *samples);
int cf_samples_people_in(const CfSamples *samples, int modality);

/* For each row, its person numbered from 0 without gaps; release it with g_free(). */
int *cf_samples_number_people(const CfSamples *samples, int *people);

/* How many rows a modality has. */
size_t cf_samples_in_modality(const CfSamples *samples, int modality);

CfSamples cf_samples_copy(const CfSamples *samples);

/* A copy, in order, of the rows whose `labels` entry is `label`. */
CfSamples cf_samples_with(const CfSamples *samples, const int *labels, int label);

/* The numbers below `count` in a random order; release it with g_free(). */
int *cf_permutation(int count, uint32_t seed);

/* For each row, its person's place in a random order of the `*people`; release it with g_free(). */
int *cf_samples_shuffle_people(const CfSamples *samples, uint32_t seed, int *people);

/* Each of these returns a label for each row; release it with g_free(). */

enum { CF_SPLIT_TRAIN, CF_SPLIT_TEST };

/* `share` of the people train, and at least one is on each side where there are two. */
int *cf_split_by_person(const CfSamples *samples, double share, uint32_t seed);

/* `share` of each person's rows in each modality train: at least one, and never all of several. */
int *cf_split_within_person(const CfSamples *samples, double share, uint32_t seed);
