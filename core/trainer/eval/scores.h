/* The scores of probes against a gallery's subjects, computed a block of probes at a time. As in
 * the daemon, a subject's cosine is that of its best template.
 *
 * With unit embeddings as rows, P of probes x d and T of templates x d, the cosines are P T'. They
 * are computed again for each visit, and never held whole. Sparse representations are found on all
 * cores, each probe's by one thread; visits run on the caller's thread. */
#pragma once

#include "core/runtime/linalg/matrix.h"

#include <stdbool.h>

/* Embeddings, and whose they are. People are numbered from 0, alike in gallery and probes. */
typedef struct {
    const CfMatrix *embeddings; /* unit rows */
    const int *people;          /* one for each row */
    /* The people of pictures that gave no embedding. Such a probe is a miss, and so is every
     * probe of a person who could not be enrolled. */
    const int *refused;
    size_t refused_count;
} CfLabelled;

typedef enum {
    CF_CLASSIFIER_COSINE,
    /* A subject that takes part in the probe's sparse representation scores 1 - residual, and the
     * others (cosine - 1) / 2, which is less. */
    CF_CLASSIFIER_SPARSE,
} CfClassifier;

typedef struct {
    CfLabelled gallery, probes;
    size_t person_count, subject_count;
    int *people;   /* of each subject */
    int *subjects; /* of each person, or -1 */
    int *owners;   /* the subject of each template */
    /* Each subject's templates as a chain that ends in -1. */
    int *first_templates, *next_templates;
    GArray **sparse; /* for each probe the subjects that take part; NULL for cosines */
} CfScores;

/* The embeddings and labels must outlive the result. */
CfScores *cf_scores_new(const CfLabelled *gallery, const CfLabelled *probes,
                        CfClassifier classifier);
void cf_scores_free(CfScores *scores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfScores, cf_scores_free)

float cf_scores_pair(const CfScores *scores, size_t probe, int subject);

/* The row of the subject's template with the highest cosine, which goes to `cosine` if given. */
int cf_scores_nearest(const CfScores *scores, size_t probe, int subject, float *cosine);

/* Visits each probe in order, with its score for each subject. */
void cf_scores_visit(const CfScores *scores,
                     void (*visit)(size_t probe, const float *row, void *context), void *context);

/* The same with its cosine for each template, whatever the classifier. */
void cf_scores_visit_cosines(const CfScores *scores,
                             void (*visit)(size_t probe, const float *row, void *context),
                             void *context);
