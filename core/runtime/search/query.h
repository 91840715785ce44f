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
 * with the coarse y for every template. For one that is still in reach it then swaps in the fine y,
 * a group at a time; most drop out after the first.
 *
 * The few that remain get two bounds from both sides, with the fine y and with p rounded to 16
 * bits. Each is widened by |q - p|, as above:
 *
 *     |p.x - p.y| <= sum over groups of |p_g| |r_g|                                            (2)
 *     |u.x - cos a| <= |r| sin a + |r|^2,   u = p / |p|, a the angle between u and y.          (3)
 *
 * For (3): y lies within |r| of the unit x, so the angle b between them has sin b <= |r|. Split x
 * along y and across it: u.x = cos a cos b + t sin a sin b with |t| <= 1, and 1 - cos b <= sin^2 b.
 * It is the tighter one among near-duplicates of the query, where sin a is small.
 *
 * Rounding. The dot products are exact. The rotations and the lengths are off by less than
 * 128 * 2^-24 of a unit vector. (1) is summed in floats, with terms that cancel by a factor of at
 * most 256 and partial sums below 4. The slacks in query.c cover these. */
#pragma once

#include "core/runtime/search/quantize.h"

typedef struct CfQueryGroup CfQueryGroup;
struct CfQueryGroup {
    _Alignas(64) int8_t digits[CF_GROUP];
    float unit;     /* p_g = unit * digits */
    float reach;    /* |digits| * CF_RESIDUAL_UNIT */
    int32_t offset; /* -7.5 * sum of digits, rounded up: it centres a plane's numbers */
    uint32_t number;
    CfQueryGroup *next; /* to refine */

    double long_unit, length; /* p_g = long_unit * long_digits, and |p_g| */
    _Alignas(64) int16_t long_digits[CF_GROUP];
};

typedef struct {
    CfQueryGroup *groups;
    CfQueryGroup *first;     /* to refine: the longest, which narrows the bound most */
    float slack, long_slack; /* |q - p| and rounding, at 8 bits and at 16 */
    double length;           /* |p| at 16 bits */
} CfQuery;

typedef struct {
    float lower, upper;
} CfBounds;

/* `inverse_length` is cf_inverse_length(), and not 0. Fails only for lack of memory. */
bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length);
void cf_query_clear(CfQuery *query);

/* Drops the margins from (1), so that a scan gives the estimate p.y. */
void cf_query_drop_margins(CfQuery *query, size_t groups);
