/* Metadata as filters see it. Each plain value in it becomes a term,
 *
 *   path, a zero byte, a letter for the type, the value
 *
 * written so that byte order is the values' order. Every condition is then a range of terms. */
#pragma once

#include "core/runtime/base/json.h"
#include "server/store/db.h"

/* Text beyond this is replaced by its hash, which keeps equality but not order. */
enum { TERM_TEXT_BYTES = 256 };

/* `value` is a string, a number, true, false or null. */
GByteArray *term_new(const char *path, const cJSON *value);

/* The part of such a term that all of its path and type share. */
GByteArray *term_prefix(const char *path, const cJSON *value);

/* The terms, as GByteArray pointers, of a JSON object's text. */
GPtrArray *terms_of(const char *metadata);

/* From `low` up to but not including `high`. */
typedef struct {
    GByteArray *low, *high;
} TermRange;

int term_compare(const GByteArray *a, const GByteArray *b);

void store_add_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata);
void store_remove_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata);

/* Starts a query whose rows are the ids of the subjects that have a term in the range. */
void store_query_terms(Db *db, int64_t gallery, TermRange range);
