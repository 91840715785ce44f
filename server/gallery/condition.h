/* A filter on subjects' metadata, as ranges of terms (see server/store/terms.h).
 *
 *   {"site": "north", "age": {"gte": 18, "or_missing": true}, "badge.colour": {"ne": "red"}}
 *
 * Each member is a condition on one field, and all must hold. The operators are eq, ne, in, gt,
 * gte, lt, lte, exists and or_missing. Dots reach into objects. An array passes if any element
 * does, and passes `ne` if none is equal. A field is missing if it is absent, null, "" or an empty
 * array; to a range it is also missing if it has no value of the bounds' type. */
#pragma once

#include "server/store/terms.h"

enum { MAX_CONDITIONS = 32, MAX_ALTERNATIVES = 1024, FILTER_HASH_SIZE = 16 };

/* Holds if a subject has a term in one of the ranges, or, when negated, if it has none. */
typedef struct {
    GArray *ranges; /* of TermRange */
    bool negated;
} Clause;

/* Holds if all of its clauses do, or if `or_missing` is set and `missing` holds. */
typedef struct {
    Clause *clauses;
    size_t count;
    Clause missing;
    bool or_missing;
} Condition;

/* An array of Conditions, which the caller unrefs. A filter that is not as above is
 * CF_ERROR_INVALID, or CF_ERROR_TOO_LARGE. */
GArray *conditions_parse(const char *filter, GError **error);

bool conditions_hold(const Condition *conditions, size_t count, const char *metadata);

void conditions_hash(const Condition *conditions, size_t count, uint8_t hash[FILTER_HASH_SIZE]);
