#include "core/search/query.h"

#include <math.h>
#include <stdlib.h>

/* Keeps 127 / peak finite in a group that is all zero, or nearly. */
#define LEAST_PEAK 1e-12f

/* Returns the squared length of what rounding lost. */
static float round_group(CfQueryGroup *group, float peak) {
    float unit = fmaxf(peak, LEAST_PEAK) / 127, per_unit = 1 / unit, squared = 0, lost = 0;
    int sum = 0, digits_squared = 0;
#pragma omp simd reduction(+ : squared, lost, sum, digits_squared)
    for (size_t i = 0; i < CF_GROUP; i++) {
        float value = group->values[i];
        int digit = (int)(value * per_unit + 128.5f) - 128;
        float error = value - (float)digit * unit;
        squared += value * value;
        lost += error * error;
        sum += digit;
        digits_squared += digit * digit;
        group->digits[i] = (int8_t)digit;
    }
    group->length = sqrtf(squared);
    group->unit = unit;
    group->reach = sqrtf(digits_squared) * CF_RESIDUAL_UNIT;
    group->offset = (int32_t)ceil(-7.5 * sum);
    return lost;
}

bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length) {
    size_t groups = cf_group_count(dimension);
    query->groups = aligned_alloc(_Alignof(CfQueryGroup), groups * sizeof(CfQueryGroup));
    if (!query->groups)
        return false;
    double lost = 0;
    for (size_t i = 0; i < groups; i++) {
        CfQueryGroup *group = &query->groups[i];
        lost += round_group(group,
                            cf_rotate_group(values, dimension, i, inverse_length, group->values));
    }
    query->slack = (float)(sqrt(lost) + 2 * CF_FLOAT_SLACK + groups * CF_SLACK_PER_GROUP);
    return true;
}

void cf_query_clear(CfQuery *query) {
    free(query->groups);
    query->groups = NULL;
}

void cf_query_drop_margins(CfQuery *query, size_t groups) {
    query->slack = 0;
    for (size_t i = 0; i < groups; i++)
        query->groups[i].reach = 0;
}
