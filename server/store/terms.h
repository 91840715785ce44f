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

/* The letters are stored. */
typedef enum {
    TERM_FALSE = 'f',
    TERM_NUMBER = 'n',
    TERM_TEXT = 's',
    TERM_TRUE = 't',
    TERM_NULL = 'z',
} TermType;

/* `value` is a string, a number, true, false or null. The caller unrefs what these three give. */
GByteArray *term_new(const char *path, const cJSON *value);

/* The part of such a term that all of its path and type share. */
GByteArray *term_prefix(const char *path, const cJSON *value);

/* The terms, as GByteArray pointers, of a JSON object's text. */
GPtrArray *terms_of(const char *metadata);

/* From `low` up to but not including `high`. */
typedef struct {
    GByteArray *low, *high;
} TermRange;

/* The terms of this path whose types are from `first` to `last`. The caller frees both ends. */
TermRange term_range_of_types(const char *path, TermType first, TermType last);

/* The terms of the members of an object at this path; as above. */
TermRange term_range_inside(const char *path);

int term_compare(const GByteArray *a, const GByteArray *b);

void store_add_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata);
void store_remove_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata);

/* Starts a query for store_next_subject_id(): the subjects that have a term in the range. */
void store_query_terms(Db *db, int64_t gallery, TermRange range);

/* A term taken apart. `value` points into it. */
typedef struct {
    const char *path;
    TermType type;
    const uint8_t *value;
    size_t size;
} TermParts;

TermParts term_parts(const uint8_t *term, size_t size);

/* The value, for the caller to delete; NULL for text that was too long to keep. */
cJSON *term_value(TermParts parts);

/* One subject's term. `term` lasts until the next row. */
typedef struct {
    const uint8_t *term;
    size_t size;
    int64_t subject;
} TermRow;

/* Starts a query for store_next_term(): the `limit` rows after `after`, by term and subject. */
void store_query_terms_after(Db *db, int64_t gallery, TermRow after, size_t limit);
bool store_next_term(Db *db, TermRow *row);
