/* What the default recipe learns for one block of features. */
#pragma once

#include "core/base/error.h"
#include "core/learn/samples.h"
#include "core/model/projection.h"

/* From trusting the features as they are to trusting the training people. */
typedef enum { CF_UNTRAINED, CF_CENTRED, CF_LIGHT, CF_STRONG, CF_STRENGTHS } CfStrength;

extern const char *const cf_strength_names[CF_STRENGTHS];

typedef struct {
    CfMatrix means;    /* a row for each modality */
    CfMatrix nuisance; /* the scatter to shrink */
} CfWhitening;

/* From the `count` columns of the samples that start at `offset`. */
CfWhitening cf_whitening_learn(const CfSamples *samples, size_t offset, size_t count);
void cf_whitening_clear(CfWhitening *whitening);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfWhitening, cf_whitening_clear)

/* Fills one projection for each modality. */
bool cf_whitening_project(const CfWhitening *whitening, CfStrength strength,
                          CfProjection *projections, GError **error);
