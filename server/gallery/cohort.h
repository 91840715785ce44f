/* A probe's scores against a random sample of those enrolled, which show how strangers score.
 *
 * Several galleries give the sample that one gallery holding them all would: each contributes in
 * proportion to its size. */
#pragma once

#include "core/runtime/recogniser/decision.h"
#include "core/runtime/search/index.h"

typedef struct {
    CfIndex *index;
    CfFilter filter; /* whom the search covered */
} CohortSource;

/* There are far fewer sources than CF_MAX_COHORT. The caller frees the scores. */
CfCohort cohort_draw(const CohortSource *sources, size_t count, const float *probe,
                     int64_t except_subject);
