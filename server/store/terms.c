#include "server/store/terms.h"

#include <sodium.h>

static void append_byte(GByteArray *term, uint8_t byte) {
    g_byte_array_append(term, &byte, 1);
}

/* The hash is in hexadecimal, since a zero byte ends a path. */
static void append_text(GByteArray *term, const char *text) {
    size_t size = strlen(text);
    g_byte_array_append(term, (const uint8_t *)text, MIN(size, TERM_TEXT_BYTES));
    if (size <= TERM_TEXT_BYTES)
        return;
    uint8_t hash[crypto_generichash_BYTES_MIN];
    char digits[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)text, size, NULL, 0);
    sodium_bin2hex(digits, sizeof digits, hash, sizeof hash);
    g_byte_array_append(term, (const uint8_t *)digits, 2 * sizeof hash);
}

/* IEEE numbers sort as bytes once the sign is flipped, and for negative ones every other bit. */
static void append_number(GByteArray *term, double number) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = 0;
    if (number != 0) /* minus zero is zero */
        memcpy(&bits, &number, sizeof bits);
    bits = bits & sign ? ~bits : bits | sign;
    bits = GUINT64_TO_BE(bits);
    g_byte_array_append(term, (const uint8_t *)&bits, sizeof bits);
}

static double read_number(const uint8_t *bytes) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits;
    double number;
    memcpy(&bits, bytes, sizeof bits);
    bits = GUINT64_FROM_BE(bits);
    bits = bits & sign ? bits ^ sign : ~bits;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static TermType type_of(const cJSON *value) {
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? TERM_TRUE : TERM_FALSE;
    if (cJSON_IsNull(value))
        return TERM_NULL;
    return cJSON_IsString(value) ? TERM_TEXT : TERM_NUMBER;
}

static GByteArray *path_and(const char *path, uint8_t separator) {
    GByteArray *term = g_byte_array_sized_new(64);
    append_text(term, path);
    append_byte(term, separator);
    return term;
}

static GByteArray *path_and_type(const char *path, uint8_t letter) {
    GByteArray *term = path_and(path, 0);
    append_byte(term, letter);
    return term;
}

GByteArray *term_prefix(const char *path, const cJSON *value) {
    return path_and_type(path, type_of(value));
}

TermRange term_range_of_types(const char *path, TermType first, TermType last) {
    return (TermRange){path_and_type(path, first), path_and_type(path, last + 1)};
}

TermRange term_range_inside(const char *path) {
    return (TermRange){path_and(path, '.'), path_and(path, '.' + 1)};
}

TermParts term_parts(const uint8_t *term, size_t size) {
    size_t start = strlen((const char *)term) + 2;
    return (TermParts){(const char *)term, (TermType)term[start - 1], term + start, size - start};
}

cJSON *term_value(TermParts parts) {
    if (parts.type == TERM_NUMBER)
        return cJSON_CreateNumber(read_number(parts.value));
    if (parts.type == TERM_NULL)
        return cJSON_CreateNull();
    if (parts.type != TERM_TEXT)
        return cJSON_CreateBool(parts.type == TERM_TRUE);
    g_autofree char *text = g_strndup((const char *)parts.value, parts.size);
    return parts.size <= TERM_TEXT_BYTES ? cJSON_CreateString(text) : NULL;
}

GByteArray *term_new(const char *path, const cJSON *value) {
    GByteArray *term = term_prefix(path, value);
    if (cJSON_IsString(value))
        append_text(term, value->valuestring);
    else if (cJSON_IsNumber(value))
        append_number(term, value->valuedouble);
    return term;
}

static void collect(GPtrArray *terms, const char *path, const cJSON *value) {
    if (!cJSON_IsObject(value) && !cJSON_IsArray(value))
        g_ptr_array_add(terms, term_new(path, value));
    for (const cJSON *child = value->child; child; child = child->next) {
        g_autofree char *longer =
            child->string ? g_strconcat(path, ".", child->string, NULL) : NULL;
        collect(terms, longer ? longer : path, child);
    }
}

static void free_term(void *term) {
    g_byte_array_unref(term);
}

GPtrArray *terms_of(const char *metadata) {
    GPtrArray *terms = g_ptr_array_new_with_free_func(free_term);
    g_autoptr(cJSON) object = cJSON_Parse(metadata);
    for (const cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member;
         member = member->next)
        collect(terms, member->string, member);
    return terms;
}

int term_compare(const GByteArray *a, const GByteArray *b) {
    int order = memcmp(a->data, b->data, MIN(a->len, b->len));
    return order ? order : (int)a->len - (int)b->len;
}

static DbValue term_parameter(const GByteArray *term) {
    return as_blob(term->data, term->len);
}

void store_add_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata) {
    g_autoptr(GPtrArray) terms = terms_of(metadata);
    for (size_t i = 0; i < terms->len; i++)
        db_insert(db, "INSERT INTO terms VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                  as_integer(gallery), term_parameter(terms->pdata[i]), as_integer(subject));
}

void store_remove_terms(Db *db, int64_t gallery, int64_t subject, const char *metadata) {
    g_autoptr(GPtrArray) terms = terms_of(metadata);
    for (size_t i = 0; i < terms->len; i++)
        db_run(db, "DELETE FROM terms WHERE gallery = ?1 AND term = ?2 AND subject = ?3",
               as_integer(gallery), term_parameter(terms->pdata[i]), as_integer(subject));
}

void store_query_terms(Db *db, int64_t gallery, TermRange range) {
    db_query(db, "SELECT subject FROM terms WHERE gallery = ?1 AND term >= ?2 AND term < ?3",
             as_integer(gallery), term_parameter(range.low), term_parameter(range.high));
}

void store_query_terms_after(Db *db, int64_t gallery, TermRow after, size_t limit) {
    db_query(db,
             "SELECT term, subject FROM terms WHERE gallery = ?1 AND (term, subject) > (?2, ?3) "
             "ORDER BY term, subject LIMIT ?4",
             as_integer(gallery), as_blob(after.term, after.size), as_integer(after.subject),
             as_integer((int64_t)limit));
}

bool store_next_term(Db *db, TermRow *row) {
    if (!db_next(db))
        return false;
    Blob term = db_blob(db, 0);
    *row = (TermRow){term.data, term.size, db_integer(db, 1)};
    return true;
}
