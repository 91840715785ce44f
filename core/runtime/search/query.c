#include "core/runtime/search/query.h"

#include "core/runtime/base/simd.h"

#include <math.h>
#include <stdlib.h>

/* Keeps 127 / peak finite in a group that is all zero, or nearly. */
#define LEAST_PEAK 1e-12f

#define SLACK 2e-5
#define SHORT_SLACK 1e-4
#define SHORT_SLACK_PER_GROUP 1e-6

/* Of a group rounded to digits: the sums of the digits, their squares and the squared errors. */
typedef struct {
    float unit;
    double sum, squared, lost;
} Rounding;

CF_SIMD_CLONES
static Rounding round_group(const float values[CF_GROUP], float peak, int most,
                            int16_t digits[CF_GROUP]) {
    float unit = fmaxf(peak, LEAST_PEAK) / (float)most, per_unit = 1 / unit;
    float rounded[CF_GROUP], errors[CF_GROUP];
    int sum = 0;
    for (size_t i = 0; i < CF_GROUP; i++) {
        int digit = (int)(values[i] * per_unit + (float)most + 1.5f) - most - 1;
        sum += digit;
        digits[i] = (int16_t)digit;
        rounded[i] = (float)digit;
        errors[i] = values[i] - rounded[i] * unit;
    }
    return (Rounding){unit, sum, cf_exact_dot(rounded, rounded, CF_GROUP),
                      cf_exact_dot(errors, errors, CF_GROUP)};
}

/* Each of these returns |q_g - p_g|^2. */
static double set_digits(CfQueryGroup *group, const float values[CF_GROUP], float peak) {
    int16_t digits[CF_GROUP];
    Rounding rounding = round_group(values, peak, INT8_MAX, digits);
    for (size_t i = 0; i < CF_GROUP; i++)
        group->digits[i] = (int8_t)digits[i];
    group->unit = rounding.unit;
    group->reach = (float)sqrt(rounding.squared) * CF_RESIDUAL_UNIT;
    group->offset = (int32_t)ceil(-7.5 * rounding.sum);
    return rounding.lost;
}

static double set_long_digits(CfQueryGroup *group, const float values[CF_GROUP], float peak) {
    Rounding rounding = round_group(values, peak, INT16_MAX, group->long_digits);
    group->long_unit = rounding.unit;
    group->length = sqrt(rounding.squared) * rounding.unit;
    return rounding.lost;
}

static void link_by_length(CfQuery *query, CfQueryGroup *group) {
    CfQueryGroup **link = &query->first;
    while (*link && (*link)->length >= group->length)
        link = &(*link)->next;
    group->next = *link;
    *link = group;
}

bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length) {
    size_t groups = cf_group_count(dimension);
    *query =
        (CfQuery){.groups = aligned_alloc(_Alignof(CfQueryGroup), groups * sizeof(CfQueryGroup))};
    if (!query->groups)
        return false;
    double lost = 0, long_lost = 0, squared = 0;
    for (size_t i = 0; i < groups; i++) {
        CfQueryGroup *group = &query->groups[i];
        float rotated[CF_GROUP],
            peak = cf_rotate_group(values, dimension, i, inverse_length, rotated);
        lost += set_digits(group, rotated, peak);
        long_lost += set_long_digits(group, rotated, peak);
        squared += group->length * group->length;
        group->number = i;
        link_by_length(query, group);
    }
    query->length = sqrt(squared);
    query->slack = (float)(sqrt(lost) + SHORT_SLACK + groups * SHORT_SLACK_PER_GROUP);
    query->long_slack = (float)(sqrt(long_lost) + SLACK);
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
