/* The index finds templates; their values, names and metadata come from the database each time. So
 * however far an index lags, it cannot bring up someone who has been erased. */
#include "server/gallery/search.h"

#include "server/gallery/condition.h"
#include "server/gallery/private.h"
#include "server/store/catalog.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"

enum { ATTEMPTS = 8 };

void vectors_clear(Vectors *vectors) {
    cf_matrix_clear(&vectors->values);
    g_clear_pointer(&vectors->owners, g_free);
    g_clear_pointer(&vectors->modalities, g_free);
}

void found_clear(Found *found) {
    for (size_t i = 0; i < found->count; i++) {
        g_free(found->candidates[i].subject);
        g_free(found->candidates[i].metadata);
        g_free(found->candidates[i].template_id);
    }
    g_free(found->candidates);
    g_free(found->cohort.scores);
    vectors_clear(&found->vectors);
    *found = (Found){0};
}

void found_put_first(Found *found, Candidate *candidate) {
    size_t place = 0;
    while (place + 1 < found->count &&
           found->candidates[place].subject_ref != candidate->subject_ref)
        place++;
    Candidate displaced = found->candidates[place];
    memmove(found->candidates + 1, found->candidates, place * sizeof displaced);
    found->candidates[0] = *candidate;
    *candidate = displaced;
}

static void read_vectors(Db *db, int64_t generation, const CfModel *model, const int64_t *subjects,
                         size_t count, size_t limit, Vectors *vectors) {
    GArray *values = g_array_new(false, false, model->dimension * sizeof(float));
    GArray *owners = g_array_new(false, false, sizeof(int));
    GArray *modalities = g_array_new(false, false, sizeof(int));
    g_autofree float *row = g_new(float, model->dimension);
    g_autofree DbValue *keys = db_integer_keys(subjects, count);
    store_query_subject_vectors(db, generation, keys, count);
    while (values->len < limit && db_next(db) &&
           store_copy_embedding(db, db_value(db, 1, DB_BLOB), model->dimension, row)) {
        cf_normalize(row, model->dimension);
        g_array_append_vals(values, row, 1);
        g_array_append_vals(owners, &(int){(int)db_key_index(db)}, 1);
        g_array_append_vals(modalities, &(int){cf_model_modality(model, db_text(db, 0), NULL)}, 1);
    }
    vectors->values.rows = values->len;
    vectors->values.columns = model->dimension;
    vectors->values.values = (float *)g_array_free(values, false);
    vectors->owners = (int *)g_array_free(owners, false);
    vectors->modalities = (int *)g_array_free(modalities, false);
}

typedef struct {
    int64_t id;
    CfDrift drift;
} Fetched;

typedef struct {
    Service *service;
    const Search *search;
    const CfModel *model;
    Shelf *shelf;
    GArray *fetched; /* of Fetched, so that no candidate's values are read twice */
    bool overtaken;  /* by a write, so that another attempt is needed */
} Attempt;

static bool overtaken(Attempt *attempt, GError **error) {
    attempt->overtaken = true;
    return cf_fail(error, CF_ERROR_UNAVAILABLE, "the gallery kept changing under the search");
}

