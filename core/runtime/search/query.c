#include "core/runtime/search/query.h"

#include "core/runtime/base/simd.h"

#include <math.h>
#include <stdlib.h>

/* Keeps 127 / peak finite in a group that is all zero, or nearly. */
#define LEAST_PEAK 1e-12f

#define SLACK 2e-5
#define SUM_SLACK 1e-4
#define SUM_SLACK_PER_GROUP 1e-6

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

static double set_words(CfQueryGroup *group, const float values[CF_GROUP], float peak) {
    Rounding rounding = round_group(values, peak, INT16_MAX, group->words);
    group->word_unit = rounding.unit;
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

static float slack_for(double lost, size_t groups) {
    return (float)(sqrt(lost) + SUM_SLACK + groups * SUM_SLACK_PER_GROUP);
}

bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length) {
    size_t groups = cf_group_count(dimension);
    *query =
        (CfQuery){.groups = aligned_alloc(_Alignof(CfQueryGroup), groups * sizeof(CfQueryGroup))};
    if (!query->groups)
        return false;
    double lost = 0, word_lost = 0, squared = 0;
    for (size_t i = 0; i < groups; i++) {
        CfQueryGroup *group = &query->groups[i];
        float rotated[CF_GROUP],
            peak = cf_rotate_group(values, dimension, i, inverse_length, rotated);
        lost += set_digits(group, rotated, peak);
        word_lost += set_words(group, rotated, peak);
        squared += group->length * group->length;
        group->number = i;
        link_by_length(query, group);
    }
    query->length = sqrt(squared);
    query->slack = slack_for(lost, groups);
    query->margin = query->slack;
    query->word_slack = (float)(sqrt(word_lost) + SLACK);
    return true;
}

void cf_query_clear(CfQuery *query) {
    free(query->groups);
    query->groups = NULL;
}

void cf_query_fit(CfQuery *query, const CfTable *table, CfGroupSet skipped) {
    query->skipped = skipped;
    query->margin = query->slack + (skipped ? query->word_slack : 0);
    for (size_t g = 0; g < table->groups; g++)
        if (cf_group_set_has(skipped, g))
            query->margin += (float)query->groups[g].length * table->longest_groups[g];
}

/* A 16-bit sum whose digits' magnitudes add up to this ends at 32767 - 127.5 * 360 on average,
 * which is about four deviations above the point where it wraps. */
enum { MOST_SHORT_DIGIT = 64, MOST_SHORT_MAGNITUDES = 360, SUM_DIGITS = CF_GROUP / CF_RUNS / 2 };

/* The place in its group of the i-th digit of a run's sum. */
static size_t sum_place(size_t run, size_t sum, size_t i) {
    size_t line = run * (CF_LINES / CF_RUNS) + i / 4;
    return i / 2 % 2 * CF_GROUP_BYTES + line * CF_LANE_BYTES + sum * 2 + i % 2;
}

/* The magnitude that is to become MOST_SHORT_DIGIT. */
static float short_peak(const int16_t words[CF_GROUP]) {
    int peak = 0, most = 0;
    for (size_t i = 0; i < CF_GROUP; i++)
        peak = abs(words[i]) > peak ? abs(words[i]) : peak;
    for (size_t sum = 0; sum < 2 * CF_RUNS; sum++) {
        int magnitudes = 0;
        for (size_t i = 0; i < SUM_DIGITS; i++)
            magnitudes += abs(words[sum_place(sum / 2, sum % 2, i)]);
        most = magnitudes > most ? magnitudes : most;
    }
    return fmaxf((float)peak, (float)most * MOST_SHORT_DIGIT / MOST_SHORT_MAGNITUDES);
}

/* Returns the sum of the starts. */
static int32_t set_starts(CfShortDigits *shorter) {
    int32_t total = 0;
    for (size_t sum = 0; sum < 2 * CF_RUNS; sum++) {
        int32_t start = INT16_MAX;
        for (size_t i = 0; i < SUM_DIGITS; i++) {
            int8_t digit = shorter->digits[sum_place(sum / 2, sum % 2, i)];
            start -= digit > 0 ? UINT8_MAX * digit : 0;
        }
        shorter->starts[sum / 2][sum % 2] = (uint16_t)start;
        total += start;
    }
    return total;
}

/* Rounds the words again, and returns the squared length of what that loses. */
static double set_short_digits(CfQueryGroup *group) {
    CfShortDigits *shorter = &group->shorter;
    float values[CF_GROUP];
    int16_t digits[CF_GROUP];
    for (size_t i = 0; i < CF_GROUP; i++)
        values[i] = group->words[i];
    Rounding rounding = round_group(values, short_peak(group->words), MOST_SHORT_DIGIT, digits);
    for (size_t i = 0; i < CF_GROUP; i++)
        shorter->digits[i] = (int8_t)digits[i];
    shorter->centre = (int32_t)ceil(-127.5 * rounding.sum) - set_starts(shorter);
    shorter->length = (float)sqrt(rounding.squared);
    shorter->unit = (float)(rounding.unit * group->word_unit / 16);
    return rounding.lost * group->word_unit * group->word_unit;
}

void cf_query_shorten(CfQuery *query, const CfTable *table) {
    if (query->short_slack == 0) {
        double lost = 0;
        for (size_t g = 0; g < table->groups; g++)
            lost += set_short_digits(&query->groups[g]);
        query->short_slack = slack_for(lost, table->groups) + query->word_slack;
    }
    query->short_margin = query->margin - query->slack + query->short_slack;
    for (size_t g = 0; g < table->groups; g++) {
        CfShortDigits *shorter = &query->groups[g].shorter;
        shorter->offset =
            shorter->centre + (int32_t)ceilf(shorter->length * 16 * table->longest_residual);
    }
}

void cf_query_drop_margins(CfQuery *query, size_t groups) {
    query->margin = 0;
    for (size_t i = 0; i < groups; i++)
        query->groups[i].reach = 0;
}
