/* A quantised query, and the bounds on its scores that let a search prune templates exactly.
 *
 * Let q and x be the unit query and template after rotation, so that the score is q.x. Let p be q
 * rounded to 8-bit digits, y be x as decoded (coarse or fine), and r = x - y. Then
 *
 *     q.x = p.y + p.r + (q - p).x
 *        <= p.y + sum over groups of |p_g| |r_g| + |q - p|                                     (1)
 *
 * by Cauchy-Schwarz, in each group for the second term and with |x| = 1 for the third. p.y is an
 * integer dot product for each group, and the code holds each |r_g|, rounded up. The bound is about
 * 0.11 above the score with the coarse y, and 0.02 with the fine y. Refining swaps in the fine y a
 * group at a time; most rows are pruned after the first.
 *
 * A group that is weak in the query and in every row need not be read at all, since q_g.x_g is at
 * most |q_g| times the longest x_g in the table. When the built-in model compares photos or
 * infrared frames, that spares up to five groups of eight.
 *
 * The few rows that remain get two tight bounds from both sides, with every group's fine y and with
 * p rounded to 16-bit words. Each is widened by |q - p|, as above:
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

#include "core/runtime/search/table.h"

/* A group's digits for multiplying whole bytes with sums of only 16 bits, as on AVX2.
 *
 * They are at most 64, so that two products with a byte fit. A tile's lines are summed in CF_RUNS
 * runs, and each half of a lane then adds 16 products. Its sum starts at 32767 less the most that
 * they can add, so it never ends above 32767. It can end below -32768, though the digits are scaled
 * to make that rare. It then wraps round to a higher value, and (1) is still an upper bound. */
enum { CF_RUNS = 4 };
typedef struct {
    _Alignas(64) int8_t digits[CF_GROUP];
    uint16_t starts[CF_RUNS][2];
    int32_t offset; /* takes off the starts, centres the bytes, and adds |p_g| |r_g| */
    int32_t centre; /* `offset` without that last term */
    float length;   /* |digits| */
    float unit;     /* a sum times this and the step is the group's term in (1) */
} CfShortDigits;

typedef struct CfQueryGroup CfQueryGroup;
struct CfQueryGroup {
    _Alignas(64) int8_t digits[CF_GROUP];
    float unit;     /* p_g = unit * digits */
    float reach;    /* |digits| * CF_RESIDUAL_UNIT */
    int32_t offset; /* -7.5 * sum of digits, rounded up: it centres a plane's numbers */
    uint32_t number;
    CfQueryGroup *next; /* to refine */

    double word_unit, length; /* p_g = word_unit * words, and |p_g| */
    _Alignas(64) int16_t words[CF_GROUP];

    CfShortDigits shorter;
};

typedef struct {
    CfQueryGroup *groups;
    CfQueryGroup *first;     /* to refine: the longest, which narrows the bound most */
    float slack, word_slack; /* |q - p| and rounding, at 8 bits and at 16 */
    double length;           /* |p| at 16 bits */

    CfGroupSet skipped;
    float margin;       /* the terms of (1) that are the same for every row */
    float short_margin; /* the same with the shorter digits */
    float short_slack;  /* 0 until those are made */
} CfQuery;

typedef struct {
    float lower, upper;
} CfBounds;

/* `inverse_length` is cf_inverse_length(), and not 0. It keeps no pointer to `values`, and skips no
 * group. Fails only for lack of memory. */
bool cf_query_init(CfQuery *query, const float *values, size_t dimension, double inverse_length);
void cf_query_clear(CfQuery *query);

/* Has (1) leave some groups unread. It holds until the next write to the table. */
void cf_query_fit(CfQuery *query, const CfTable *table, CfGroupSet skipped);

/* Sets the shorter digits, after each cf_query_fit(). */
void cf_query_shorten(CfQuery *query, const CfTable *table);

/* Drops the margins from (1), so that a scan gives the estimate p.y. */
void cf_query_drop_margins(CfQuery *query, size_t groups);
