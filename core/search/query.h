/* A query made ready for scanning, and the bounds that let a scan skip templates.
 *
 * Let q and x be the unit query and template after rotation, so that the score is q.x. Let p be q
 * rounded to 8-bit digits, y be x as decoded (coarse or fine), and r = x - y. Then
 *
 *     q.x = p.y + p.r + (q - p).x
 *        <= p.y + sum over groups of |p_g| |r_g| + |q - p|                                     (1)
 *
 * by Cauchy-Schwarz, in each group for the second term and with |x| = 1 for the third. p.y is an
 * integer dot product for each group, and the code holds each |r_g|, rounded up. A scan takes (1)
 * with the coarse y for every template, and with the fine y for those still in reach.
 *
 * The few that remain get two bounds from both sides, with q itself and the fine y:
 *
 *     |q.x - q.y| <= sum over groups of |q_g| |r_g|                                            (2)
 *     |q.x - cos a| <= |r| sin a + |r|^2,   a the angle between q and y.                       (3)
 *
 * For (3): y lies within |r| of the unit x, so the angle b between them has sin b <= |r|. Split x
 * along y and across it: q.x = cos a cos b + t sin a sin b with |t| <= 1, and 1 - cos b <= sin^2 b.
 * It is the tighter one among near-duplicates of the query, where sin a is small.
 *
 * Rounding. The rotations, the residuals' lengths and the sums of 128 floats are each off by less
 * than 128 * 2^-24 of a unit vector, under 2e-5 in all. (1) also sums over the groups in floats,
 * with partial sums below 4. The two slacks below cover these. */
#pragma once

#include "core/search/quantize.h"

#define CF_FLOAT_SLACK 2e-5
#define CF_SLACK_PER_GROUP 1e-6

typedef struct {
    _Alignas(64) int8_t digits[CF_GROUP];
    float values[CF_GROUP]; /* q_g */
    float length;           /* |q_g| */
    float unit;             /* p_g = unit * digits */
    float reach;            /* |digits| * CF_RESIDUAL_UNIT */
    int32_t offset;         /* -7.5 * sum of digits, rounded up: it centres a plane's numbers */
} CfQueryGroup;

typedef struct {
    CfQueryGroup *groups;
    float slack; /* |q - p|, and rounding */
} CfQuery;

typedef struct {
    float lower, upper;
} CfBounds;

/* `inverse_length` is cf_inverse_length(), and not 0. Fails only for lack of memory. */
bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length);
void cf_query_clear(CfQuery *query);

/* Drops the margins from (1), so that a scan gives the estimate p.y. */
void cf_query_drop_margins(CfQuery *query, size_t groups);
