#include "core/trainer/learn/cross_validation.h"

CfFold cf_fold_new(const CfSamples *samples, CfFoldPlan plan, int index) {
    int people;
    g_autofree int *places =
        cf_samples_shuffle_people(samples, plan.seed + index / plan.folds, &people);
    CfFold fold = {index, g_new0(bool, samples->subject_count)};
    for (size_t row = 0; row < samples->features.rows; row++)
        fold.held_out[samples->subjects[row]] = places[row] % plan.folds == index % plan.folds;
    return fold;
}

void cf_fold_clear(CfFold *fold) {
    g_clear_pointer(&fold->held_out, g_free);
}

CfSamples cf_fold_samples(const CfFold *fold, CfFoldSide side, const CfSamples *samples) {
    g_autofree int *sides = g_new(int, samples->features.rows);
    for (size_t row = 0; row < samples->features.rows; row++)
        sides[row] = cf_fold_side(fold, samples->subjects[row]);
    return cf_samples_with(samples, sides, side);
}

bool cf_cross_validate(const CfSamples *samples, CfFoldPlan plan, CfFoldVisitor *visit,
                       void *context, GError **error) {
    for (int index = 0; index < plan.count; index++) {
        g_auto(CfFold) fold = cf_fold_new(samples, plan, index);
        if (!visit(&fold, context, error))
            return false;
    }
    return true;
}
