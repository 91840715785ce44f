/* Repeated k-fold cross-validation over people: every use of held-out people goes through it.
 *
 * A round deals the people at random into k folds of nearly equal size, and holds each out in turn.
 * All of a person's samples stay on one side, since the product meets people whom it has never
 * seen. Round r deals with the seed plus r, so a plan always gives the same folds. */
#pragma once

#include "core/trainer/learn/samples.h"

typedef struct {
    int folds; /* k */
    int count; /* to run, over all rounds; the last round may be cut short */
    uint32_t seed;
} CfFoldPlan;

typedef struct {
    int index;      /* in the plan */
    bool *held_out; /* for each subject; false for one who was not dealt */
} CfFold;

typedef enum { CF_FOLD_TRAINING, CF_FOLD_HELD_OUT } CfFoldSide;

/* One fold of the people who have a row in `samples`. The caller clears it. */
CfFold cf_fold_new(const CfSamples *samples, CfFoldPlan plan, int index);
void cf_fold_clear(CfFold *fold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfFold, cf_fold_clear)

static inline CfFoldSide cf_fold_side(const CfFold *fold, int subject) {
    return fold->held_out[subject] ? CF_FOLD_HELD_OUT : CF_FOLD_TRAINING;
}

/* A copy of one side's rows, in order. Any samples with the same numbering of subjects will do. */
CfSamples cf_fold_samples(const CfFold *fold, CfFoldSide side, const CfSamples *samples);

/* Visits the plan's folds in order, on this thread, until a visit fails. */
typedef bool CfFoldVisitor(const CfFold *fold, void *context, GError **error);
bool cf_cross_validate(const CfSamples *samples, CfFoldPlan plan, CfFoldVisitor *visit,
                       void *context, GError **error);