static bool fetch(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  GError **error) {
    Attempt *attempt = context;
    Store *store = attempt->service->store;
    Db *db = store_read(store, DB_READ);
    store_fetch_vectors(db, attempt->shelf->generation, ids, count, attempt->model->dimension,
                        values, found);
    if (!store_end_read(store, db, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            continue;
        Fetched one = {ids[i], cf_drift_of(attempt->model, values + i * attempt->model->dimension)};
        g_array_append_val(attempt->fetched, one);
    }
    /* One that is missing was deleted by a write that the index has yet to see. */
    return !memchr(found, false, count) ||
           (service_catch_up(attempt->service, 0, error) &&
            (!attempt->shelf->retired || overtaken(attempt, error)));
}

bool candidates_check_size(size_t bytes, GError **error) {
    return bytes <= MAX_CANDIDATE_BYTES ||
           cf_fail(error, CF_ERROR_TOO_LARGE,
                   "top_k: the candidates and their metadata exceed the limit of %d MiB for a "
                   "reply; ask for fewer",
                   MAX_CANDIDATE_BYTES >> 20);
}

/* Adds the size of a row of store_query_owners() to `*bytes`, within the limit. */
static bool count_candidate(Db *db, size_t *bytes) {
    *bytes += db_value(db, 0, DB_TEXT).size + db_value(db, 3, DB_TEXT).size +
              db_value(db, 4, DB_TEXT).size;
    GError *error = NULL;
    if (!candidates_check_size(*bytes, &error))
        db_take_error(db, error);
    return db_ok(db);
}

/* Returns whether the database still agrees with every hit. */
static bool read_candidates(Db *db, const CfModel *model, const CfSearch *scan, Found *found) {
    g_autofree DbValue *keys = g_new(DbValue, scan->hit_count + 1);
    for (size_t i = 0; i < scan->hit_count; i++)
        keys[i] = as_integer(scan->hits[i].id);
    found->candidates = g_new0(Candidate, scan->hit_count);
    store_query_owners(db, keys, scan->hit_count);
    for (size_t bytes = 0; db_next(db) && count_candidate(db, &bytes);) {
        const CfHit *hit = &scan->hits[db_key_index(db)];
        if (db_integer(db, 2) == hit->subject)
            found->candidates[found->count++] = (Candidate){
                .subject_ref = hit->subject,
                .subject = db_string(db, 3),
                .metadata = db_string(db, 4),
                .template_id = db_string(db, 0),
                .comparison = {hit->score, cf_model_modality(model, db_text(db, 1), NULL)}};
    }
    return found->count == scan->hit_count;
}

static void read_shortlist(Db *db, const Attempt *attempt, Found *found) {
    size_t limit = attempt->search->vector_limit, count = MIN(found->count, limit);
    g_autofree int64_t *subjects = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        subjects[i] = found->candidates[i].subject_ref;
    int64_t generation = service_generation_of(attempt->service, db, attempt->search->engine);
    read_vectors(db, generation, attempt->model, subjects, count, limit, &found->vectors);
}

static bool describe_hits(Attempt *attempt, const CfSearch *scan, Found *found, GError **error) {
    Store *store = attempt->service->store;
    Db *db = store_read(store, attempt->search->vector_limit ? DB_SNAPSHOT : DB_READ);
    bool agreed = read_candidates(db, attempt->model, scan, found);
    if (agreed && attempt->search->vector_limit)
        read_shortlist(db, attempt, found);
    return service_end_read(attempt->service, db, error) &&
           (agreed || (service_catch_up(attempt->service, 0, error) && overtaken(attempt, error)));
}

static int by_id(const void *first, const void *second) {
    int64_t a = ((const Fetched *)first)->id, b = ((const Fetched *)second)->id;
    return (a > b) - (a < b);
}

/* The index fetches only one of several exact copies, so a hit may still have to be read. */
static bool add_drifts(Attempt *attempt, const CfSearch *scan, Found *found, GError **error) {
    GArray *fetched = attempt->fetched;
    g_array_sort(fetched, by_id);
    size_t sorted = fetched->len;
    for (size_t i = 0; i < found->count; i++) {
        Fetched wanted = {scan->hits[i].id};
        const Fetched *known = bsearch(&wanted, fetched->data, sorted, sizeof wanted, by_id);
        if (!known) {
            g_autofree float *values = g_new(float, attempt->model->dimension);
            bool present = false;
            if (!fetch(&wanted.id, 1, values, &present, attempt, error))
                return false;
            if (!present)
                return overtaken(attempt, error);
            known = &g_array_index(fetched, Fetched, fetched->len - 1);
        }
        found->candidates[i].comparison.drift = known->drift;
    }
    return true;
}

static CfCohort draw_cohort(CfIndex *index, const float *probe, int64_t except_subject,
                            CfFilter filter) {
    _Static_assert((int)CF_INDEX_SAMPLE <= (int)CF_MAX_COHORT, "a sample must fit in a cohort");
    CfSampled sample[CF_INDEX_SAMPLE];
    size_t count = cf_index_sample(index, probe, sample);
    CfCohort cohort = {g_new(CfCohortScore, count), 0};
    for (size_t i = 0; i < count; i++)
        if (sample[i].subject != except_subject)
            cohort.scores[cohort.count++] = (CfCohortScore){
                sample[i].score, sample[i].kind, cf_filter_accepts(filter, sample[i].subject)};
    return cohort;
}

static bool scan_shelf(Attempt *attempt, const Selection *selection, Found *found, GError **error) {
    const Search *search = attempt->search;
    CfIndex *index = attempt->shelf->index;
    g_autofree CfHit *hits = g_new(CfHit, search->top_k);
    CfSearch scan = {.values = search->probe, .top_k = search->top_k, .hits = hits};
    if (selection)
        scan.filter = selection_filter(selection);
    scan.filter.skipped_kinds = search->skipped_modalities;
    if (!cf_index_search(index, &scan, 1, (CfSource){fetch, attempt}, error))
        return false;
    /* Counted after the scan, so that every hit is among them. */
    size_t counts[CF_INDEX_KINDS];
    found->searched =
        selection ? selection_count(selection, counts) : cf_index_count(index, scan.filter, counts);
    memcpy(found->templates, counts, sizeof found->templates);
    if (search->wants_cohort && scan.hit_count)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the scan has filled `hits` */
        found->cohort = draw_cohort(index, search->probe, hits[0].subject, scan.filter);
    return describe_hits(attempt, &scan, found, error) && add_drifts(attempt, &scan, found, error);
}

static bool attempt_search(Attempt *attempt, const GPtrArray *conditions, Found *found,
                           GError **error) {
    Service *service = attempt->service;
    g_autoptr(Shelf) shelf = attempt->shelf = service_shelf(service, attempt->search->gallery);
    if (!shelf)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "there is no such gallery");
    if (!g_str_equal(shelf->model_name, attempt->model->id))
        return engine_fail_replaced(error);
    if (!conditions || !conditions->len)
        return scan_shelf(attempt, NULL, found, error);
    g_autoptr(Selection) selection =
        filter_select(service->filters, service->store, shelf->id, shelf->index, conditions, error);
    return selection && scan_shelf(attempt, selection, found, error);
}

