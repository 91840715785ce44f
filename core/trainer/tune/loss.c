#include "core/trainer/tune/loss.h"

#include <float.h>
#include <math.h>

static const float CONTRAST_WEIGHT = 0.1f, SHARPNESS = 16, MAP_WEIGHT = 2;

float cf_identity_loss(const float *output, const CfMatrix *people, int person, float *gradient) {
    size_t count = people->columns;
    const float *target = cf_matrix_row(people, person);
    g_autofree float *unit = g_memdup2(output, count * sizeof *output);
    float length = fmaxf(cf_normalize(unit, count), FLT_MIN), cosine = cf_dot(unit, target, count);
    float own = expf(SHARPNESS * cosine), total = own;
    memset(gradient, 0, count * sizeof *gradient);
    for (size_t other = 0; other < people->rows; other++) {
        const float *vector = cf_matrix_row(people, other);
        if ((int)other == person || cf_dot(vector, vector, count) == 0)
            continue;
        float odds = expf(SHARPNESS * cf_dot(unit, vector, count));
        cf_add_scaled(gradient, odds, vector, count);
        total += odds;
    }
    cf_scale(gradient, CONTRAST_WEIGHT * SHARPNESS / total, count);
    cf_add_scaled(gradient, CONTRAST_WEIGHT * SHARPNESS * (own / total - 1) - 1, target, count);
    /* From the unit vector back to the output: only what is across it remains. */
    cf_add_scaled(gradient, -cf_dot(gradient, unit, count), unit, count);
    cf_scale(gradient, 1 / length, count);
    return 1 - cosine + CONTRAST_WEIGHT * logf(total / own);
}

float cf_feature_map_loss(const float *map, const float *target, size_t count, float *gradient) {
    float weight = MAP_WEIGHT / fmaxf(cf_dot(target, target, count), FLT_EPSILON);
    g_autofree float *difference = g_memdup2(map, count * sizeof *map);
    cf_add_scaled(difference, -1, target, count);
    cf_add_scaled(gradient, 2 * weight, difference, count);
    return weight * cf_dot(difference, difference, count);
}
