/* Terms come sorted by path and then by value, so each field, and each value within it, is one run
 * of rows. */
#include "server/gallery/field_summary.h"

#include "server/store/catalog.h"

/* A few milliseconds, since a long read would hold erasures up. */
enum { TERMS_PER_READ = 32768 };

typedef struct {
    FieldList *list;
    const Selection *allowed; /* or NULL for everyone */
    FieldSummary *field;      /* the one being counted, or NULL */
    size_t by_type[FIELD_TYPES];
    uint32_t field_number;
    GArray *last_field;  /* by subject_number(): the last `field_number` that counted the subject */
    GByteArray *term;    /* that of the last row, */
    int64_t subject;     /* its subject, */
    size_t term_holders; /* and how many have had it so far */
} Tally;

static void field_free(void *data) {
    FieldSummary *field = data;
    for (size_t i = 0; i < field->value_count; i++)
        cJSON_Delete(field->values[i].value);
    cJSON_Delete(field->min);
    cJSON_Delete(field->max);
    g_free(field->name);
    g_free(field);
}

void field_list_clear(FieldList *list) {
    g_clear_pointer(&list->fields, g_ptr_array_unref);
}

static int commonest_first(const void *first, const void *second) {
    const FieldSummary *a = *(FieldSummary *const *)first, *b = *(FieldSummary *const *)second;
    if (a->subjects != b->subjects)
        return a->subjects > b->subjects ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void keep_commonest(FieldList *list) {
    g_ptr_array_sort(list->fields, commonest_first);
    if (list->fields->len <= MAX_LISTED_FIELDS)
        return;
    g_ptr_array_set_size(list->fields, MAX_LISTED_FIELDS);
    list->fields_left_out = true;
}

static void rank_value(FieldSummary *field, TermParts parts, size_t subjects) {
    size_t place = field->value_count;
    while (place && field->values[place - 1].subjects < subjects)
        place--;
    cJSON *value = place < MAX_LISTED_VALUES ? term_value(parts) : NULL;
    if (!value)
        return;
    if (field->value_count == MAX_LISTED_VALUES)
        cJSON_Delete(field->values[--field->value_count].value);
    memmove(field->values + place + 1, field->values + place,
            (field->value_count++ - place) * sizeof(ValueCount));
    field->values[place] = (ValueCount){value, subjects};
}

static void end_value(Tally *tally) {
    if (!tally->term_holders)
        return;
    FieldSummary *field = tally->field;
    TermParts parts = term_parts(tally->term->data, tally->term->len);
    FieldType type = parts.type == TERM_NUMBER ? FIELD_NUMBER
                     : parts.type == TERM_TEXT ? FIELD_STRING
                                               : FIELD_BOOLEAN;
    if (type == FIELD_NUMBER) {
        cJSON_Delete(field->max);
        field->max = term_value(parts);
        field->min = field->min ? field->min : term_value(parts);
    }
    tally->by_type[type] += tally->term_holders;
    if (tally->by_type[type] > tally->by_type[field->type])
        field->type = type;
    field->distinct++;
    rank_value(field, parts, tally->term_holders);
    tally->term_holders = 0;
}

static void begin_field(Tally *tally, const char *path) {
    if (tally->list->fields->len == 2 * MAX_LISTED_FIELDS)
        keep_commonest(tally->list);
    tally->field = g_new0(FieldSummary, 1);
    tally->field->name = g_strdup(path);
    g_ptr_array_add(tally->list->fields, tally->field);
    memset(tally->by_type, 0, sizeof tally->by_type);
    tally->field_number++;
}

/* An array gives a subject several values of one field. */
static void count_subject(Tally *tally, int64_t subject) {
    size_t number = subject_number(subject);
    if (number >= tally->last_field->len)
        g_array_set_size(tally->last_field, number + 1);
    uint32_t *last = &g_array_index(tally->last_field, uint32_t, number);
    tally->field->subjects += *last != tally->field_number;
    *last = tally->field_number;
    tally->term_holders++;
}

static void take_row(Tally *tally, TermRow row) {
    if (row.size != tally->term->len || memcmp(row.term, tally->term->data, row.size) != 0) {
        end_value(tally);
        g_byte_array_append(g_byte_array_set_size(tally->term, 0), row.term, row.size);
    }
    tally->subject = row.subject;
    TermParts parts = term_parts(row.term, row.size);
    bool is_missing = parts.type == TERM_NULL || (parts.type == TERM_TEXT && !parts.size);
    if (is_missing || strlen(parts.path) > TERM_TEXT_BYTES ||
        !selection_has(tally->allowed, row.subject))
        return;
    if (!tally->field || !g_str_equal(tally->field->name, parts.path))
        begin_field(tally, parts.path);
    count_subject(tally, row.subject);
}

/* Returns whether there may be more. */
static bool read_some(Db *db, const char *name, Tally *tally) {
    g_autoptr(Gallery) gallery = store_need_gallery(db, name);
    if (!gallery)
        return false;
    tally->list->subjects = tally->allowed ? tally->allowed->subjects : gallery->subjects;
    g_autofree uint8_t *last = g_memdup2(tally->term->data, tally->term->len);
    store_query_terms_after(db, gallery->id, (TermRow){last, tally->term->len, tally->subject},
                            TERMS_PER_READ);
    size_t count = 0;
    for (TermRow row; store_next_term(db, &row); count++)
        take_row(tally, row);
    return count == TERMS_PER_READ;
}

bool field_list_read(Service *service, const char *gallery, FieldList *list, GError **error) {
    g_autoptr(Selection) allowed = NULL;
    if (!service_select(service, gallery, &allowed, error))
        return false;
    list->fields = g_ptr_array_new_with_free_func(field_free);
    g_autoptr(GArray) last_field = g_array_new(false, true, sizeof(uint32_t));
    /* A lone zero byte sorts before every term. */
    g_autoptr(GByteArray) term = g_byte_array_append(g_byte_array_new(), (const uint8_t *)"", 1);
    Tally tally = {.list = list, .allowed = allowed, .last_field = last_field, .term = term};
    for (bool more = true; more;) {
        Db *db = service_read(service, DB_READ);
        more = read_some(db, gallery, &tally);
        if (!service_end_read(service, db, error))
            return false;
    }
    end_value(&tally);
    keep_commonest(list);
    return true;
}