static GPtrArray *read_filter(const char *text, GError **error) {
    g_autoptr(cJSON) filter = cJSON_Parse(text);
    return conditions_parse(filter, error);
}

bool search_check_filter(const char *filter, GError **error) {
    g_autoptr(GPtrArray) conditions = read_filter(filter, error);
    return conditions;
}

bool search_filter_passes(const char *filter, const char *metadata) {
    g_autoptr(GPtrArray) conditions = read_filter(filter, NULL);
    return conditions && conditions_hold(conditions, metadata);
}

static bool add_key_filter(GPtrArray **conditions, const char *filter, GError **error) {
    GPtrArray *more = read_filter(filter, error);
    if (!more)
        return false;
    if (*conditions)
        g_ptr_array_extend_and_steal(*conditions, more);
    else
        *conditions = more;
    return true;
}

bool search_gallery(Service *service, const Search *search, Found *found, GError **error) {
    if (!service_check_health(service, error))
        return false;
    g_autoptr(GPtrArray) conditions = NULL;
    if (search->filter && !(conditions = conditions_parse(search->filter, error)))
        return false;
    if (search->key_filter && !add_key_filter(&conditions, search->key_filter, error))
        return false;
    for (int attempts = 1;; attempts++) {
        g_autoptr(GArray) fetched = g_array_new(false, false, sizeof(Fetched));
        Attempt attempt = {service, search, search->engine->model, .fetched = fetched};
        if (attempt_search(&attempt, conditions, found, error))
            return true;
        if (!attempt.overtaken || attempts == ATTEMPTS)
            return false;
        g_clear_error(error);
        found_clear(found);
    }
}

bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, Vectors *vectors, GError **error) {
    if (!service_check_health(service, error))
        return false;
    Db *db = store_read(service->store, DB_SNAPSHOT);
    int64_t generation = service_generation_of(service, db, engine);
    g_autoptr(Subject) subject = store_need_subject(db, store_gallery_id(db, gallery), name);
    if (subject) {
        *subject_ref = subject->ref;
        read_vectors(db, generation, engine->model, subject_ref, 1, SIZE_MAX, vectors);
    }
    return service_end_read(service, db, error);
}

CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject) {
    g_autoptr(Shelf) shelf = service_shelf(service, gallery);
    if (!shelf || !g_str_equal(shelf->model_name, engine->model->id))
        return (CfCohort){0};
    return draw_cohort(shelf->index, probe, except_subject, (CfFilter){0});
}
