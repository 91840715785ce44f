/* A filter on metadata (see search.h) as ranges of terms. */
#pragma once

#include "server/store/terms.h"

enum { MAX_CONDITIONS = 32, MAX_ALTERNATIVES = 1024, FILTER_HASH_SIZE = 16 };

/* An array of conditions that must all hold. Each is a GArray of TermRanges, and holds if one of
 * a subject's terms is in one of them. */
GPtrArray *conditions_parse(const cJSON *filter, GError **error);

bool conditions_hold(const GPtrArray *conditions, const char *metadata);

void conditions_hash(const GPtrArray *conditions, uint8_t hash[FILTER_HASH_SIZE]);
